"""Reading the records of a results directory, and reading and writing its CSV tables."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from copolylib.errors import InputError
from copolylib.study.claims import LEDGER_COLUMNS
from copolylib.study.run_record import RunRecord, get_record_path

type CsvRow = dict[str, str]


def read_record(output_directory: Path, name: str) -> RunRecord | None:
    """Return the record of the notebook `name`, or None if there is none."""
    path = get_record_path(output_directory, name)
    try:
        return RunRecord.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise InputError(
            f"{path} isn't a valid run record. Move or delete it, or give another --out."
        ) from None


def read_records(output_directory: Path) -> dict[str, RunRecord]:
    """Return every record in a results directory, by notebook name in sorted order."""
    names = sorted(path.stem for path in (output_directory / "records").glob("*.json"))
    return {name: record for name in names if (record := read_record(output_directory, name))}


def read_rows(output_directory: Path, kind: Literal["claims", "scores"], name: str) -> list[CsvRow]:
    """Return the claims or scores of the notebook `name`."""
    path = output_directory / kind / f"{name}.csv"
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    # Earlier releases wrote fewer columns.
    empty_row = dict.fromkeys(LEDGER_COLUMNS if kind == "claims" else ["condition"], "")
    rows = [empty_row | row for row in rows]
    for row in rows:
        # A renamed copy writes the name of its study in this column.
        if "notebook" in row:
            row["notebook"] = name
    return rows


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, str]]) -> None:
    """Write `rows` as a CSV file in which no cell is a spreadsheet formula."""
    import pandas as pd

    from copolylib.io.tables import write_table

    write_table(pd.DataFrame(list(rows), columns=list(columns)), path)
