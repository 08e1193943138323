"""Text, tables and cell values. Nothing here is specific to polymers or spectra."""

from copolylib.io.cell_values import is_missing, parse_number, parse_numbers
from copolylib.io.row_errors import RowErrors
from copolylib.io.table_cells import TableCells
from copolylib.io.tables import (
    check_table_path,
    read_table,
    read_table_cells,
    write_extended_table,
    write_table,
)
from copolylib.io.text import decode_text

__all__ = [
    "RowErrors",
    "TableCells",
    "check_table_path",
    "decode_text",
    "is_missing",
    "parse_number",
    "parse_numbers",
    "read_table",
    "read_table_cells",
    "write_extended_table",
    "write_table",
]
