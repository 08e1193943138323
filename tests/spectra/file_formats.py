"""A made-up spectrum, and writers of each file format that share no code with the readers."""

import struct
from itertools import groupby

import numpy as np


def make_band(wavenumbers, center, width):
    return np.exp(-(((wavenumbers - center) / width) ** 2))


WAVENUMBERS = np.arange(600.0, 2000, 4) + 0.25
ABSORBANCES = np.round(
    0.01 + 0.8 * make_band(WAVENUMBERS, 1724, 20) + 0.4 * make_band(WAVENUMBERS, 1278, 30), 6
)
TRANSMITTANCES = 10**-ABSORBANCES
INTEGER_ABSORBANCES = np.rint(ABSORBANCES * 1e6).astype(int).tolist()
JCAMP_ENCODINGS = ["AFFN", "PAC", "SQZ", "SQZ DUP", "DIF", "DIF DUP"]


def format_points(y=ABSORBANCES, delimiter=",", x=WAVENUMBERS, decimal_mark="."):
    return "".join(
        delimiter.join(f"{number:.8f}".replace(".", decimal_mark) for number in point) + "\n"
        for point in zip(x, y, strict=True)
    )


def format_jasco(y=ABSORBANCES, unit="ABSORBANCE", delimiter=",", decimal_mark=".", x_unit="1/CM"):
    header = f"TITLE,\nDATA TYPE,INFRARED SPECTRUM\nORIGIN,JASCO\nXUNITS,{x_unit}\nYUNITS,{unit}\n"
    header += f"FIRSTX,600.25\nNPOINTS,{len(WAVENUMBERS)}\nXYDATA\n"
    footer = "\n##### Extended Information\n[測定情報]\n積算回数,64\n分解,4 cm-1\n10,20\n"
    points = format_points(y, delimiter, decimal_mark=decimal_mark)
    text = header.replace(",", delimiter) + points + footer
    return text.replace("\n", "\r\n").encode("shift_jis")


def format_jcamp(table, point_count, table_record="XYDATA=(X++(Y..Y))", y_factor=1):
    """Wrap `table` in a header whose points start at 600.25 1/cm, in steps of 4."""
    return (
        "##TITLE=film\n##JCAMP-DX=4.24 $$ a comment\n##DATA TYPE=INFRARED SPECTRUM\n##XUNITS=1/CM\n"
        f"##YUNITS=ABSORBANCE\n##YFACTOR={y_factor} $$ scaled\n##FIRSTX=600.25\n"
        f"##LASTX={600.25 + 4 * (point_count - 1)}\n##NPOINTS={point_count}\n"
        f"##{table_record}\n{table}\n##END=\n"
    )


def encode_first_digit(number, nonnegative_letters, negative_letters=""):
    digits = str(abs(number))
    if number < 0:
        return negative_letters[int(digits[0]) - 1] + digits[1:]
    return nonnegative_letters[int(digits[0])] + digits[1:]


def encode_jcamp_table(values, encoding, values_per_line=7):
    lines = []
    for start in range(0, len(values), values_per_line):
        # A DIF line starts by repeating the last value of the previous line.
        first_index = max(start - 1, 0) if "DIF" in encoding else start
        line_values = values[first_index : start + values_per_line]
        if encoding == "AFFN":
            tokens = [f" {value}" for value in line_values]
        elif encoding == "PAC":
            tokens = [f"{value:+}" for value in line_values]
        else:
            tokens = [encode_first_digit(y, "@ABCDEFGHI", "abcdefghi") for y in line_values]
        if "DIF" in encoding:
            differences = np.diff(line_values)
            tokens[1:] = [encode_first_digit(y, "%JKLMNOPQR", "jklmnopqr") for y in differences]
        if "DUP" in encoding:
            runs = [(token, len(list(run))) for token, run in groupby(tokens)]
            tokens = [
                token + encode_first_digit(count, " STUVWXYZs") if count > 1 else token
                for token, count in runs
            ]
        lines.append(f"{600 + 4 * first_index}{''.join(tokens)}")
    return "\n".join(lines)


OPUS_ABSORBANCE, OPUS_TRANSMITTANCE = 0x100F, 0x140F
OPUS_FIRST_DERIVATIVE, OPUS_COMPACT, OPUS_PARAMETERS = 1 << 17, 4 << 19, 1 << 4


def pack_opus_parameter(name, type_code, value):
    return name + b"\0" + struct.pack("<hh", type_code, len(value) // 2) + value


def pack_opus(values_by_block_type):
    """Pack a minimal OPUS file: a directory, and each data block with its parameter block."""
    blocks = []
    for block_type, values in values_by_block_type.items():
        floats = {b"FXV": WAVENUMBERS[-1], b"LXV": WAVENUMBERS[0], b"CSF": 1}
        floats |= {b"MXY": values.max(), b"MNY": values.min()}
        parameters = [
            *(pack_opus_parameter(name, 1, struct.pack("<d", x)) for name, x in floats.items()),
            pack_opus_parameter(b"NPT", 0, struct.pack("<i", len(values))),
            pack_opus_parameter(b"DPF", 0, struct.pack("<i", 1)),
            pack_opus_parameter(b"DXU", 3, b"WN\0\0"),
            pack_opus_parameter(b"END", 0, b""),
        ]
        # A compact block has metadata before its values.
        prefix = bytes(range(40)) if block_type & OPUS_COMPACT else b""
        blocks.append((block_type, prefix + values[::-1].astype("<f4").tobytes()))
        blocks.append((block_type | OPUS_PARAMETERS, b"".join(parameters)))
    header_size, entry_count = 24, len(blocks) + 2
    directory = struct.pack("<3i", 0x3400, 3 * entry_count, header_size)
    offset = header_size + 12 * entry_count
    for block_type, content in blocks:
        directory += struct.pack("<3i", block_type, len(content) // 4, offset)
        offset += len(content)
    header = b"\n\n\xfe\xfe" + struct.pack(
        "<d3i", 920622, header_size, entry_count, len(blocks) + 1
    )
    return header + directory + bytes(12) + b"".join(content for _, content in blocks)


def pack_spa():
    """Pack a minimal SPA file: the keys of a header and of the absorbances."""
    content = bytearray(b"Spectral Data File".ljust(1024, b"\0"))
    point_count = len(WAVENUMBERS)
    struct.pack_into("<H", content, 294, 2)
    struct.pack_into("<BxII6xBxII", content, 304, 2, 400, 140, 3, 1024, 4 * point_count)
    struct.pack_into("<IB3xB3xff", content, 404, point_count, 1, 17, *WAVENUMBERS[[-1, 0]])
    return bytes(content) + ABSORBANCES[::-1].astype("<f4").tobytes()


def pack_spc(spectra=(ABSORBANCES,), x_unit=1, y_unit=2, technique=4, exponent=-128):
    """Return a Galactic SPC file. The exponent -128 means floats, and any other fixed point."""
    flags = 0x04 if len(spectra) > 1 else 0
    header = struct.pack(
        "<BBBbIddIBB",
        *(flags, 0x4B, technique, exponent, len(WAVENUMBERS), *WAVENUMBERS[[0, -1]]),
        *(len(spectra), x_unit, y_unit),
    )
    content = header.ljust(512, b"\0")
    for y in spectra:
        values = y.astype("<f4") if exponent == -128 else (y * 2 ** (32 - exponent)).astype("<i4")
        content += struct.pack("<Bb", 0, exponent).ljust(32, b"\0") + values.tobytes()
    return content
