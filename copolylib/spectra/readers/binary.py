"""OPUS, SPA and SPC files, through the libraries of the `instruments` extra."""

import re
from pathlib import Path

import numpy as np

from copolylib.errors import InputError
from copolylib.spectra.readers.raw_spectrum import EXPORT_ADVICE, RawSpectrum

# The fields of an OPUS block type that hold the quantity and the order of the derivative.
_OPUS_QUANTITY_FIELD, _OPUS_DERIVATIVE_FIELD = 3, 4
# In order of preference: absorbance, ATR, log reflectance, transmittance and reflectance.
_LABEL_BY_OPUS_QUANTITY = {4: "absorbance", 16: "absorbance", 15: "absorbance", 5: "T", 12: "R"}
# The SPC codes of the units that an infrared spectrum can have. An empty label is an unstated unit.
_LABEL_BY_SPC_X_UNIT = {0: "", 1: "1/cm", 2: "micrometers", 3: "nanometers"}
_LABEL_BY_SPC_Y_UNIT = {0: "", 2: "absorbance", 10: "log(1/R)", 11: "", 128: "T", 129: "R"}
_SPC_RAMAN_EXPERIMENT = 11


def _read_opus(path: Path) -> list[RawSpectrum]:
    from brukeropus import read_opus

    file = read_opus(str(path))
    # The keys don't distinguish a derivative from its spectrum, but the block types do.
    # The most recently stored block comes first.
    blocks = [getattr(file, key) for key in file.data_keys]
    for quantity, label in _LABEL_BY_OPUS_QUANTITY.items():
        for data in blocks:
            block_type = data.block.type
            is_derivative = block_type[_OPUS_DERIVATIVE_FIELD] > 0
            if block_type[_OPUS_QUANTITY_FIELD] == quantity and not is_derivative:
                return [RawSpectrum(data.wn, np.asarray(data.y, float), "1/cm", label)]
    block_labels = sorted({getattr(file, key).label for key in file.all_data_keys})
    raise InputError(
        "it holds no absorbance, transmittance or reflectance spectrum "
        f"(its data blocks: {', '.join(block_labels) or 'none'}). {EXPORT_ADVICE}"
    )


def _read_spa(path: Path) -> list[RawSpectrum]:
    from spectrochempy_omnic import OMNICReader

    if path.suffix.lower() == ".spg":
        raise InputError("it holds a group of spectra. Save each as an SPA file.")
    file = OMNICReader(path.read_bytes(), suffix=".spa")
    x, y = np.asarray(file.x, float), np.asarray(file.data[0], float)
    x_label = f"{file.x_title} ({file.x_units})" if file.x_units else file.x_title
    return [RawSpectrum(x, y, x_label, file.title)]


def _read_spc(path: Path) -> list[RawSpectrum]:
    from spcfile import SPCFile

    # The library allocates the declared number of points before it reads any.
    content = path.read_bytes()
    if int.from_bytes(content[4:8], "little" if content[1:2] == b"K" else "big") > len(content):
        raise ValueError("The declared number of points exceeds the file's size.")
    file = SPCFile(path)
    x_label = _LABEL_BY_SPC_X_UNIT.get(file.header["x_unit_code"])
    y_label = _LABEL_BY_SPC_Y_UNIT.get(file.header["y_unit_code"])
    if x_label is None or y_label is None:
        raise InputError(f"it holds {file.y_unit!r} against {file.x_unit!r}. {EXPORT_ADVICE}")
    if not len(file):
        raise ValueError("The file has no subfiles.")
    technique = "Raman" if file.header["experiment_type"] == _SPC_RAMAN_EXPERIMENT else ""
    names = [str(index + 1) for index in range(len(file))] if len(file) > 1 else [""]
    return [
        RawSpectrum(subfile.x, subfile.y, x_label, y_label, technique, name=name)
        for name, subfile in zip(names, file, strict=True)
    ]


_FORMAT_BY_SIGNATURE = {
    rb"\n\n\xfe\xfe": ("OPUS", _read_opus),
    rb"Spectral Data File": ("SPA", _read_spa),
    # Flags, the version, the technique's code, and the zero bytes of the number of points.
    rb"(?s).[KL][\x00-\x0e].{1,4}\x00": ("SPC", _read_spc),
}


def read_binary(path: Path, content: bytes) -> list[RawSpectrum] | None:
    """Read the file at `path` if `content` starts with a known signature, else None."""
    for signature, (format_name, read_format) in _FORMAT_BY_SIGNATURE.items():
        if not re.match(signature, content):
            continue
        try:
            return read_format(path)
        except ImportError:
            raise InputError(
                f"{format_name} files need an extra: pip install 'copolylib[instruments]'."
            ) from None
        except InputError:
            raise
        # These libraries raise arbitrary exception types for a corrupt file.
        except Exception as error:
            raise InputError(f"this {format_name} file is corrupt. {EXPORT_ADVICE}") from error
    return None
