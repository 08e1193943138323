"""Infrared spectra: readers, wavenumber grids, preprocessing, absorbance ratios and simulation."""

from copolylib.spectra.calibration_set import MAX_SCANS, check_calibration_range, check_scan_count
from copolylib.spectra.grid import Window, build_spectra_frame, extract_spectra, resample_to_grid
from copolylib.spectra.preprocessing import (
    apply_snv,
    compute_centered_logs,
    compute_representations,
    remove_baseline,
    smooth_spectra,
)
from copolylib.spectra.ratios import RatioMaps, ratio_maps, ratio_surface, select_ratios
from copolylib.spectra.readers.dispatch import read_spectrum
from copolylib.spectra.readers.file_table import list_spectra, list_spectrum_files
from copolylib.spectra.readers.scan_table import (
    Scans,
    is_spectra_table,
    read_absorbances,
    read_scans,
    read_spectra,
)
from copolylib.spectra.samples import SampleAssignment, assign_samples
from copolylib.spectra.simulation import simulate_phb

__all__ = [
    "MAX_SCANS",
    "RatioMaps",
    "SampleAssignment",
    "Scans",
    "Window",
    "apply_snv",
    "assign_samples",
    "build_spectra_frame",
    "check_calibration_range",
    "check_scan_count",
    "compute_centered_logs",
    "compute_representations",
    "extract_spectra",
    "is_spectra_table",
    "list_spectra",
    "list_spectrum_files",
    "ratio_maps",
    "ratio_surface",
    "read_absorbances",
    "read_scans",
    "read_spectra",
    "read_spectrum",
    "remove_baseline",
    "resample_to_grid",
    "select_ratios",
    "simulate_phb",
    "smooth_spectra",
]
