"""Loaders of the published infrared spectra.

Each is one row per scan: `sample`, the properties, then absorbance under each wavenumber (1/cm).
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from copolylib.datasets.download import fetch_files
from copolylib.spectra.readers.scan_table import read_absorbances

NIST_PROPERTIES = {
    "density [g/cm3]": "density_g_per_cm3",
    "crystallinity": "crystallinity",
    "SCB [CH3/1000C]": "branches_per_1000c",
}


def _fetch_files_by_name(name: str) -> dict[str, Path]:
    return {path.name: path for path in sorted(fetch_files(name))}


def _attach_spectra(scans: pd.DataFrame, unit: str) -> pd.DataFrame:
    return pd.concat([scans.drop(columns="file"), read_absorbances(scans, Path(), unit)], axis=1)


def _list_cellulose_scans(dataset: str, label_file: str) -> pd.DataFrame:
    files = _fetch_files_by_name(dataset)
    samples = pd.read_csv(files.pop(label_file), sep=r"\s+", names=["sample", "ds"])
    scans = [
        (sample, ds, str(path.absolute()))
        for sample, ds in samples.itertuples(index=False)
        for name, path in files.items()
        if name.startswith(sample)
    ]
    return pd.DataFrame(scans, columns=["sample", "ds", "file"])


def load_cellulose_acetate() -> pd.DataFrame:
    """Load ATR spectra, with the degree of substitution `ds` from ¹H NMR."""
    scans = _list_cellulose_scans("cellulose-acetate", "H_DS_Wolfs.txt")
    return _attach_spectra(scans, "transmittance")


def load_cellulose_esters() -> pd.DataFrame:
    """Load another study's spectra. `series` TS_A holds acetates; TS_B and TS_C, other esters."""
    scans = _list_cellulose_scans("cellulose-esters", "H_DS_TS.txt")
    series = [Path(file).parent.name.removeprefix("IR_data_") for file in scans["file"]]
    scans.insert(1, "series", series)
    return _attach_spectra(scans, "transmittance")


def load_polyolefin_nir() -> pd.DataFrame:
    """Load diffuse reflectance as log(1/R). `family` is NIST's class; a missing property is NaN."""
    files = _fetch_files_by_name("polyolefin-nir")
    samples = pd.read_csv(files["samples.txt"], names=["sample"])
    samples["family"] = pd.read_csv(files["numlabels.csv"], header=None)[0]
    properties = pd.read_csv(files["PropertyMeasurements.csv"], index_col="label")
    samples = samples.join(properties.rename(columns=NIST_PROPERTIES), on="sample")
    additional = pd.read_csv(files["AdditionalMeasurementData.csv"], index_col="Sample")
    mw = additional["Mw(IR) [g_per_mol]"].rename({"N1474PE": "N1474HDPE"}) / 1000
    samples["mw_kg_per_mol"] = samples["sample"].map(mw)
    scans = samples.loc[samples.index.repeat(6)].reset_index(drop=True)
    scans["file"] = [
        str(files[f"{sample}_{row % 6 + 1}.csv"].resolve())
        for row, sample in enumerate(scans["sample"])
    ]
    return _attach_spectra(scans, "%R")


def make_nist_folds(frame: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """Make NIST's five folds of whole samples.

    Parameters
    ----------
    frame : pandas.DataFrame
        The rows of `polyolefin-nir` that have the property to be predicted.

    Returns
    -------
    list of tuple
        The positions of the training rows and of the test rows, for each fold.
    """
    samples = frame[["sample", "family"]].drop_duplicates()
    splitter = StratifiedKFold(5, shuffle=True, random_state=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        tests = [test for _, test in splitter.split(samples, samples["family"])]
    held_out = [frame["sample"].isin(samples["sample"].iloc[test]) for test in tests]
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]
