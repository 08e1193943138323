"""What calamine doesn't report about an xlsx sheet: number formats and uncomputed formulas."""

import io
import posixpath
import re
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

# calamine allocates the whole rectangle around a sheet's cells, so one distant cell is costly.
MAX_EMPTY_CELLS = 20_000_000

_ROW_REFERENCE = re.compile(rb'row r="(\d+)')
_COLUMN_REFERENCE = re.compile(rb' r="([A-Z]+)')
_BUILTIN_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}
# Quoted, escaped, bracketed, and after the padding (_) or fill (*) operator, % doesn't scale.
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


@dataclass
class SheetMarkup:
    """Properties of a sheet's cells. Keys are zero-based (row, column) positions.

    The counts are 0 for a sheet that is known to be compact.
    """

    percent_formats: dict[tuple[int, int], str] = field(default_factory=dict)
    uncomputed_formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    filled_count: int = 0
    row_count: int = 0
    column_count: int = 0


def _read_relationships(archive: ZipFile, part: str) -> list[tuple[str, str, str]]:
    """Return the id, type and archive path of each part that `part` refers to."""
    directory, name = posixpath.split(part)
    root = ElementTree.fromstring(archive.read(posixpath.join(directory, "_rels", f"{name}.rels")))
    relationships = []
    for element in root:
        path = posixpath.normpath(posixpath.join(directory, element.attrib["Target"]))
        kind = posixpath.basename(element.attrib["Type"])
        relationships.append((element.attrib["Id"], kind, path.lstrip("/")))
    return relationships


def _read_percent_styles(styles_xml: bytes) -> dict[str, str]:
    """Return the number format of each style index that displays a percentage."""
    root = ElementTree.fromstring(styles_xml)
    formats = _BUILTIN_PERCENT_FORMATS | {
        element.attrib["numFmtId"]: element.attrib["formatCode"]
        for element in root.iterfind("{*}numFmts/{*}numFmt")
    }
    percent_styles = {}
    for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        number_format = formats.get(style.get("numFmtId", "0"), "")
        if "%" in _FORMAT_LITERAL.sub("", number_format):
            percent_styles[str(index)] = number_format
    return percent_styles


@cache
def _parse_column_letters(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _is_compact(sheet_xml: bytes) -> bool:
    """Return whether the rectangle around all cell references is within `MAX_EMPTY_CELLS`."""
    row_count = max(map(int, _ROW_REFERENCE.findall(sheet_xml)), default=0)
    letters = set(_COLUMN_REFERENCE.findall(sheet_xml))
    column_count = max((_parse_column_letters(text.decode()) + 1 for text in letters), default=0)
    return 0 < row_count * column_count <= MAX_EMPTY_CELLS


def _scan_sheet(sheet_xml: bytes, percent_styles: dict[str, str]) -> SheetMarkup:
    markup = SheetMarkup()
    # Parsing the XML takes longer than reading the values, and most sheets don't need it.
    has_formulas = b"</f>" in sheet_xml or b":f>" in sheet_xml
    if not percent_styles and not has_formulas and _is_compact(sheet_xml):
        return markup
    row = -1
    with io.BytesIO(sheet_xml) as file:
        for _, element in ElementTree.iterparse(file):
            if not element.tag.endswith("}row"):
                continue
            namespace = element.tag.removesuffix("row")
            formula_tag, value_tag = f"{namespace}f", f"{namespace}v"
            # The reference of a row or cell is optional, and defaults to the next position.
            row = int(element.get("r", row + 2)) - 1
            column = -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _parse_column_letters(letters) if letters else column + 1
                if not len(cell):
                    continue
                markup.filled_count += 1
                markup.row_count = max(markup.row_count, row + 1)
                markup.column_count = max(markup.column_count, column + 1)
                if number_format := percent_styles.get(cell.get("s", "0")):
                    markup.percent_formats[row, column] = number_format
                is_formula = cell[0].tag == formula_tag
                if is_formula and cell.get("t", "n") == "n" and not cell.findtext(value_tag):
                    markup.uncomputed_formulas[row, column] = f"={cell[0].text or ''}"
            element.clear()
    return markup


def read_sheet_markup(archive: ZipFile, sheet_names: list[str]) -> dict[str, SheetMarkup]:
    """Return the markup of each sheet in `sheet_names`."""
    workbook_path = next(
        path for _, kind, path in _read_relationships(archive, "") if kind == "officeDocument"
    )
    percent_styles: dict[str, str] = {}
    path_by_id = {}
    for identifier, kind, path in _read_relationships(archive, workbook_path):
        path_by_id[identifier] = path
        if kind == "styles":
            percent_styles = _read_percent_styles(archive.read(path))
    markup_by_name = {}
    for sheet in ElementTree.fromstring(archive.read(workbook_path)).iterfind("{*}sheets/{*}sheet"):
        if sheet.attrib["name"] in sheet_names:
            identifier = next(value for key, value in sheet.items() if key.endswith("}id"))
            markup = _scan_sheet(archive.read(path_by_id[identifier]), percent_styles)
            markup_by_name[sheet.attrib["name"]] = markup
    return markup_by_name
