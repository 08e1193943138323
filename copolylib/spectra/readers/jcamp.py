"""JCAMP-DX: plain (AFFN, PAC) and compressed (SQZ, DIF, DUP) tables, and lists of x, y pairs."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from copolylib.errors import InputError
from copolylib.io.cell_values import NUMBER_PATTERN, parse_number
from copolylib.spectra.readers.raw_spectrum import (
    EXPORT_ADVICE,
    MAX_POINTS,
    RawSpectrum,
    check_point_count,
)
from copolylib.spectra.readers.spectrum_checks import check_technique

# The values of one block's labeled records, by normalized label.
Block = dict[str, str]

# Some writers give a line the X of the adjacent point, so X may be off by a little over one step.
MAX_X_ERROR_STEPS = 1.1

_SPECTRUM_LABELS = {"XYDATA", "XYPOINTS"}
_PEAK_LABELS = {"PEAKTABLE", "PEAKASSIGNMENTS"}
_TABLE_RECORD = re.compile(
    r"^[ \t]*##\s*(XY[ _-]?(DATA|POINTS)|PEAK[ _-]?(TABLE|ASSIGNMENTS)|NTUPLES)\s*=",
    re.MULTILINE | re.IGNORECASE,
)
_RECORD_START = re.compile(r"\n[ \t]*##")
_PLAIN_TOKEN = re.compile(rf"{NUMBER_PATTERN}|\?")
_COMPRESSED_TOKEN = re.compile(r"[-+@%A-Za-s?][\d.]*|[\d.]+")
# E and e are compressed digits too. They are exponents only in a table with no other letter.
_COMPRESSION_EVIDENCE = re.compile(
    r"[@%A-DF-Za-df-s]|^\s*[\d.]+[Ee]\d*(?:[Ee]\d*)*\s*$", re.MULTILINE
)


def _map_letters_to_digits(nonnegative_letters: str, negative_letters: str) -> dict[str, str]:
    digits = {letter: str(digit) for digit, letter in enumerate(nonnegative_letters)}
    return digits | {letter: str(-digit) for digit, letter in enumerate(negative_letters, 1)}


# A letter encodes a number's sign and first digit, and whether it is a value (SQZ), a difference
# from the previous value (DIF) or a repeat count (DUP).
_SQZ_DIGITS = _map_letters_to_digits("@ABCDEFGHI", "abcdefghi") | {"?": "nan"}
_DIF_DIGITS = _map_letters_to_digits("%JKLMNOPQR", "jklmnopqr")
_DUP_DIGITS = {letter: str(digit) for digit, letter in enumerate("STUVWXYZs", 1)}


@dataclass
class _DecodedTable:
    """The Y values of an (X++(Y..Y)) table, and each line's X with the index of its point."""

    y: list[float] = field(default_factory=list)
    x_tokens: list[str] = field(default_factory=list)
    x_indices: list[int] = field(default_factory=list)


def is_jcamp(text: str) -> bool:
    """Return whether `text` starts with a JCAMP-DX record or comment and has a data table."""
    return text.lstrip().startswith(("##", "$$")) and _TABLE_RECORD.search(text) is not None


def _parse_blocks(text: str) -> list[Block]:
    blocks: list[Block] = [{}]
    for record in _RECORD_START.split("\n" + re.sub(r"\$\$.*", "", text))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        has_spectrum = not _SPECTRUM_LABELS.isdisjoint(blocks[-1])
        if label in ("TITLE", "END") or (has_spectrum and label in _SPECTRUM_LABELS):
            blocks.append({})
            has_spectrum = False
        # A peak table after the spectrum has an NPOINTS of its own.
        if not (has_spectrum and label in blocks[-1]):
            blocks[-1][label] = value.strip()
    return blocks


def _select_spectrum_block(blocks: list[Block]) -> Block:
    spectrum_blocks = [
        block
        for block in blocks
        if not _SPECTRUM_LABELS.isdisjoint(block)
        and "PEAK" not in block.get("DATATYPE", "").upper()
    ]
    if len(spectrum_blocks) > 1:
        raise InputError("it holds several spectra. Export each to a separate file.")
    if spectrum_blocks:
        check_technique(spectrum_blocks[0].get("DATATYPE", ""))
        return spectrum_blocks[0]
    for block in blocks:
        if not _PEAK_LABELS.isdisjoint(block) or not _SPECTRUM_LABELS.isdisjoint(block):
            data_type = block.get("DATATYPE", "PEAK TABLE")[:80]
            raise InputError(f"it holds a peak list ({data_type}), not a spectrum. {EXPORT_ADVICE}")
        check_technique(block.get("DATATYPE", ""))
    raise InputError(f"it has no ##XYDATA or ##XYPOINTS table. {EXPORT_ADVICE}")


def _parse_header_number(block: Block, label: str, default: str = "") -> float:
    text = block.get(label, default)
    number = parse_number(text, decimal_mark="," if "," in text else ".")
    if not math.isfinite(number):
        raise InputError(f"its header has no number for ##{label}. Export it again.")
    return number


def _decode_compressed_line(tokens: list[str], max_count: float) -> tuple[list[float], bool]:
    """Return the Y values of `tokens`, and whether the last one was encoded as a difference."""
    values: list[float] = []
    difference = None
    for token in tokens:
        letter, digits = token[0], token[1:]
        if letter in _DIF_DIGITS:
            difference = float(_DIF_DIGITS[letter] + digits)
            values.append(values[-1] + difference)
        elif letter in _DUP_DIGITS:
            repeat_count = int(_DUP_DIGITS[letter] + digits) - 1
            if len(values) + repeat_count > max_count:
                raise ValueError("The repeat count exceeds NPOINTS.")
            for _ in range(repeat_count):
                values.append(values[-1] + (difference or 0))
        else:
            difference = None
            values.append(float(_SQZ_DIGITS.get(letter, letter) + digits))
    return values, difference is not None


def _decode_table(table: str, declared_count: float) -> _DecodedTable:
    token_pattern = _COMPRESSED_TOKEN if _COMPRESSION_EVIDENCE.search(table) else _PLAIN_TOKEN
    decoded = _DecodedTable()
    # After a line that ends in a difference, the next one repeats its last value as a check.
    starts_with_check_value = False
    for line in filter(str.strip, table.split("\n")):
        try:
            x_token, *y_tokens = token_pattern.findall(line)
            if x_token + "".join(y_tokens) != _remove_separators(line):
                raise ValueError("The line has characters outside its tokens.")
            float(x_token)
            max_count = declared_count - len(decoded.y) + 1
            values, ends_in_difference = _decode_compressed_line(y_tokens, max_count)
            x_index = len(decoded.y)
            if starts_with_check_value:
                # Some writers close the table with a check value of zero.
                if len(decoded.y) == declared_count and values == [0]:
                    continue
                if not math.isclose(values.pop(0), decoded.y[-1], abs_tol=1e-6):
                    raise ValueError("The check value differs from the previous value.")
                x_index -= 1
        except ValueError, IndexError:
            raise InputError(f"its line {line[:40]!r} is corrupt. Export it again.") from None
        decoded.y += values
        if y_tokens:
            decoded.x_tokens.append(x_token)
            decoded.x_indices.append(x_index)
        starts_with_check_value = ends_in_difference
    return decoded


def _remove_separators(line: str) -> str:
    return line.replace(" ", "").replace("\t", "").replace(",", "").replace(";", "")


def _check_line_x(decoded: _DecodedTable, x: np.ndarray, x_factor: float) -> None:
    """Check each line's X against `x`, which ##FIRSTX, ##LASTX and ##NPOINTS define."""
    if len(x) < 2:
        return
    line_x = np.array(decoded.x_tokens, dtype=float)
    expected_x = x[decoded.x_indices]
    rounding_error = 1 if (line_x == np.rint(line_x)).all() else 0.1
    step_error = MAX_X_ERROR_STEPS * abs(x[1] - x[0])

    def find_mismatches(factor: float) -> np.ndarray:
        tolerance = step_error + rounding_error * abs(factor)
        return np.flatnonzero(np.abs(line_x * factor - expected_x) > tolerance)

    # Some writers declare an XFACTOR but write X in its final unit.
    mismatches = find_mismatches(x_factor)
    if mismatches.size and find_mismatches(1).size:
        index = mismatches[0]
        raise InputError(
            f"its line that starts with {decoded.x_tokens[index]} is at X = "
            f"{line_x[index] * x_factor:g}, but ##FIRSTX, ##LASTX and ##NPOINTS put it at "
            f"{expected_x[index]:g}. The lines contradict the header: export it again."
        )


def parse_jcamp(text: str) -> RawSpectrum:
    """Parse the one infrared spectrum in the JCAMP-DX `text`."""
    block = _select_spectrum_block(_parse_blocks(text))
    declared_count = _parse_header_number(block, "NPOINTS")
    if declared_count > MAX_POINTS:
        raise InputError(f"it declares {declared_count:,.0f} points; the limit is {MAX_POINTS:,}.")
    variable_list, _, table = block.get("XYDATA", block.get("XYPOINTS", "")).partition("\n")
    x_factor = _parse_header_number(block, "XFACTOR", "1")
    if "++" in variable_list:
        decoded = _decode_table(table, declared_count)
        y = np.array(decoded.y)
        check_point_count(len(y), declared_count)
        first_x, last_x = (_parse_header_number(block, label) for label in ("FIRSTX", "LASTX"))
        x = np.linspace(first_x, last_x, len(y))
        _check_line_x(decoded, x, x_factor)
    else:
        tokens = [_SQZ_DIGITS.get(token, token) for token in _PLAIN_TOKEN.findall(table)]
        numbers = np.array(tokens, dtype=float)
        check_point_count(len(numbers) / 2, declared_count)
        x, y = numbers[::2] * x_factor, numbers[1::2]
    y_factor = _parse_header_number(block, "YFACTOR", "1")
    return RawSpectrum(
        x, y * y_factor, block.get("XUNITS", ""), block.get("YUNITS", ""), block.get("DATATYPE", "")
    )
