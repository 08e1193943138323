"""Two columns of text, bare or under the header of JASCO, PerkinElmer or Shimadzu software."""

import csv
import re

import numpy as np

from copolylib.errors import InputError
from copolylib.io.cell_values import NUMBER_PATTERN, is_missing
from copolylib.spectra.intensity_units import parse_unit_label
from copolylib.spectra.readers.raw_spectrum import EXPORT_ADVICE, RawSpectrum, check_point_count
from copolylib.spectra.readers.spectrum_checks import WAVENUMBER_LABEL, X_COLUMN_LABEL

MAX_HEADER_LINES = 100
# Longer lines would exceed the field size limit of the csv module.
MAX_LINE_LENGTH = 10_000

_NUMERIC_LINE = re.compile(rf"\s*{NUMBER_PATTERN}(?:\s+{NUMBER_PATTERN})+\s*")
_NUMBER_AND_REMAINDER = re.compile(rf"\s*(?P<x>{NUMBER_PATTERN})(?:\s+(?P<y>\S+))?\s*")
# What software writes for the logarithm of a transmittance <= 0.
_NON_FINITE_VALUE = re.compile(r"#nan|[-+]?inf|#num!", re.IGNORECASE)
# With a semicolon or whitespace between two numbers, a comma can only be a decimal mark.
_NON_COMMA_DELIMITER = re.compile(r'[\d"][;\s]+["\d+−-]')
_QUOTED_DECIMAL_COMMA = re.compile(r'"([-+−]?\d+),(\d[^",]*)"')
# A point with thousands separators, which must be rejected and not skipped as a comment.
_GROUPED_DIGITS_LINE = re.compile(r'\s*"?\d\d?[., ]\d{3}[.,]\d+"?[,;\t]\s*"?[-+−]?\d')
_SAMPLE_OR_UNIT = re.compile(r'[" ]*([A-Za-z]|ABS)[" ]*')
_NUMBER_START = re.compile(r'[" ]*[-+−]?\.?\d')
_DATA_MARKER = re.compile(r"\n(?:XYDATA|#DATA)\b")
_HEADER_FIELD = re.compile(
    r'^[#" ]*(XUNITS|YUNITS|NPOINTS|DATA TYPE)[=,;\t" ]+([^,;\t"\n]*)', re.MULTILINE
)


def _normalize_separators(text: str, example_line: str) -> str:
    """Rewrite `text`, formatted like `example_line`, with decimal points and spaces."""
    if '"' in text:
        text = _QUOTED_DECIMAL_COMMA.sub(r"\1.\2", text)
    has_decimal_commas = _NON_COMMA_DELIMITER.search(example_line) is not None
    text = text.replace(",", "." if has_decimal_commas else " ")
    return text.replace("−", "-").replace(";", " ").replace('"', " ").replace("%", " ")


def _is_data_line(line: str) -> bool:
    if _NUMERIC_LINE.fullmatch(_normalize_separators(line, line)):
        return True
    return _GROUPED_DIGITS_LINE.match(line) is not None


def _parse_point(normalized_line: str) -> tuple[float, float] | None:
    """Return a line's x and y, with NaN for a missing y, or None if it isn't a point."""
    match = _NUMBER_AND_REMAINDER.fullmatch(normalized_line)
    if match is None:
        return None
    y_text = match["y"] or ""
    if re.fullmatch(NUMBER_PATTERN, y_text):
        return float(match["x"]), float(y_text)
    if is_missing(y_text) or _NON_FINITE_VALUE.fullmatch(y_text):
        return float(match["x"]), np.nan
    return None


def _parse_points(data_lines: list[str], first_line_number: int, example_line: str) -> np.ndarray:
    """Return an array with one row of numbers per non-empty line."""
    normalized_lines = _normalize_separators("\n".join(data_lines), example_line).split("\n")
    try:
        return np.loadtxt(normalized_lines, ndmin=2, comments=None)
    except ValueError:
        # The slower loop accepts missing values, and identifies an invalid line.
        points = []
    for index, line in enumerate(normalized_lines):
        point = _parse_point(line)
        # After a leading delimiter, a single number is a value without its wavenumber.
        lacks_x = len(line.split()) == 1 and data_lines[index].startswith((",", ";", "\t"))
        if point and not lacks_x:
            points.append(point)
        elif line.strip():
            raise InputError(
                f"line {first_line_number + index} isn't a wavenumber and one value, without "
                f"thousands separators: {data_lines[index][:60]!r}."
            )
    return np.array(points)


def _parse_axis_labels(header_lines: list[str]) -> tuple[str, str]:
    """Return the x and y labels. PerkinElmer's ASCII format puts them on the lines after #GR."""
    header_lines = [line.strip() for line in header_lines if line.strip(' \t,;"')]
    if not header_lines:
        return "", ""
    if "#GR" in header_lines:
        cells = header_lines[header_lines.index("#GR") + 1 :]
    else:
        last_line = header_lines[-1].strip("#; ")
        # A space before a bracket, as in "Wavenumber (cm-1)", is no delimiter.
        delimiter = "[,;\t]+" if re.search("[,;\t]", last_line) else r" +(?![ (\[])"
        cells = re.split(delimiter, last_line)
    x_label, y_label, *_ = [cell.strip('" ') for cell in cells] + ["", ""]
    return x_label, y_label


def _extract_column_pair(
    line: str, delimiter: str, column_indices: tuple[int, int], column_count: int
) -> str:
    # Parsing each line separately keeps an unclosed quotation mark from consuming the others.
    cells = next(csv.reader([line[:MAX_LINE_LENGTH]], delimiter=delimiter), [])
    # Surplus cells mean unquoted decimal commas. The line is returned whole, and rejected later.
    if not max(column_indices) < len(cells) <= column_count:
        return line
    return "\t".join(cells[index] for index in column_indices)


def _select_labeled_columns(lines: list[str]) -> tuple[list[str], int | None]:
    """Reduce `lines` to two columns if a header names one wavenumber column and one unit.

    Returns the lines and the header's index, or the unchanged lines and None.
    """
    for header_index, line in enumerate(lines[:MAX_HEADER_LINES]):
        if not X_COLUMN_LABEL.search(line):
            continue
        delimiter = next((character for character in "\t;," if character in line), ",")
        cells = line.split(delimiter)
        # A file with both wavenumbers and wavelengths is read by its wavenumbers.
        x_label = WAVENUMBER_LABEL if WAVENUMBER_LABEL.search(line) else X_COLUMN_LABEL
        x_indices = [index for index, cell in enumerate(cells) if x_label.search(cell)]
        y_indices = [
            index
            for index, cell in enumerate(cells)
            if index not in x_indices and parse_unit_label(cell.strip('" '))
        ]
        if len(x_indices) != 1 or len(y_indices) != 1:
            continue
        # Beside other spectra, as in "A,B,C" or "ABS,PS,PE", such a header is a sample's name.
        middle_cells = lines[(header_index + len(lines)) // 2].split(delimiter)
        value_count = sum(
            1 for cell in middle_cells[x_indices[0] + 1 :] if _NUMBER_START.match(cell)
        )
        if _SAMPLE_OR_UNIT.fullmatch(cells[y_indices[0]]) and len(cells) > 2 and value_count > 1:
            continue
        column_indices = (x_indices[0], y_indices[0])
        table_lines = lines[header_index:]
        if column_indices != (0, 1) or len(cells) > 2:
            table_lines = [
                _extract_column_pair(table_line, delimiter, column_indices, len(cells))
                for table_line in table_lines
            ]
        if any(map(_is_data_line, table_lines[1:3])):
            return lines[:header_index] + table_lines, header_index
    return lines, None


def parse_delimited(text: str) -> RawSpectrum:
    """Parse the two columns of numbers in `text`, and the metadata above them."""
    # JASCO's footer lists the instrument's settings, some of which look like points.
    text = text.partition("##### Extended Information")[0]
    lines = text.split("\n")
    if marker := _DATA_MARKER.search(text):
        header_index = None
        line_indices = range(text.count("\n", 0, marker.end()) + 1, len(lines))
    else:
        lines, header_index = _select_labeled_columns(lines)
        line_indices = range(len(lines))

    first_index = next((index for index in line_indices if _is_data_line(lines[index])), None)
    if first_index is None:
        raise InputError(f"it holds no two columns of numbers. {EXPORT_ADVICE}")
    last_index = next(index for index in reversed(line_indices) if _is_data_line(lines[index]))
    example_line = lines[first_index]
    # A line with a decimal number between the header and the first point is an invalid point.
    follows_skipped_line = header_index is not None and header_index + 1 < first_index
    if follows_skipped_line and re.search(r"\d[.,]\d", lines[first_index - 1]):
        first_index -= 1

    points = _parse_points(lines[first_index : last_index + 1], first_index + 1, example_line)
    if points.shape[1] != 2:
        raise InputError(
            f"line {first_index + 1} has {points.shape[1]} numbers, not 2: "
            f"{lines[first_index][:60]!r}. Give each column a header, and use no thousands "
            "separators. With decimal commas, separate the columns by a tab or a semicolon."
        )
    header_lines = lines[:first_index]
    fields = {name: value.strip() for name, value in _HEADER_FIELD.findall("\n".join(header_lines))}
    if fields.get("NPOINTS", "").isdecimal():
        check_point_count(len(points), int(fields["NPOINTS"]))
    label_lines = header_lines if header_index is None else header_lines[: header_index + 1]
    x_label, y_label = _parse_axis_labels(label_lines)
    return RawSpectrum(
        x=points[:, 0],
        y=points[:, 1],
        x_label=fields.get("XUNITS", x_label),
        y_label=fields.get("YUNITS", y_label),
        technique=fields.get("DATA TYPE", ""),
        has_declared_unit="YUNITS" in fields or "#GR" in map(str.strip, header_lines),
    )
