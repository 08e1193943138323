"""One loader per published copolymer source, each giving the table format."""

from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

from copolylib.datasets.download import fetch_files
from copolylib.datasets.legacy_pickle import read_legacy_pickle
from copolylib.files import SHIPPED_DATA

# As Tao et al. wrote them: one ethylene glycol unit stands for PEGA's side chain.
MRI_UNITS = {
    "TFEA": "*CC(*)C(=O)OCC(F)(F)F",
    "HexaFOEA": "*CC(*)C(=O)OCCOC(C(F)(F)F)C(F)(F)F",
    "NonaFOEA": "*CC(*)C(=O)OCCOC(C(F)(F)F)(C(F)(F)F)C(F)(F)F",
    "PEGA": "*CC(*)C(=O)OCCOC",
    "HEA": "*CC(*)C(=O)OCCO",
    "MSEA": "*CC(*)C(=O)OCCS(C)=O",
}
# Drawn from the file's column names, without counterions. The file doesn't give the length of the
# poly(ethylene glycol) side chain: four units are assumed.
ENZYME_HYBRID_UNITS = {
    "2-(diethylamino)ethyl methacrylate": "*CC(*)(C)C(=O)OCCN(CC)CC",
    "2-hydroxypropyl methacrylate": "*CC(*)(C)C(=O)OCC(C)O",
    "2-sulfopropyl methacrylate": "*CC(*)(C)C(=O)OCC(C)S(=O)(=O)[O-]",
    "butyl methacrylate": "*CC(*)(C)C(=O)OCCCC",
    "3-(dimethylamino)propyl methacrylate": "*CC(*)(C)C(=O)OCCCN(C)C",
    "methyl methacrylate": "*CC(*)(C)C(=O)OC",
    "poly(ethylene glycol) methyl ether methacrylate": "*CC(*)(C)C(=O)OCCOCCOCCOCCOC",
    "trimethylammonium chloride ethyl methacrylate": "*CC(*)(C)C(=O)OCC[N+](C)(C)C",
}
EXAMPLE_TABLE = SHIPPED_DATA / "example_copolymers.csv"
FIRST_BICERANO_ID = 449
# The rows whose name and SMILES disagree.
DOUBTFUL_SMILES_IDS = (573, 589, 749)


def _fetch_single_file(name: str) -> Path:
    (path,) = fetch_files(name)
    return path


def build_random_copolymers(units: Iterable[str], fractions: np.ndarray) -> pd.DataFrame:
    """Return a table of random copolymers of `units`, with one column of `fractions` per unit."""
    smiles = {f"smiles_{slot}": unit for slot, unit in zip(ascii_lowercase, units, strict=False)}
    fraction_columns = {
        f"fraction_{name[-1]}": column for name, column in zip(smiles, fractions.T, strict=True)
    }
    return pd.DataFrame({**smiles, **fraction_columns, "architecture": "random"})


def load_mri() -> pd.DataFrame:
    """Load the rows of Reis et al. that have a signal."""
    sheet = pd.read_excel(
        _fetch_single_file("mri"), sheet_name="Data organized fluoro-monomer", engine="openpyxl"
    )
    signal = sheet["19F NMR Signal-to-Noise Ratioa"]
    is_measured = signal != "X"
    fractions = sheet.loc[is_measured, list(MRI_UNITS)].to_numpy()
    return build_random_copolymers(MRI_UNITS.values(), fractions).assign(
        snr=signal[is_measured].to_numpy(float)
    )


def load_pha() -> pd.DataFrame:
    """Load the polyhydroxyalkanoates of Pilania et al."""
    source = read_legacy_pickle(_fetch_single_file("pha"))
    fraction_a = source["Mon. ratio"] / 100
    is_copolymer = (source["Monomer 2"] != "~") & (fraction_a < 1)
    architecture = np.where(source["Random/\nBlock"] == "B", "block", "random")
    return pd.DataFrame(
        {
            "name_a": source["Monomer 1"].astype(str),
            "name_b": source["Monomer 2"].where(is_copolymer).astype(str),
            "smiles_a": source["SMILES_1"].astype(str),
            "smiles_b": source["SMILES_2"].where(is_copolymer).astype(str),
            "fraction_a": fraction_a,
            "fraction_b": 1 - fraction_a,
            "architecture": np.where(is_copolymer, architecture, "homopolymer"),
            "mw_kg_per_mol": source["Mw (in 1000)"],
            "pdi": source["PDI"],
            "reference": source["Reference"].astype(str).str.extract(r"\{(.+)\}", expand=False),
            "tg_k": source["Tg (K)"],
        }
    )


def load_ip_ea() -> pd.DataFrame:
    """Load the conjugated copolymers of Aldeghi and Coley, with their ten test folds."""
    files = sorted(fetch_files("ip-ea"))
    source = pd.concat(
        [pd.read_csv(path).assign(fold=fold) for fold, path in enumerate(files)], ignore_index=True
    )
    units, fraction_a, fraction_b, bonds = (
        part for _, part in source["poly_chemprop_input"].str.split("|", expand=True).items()
    )
    pair = units.str.replace(r"\[\*:\d\]", "*", regex=True).str.split(".", expand=True)
    # The bond weight 0.375 occurs only in block rows, and 0.25 without it only in random rows.
    has_weight = [bonds.str.contains(weight, regex=False) for weight in ("0.375", "0.25")]
    return pd.DataFrame(
        {
            "smiles_a": pair[0],
            "smiles_b": pair[1],
            "fraction_a": fraction_a.astype(float),
            "fraction_b": fraction_b.astype(float),
            "architecture": np.select(has_weight, ["block", "random"], "alternating"),
            "fold": source["fold"],
            "ea_ev": source["EA vs SHE (eV)"],
            "ip_ev": source["IP vs SHE (eV)"],
        }
    )


def load_ip_ea_trimers() -> pd.DataFrame:
    """Load the conjugated trimers of Wilbraham et al."""
    names = {"TRIMER": "trimer", "EA (eV)": "ea_ev", "IP (eV)": "ip_ev"}
    return pd.read_csv(_fetch_single_file("ip-ea-trimers"))[list(names)].rename(columns=names)


def load_tg() -> pd.DataFrame:
    """Load the glass transition temperatures that Bhati et al. compiled."""
    source = pd.read_csv(_fetch_single_file("tg"))
    first, second = (
        source[column].str.replace(r"\[(Th|Lr)\]", "*", regex=True)
        for column in ("SMILES_0", "SMILES_1")
    )
    is_second_homopolymer = source["comp_0"] == 0
    is_copolymer = source["comp_0"].between(0, 100, inclusive="neither")
    fraction_a = (source["comp_0"] / 100).where(is_copolymer, 1.0)
    return pd.DataFrame(
        {
            "source_id": source["ID"],
            "name_a": source["Poly1"].mask(is_second_homopolymer, source["Poly2"]),
            "name_b": source["Poly2"].where(is_copolymer),
            "smiles_a": first.mask(is_second_homopolymer, second),
            "smiles_b": second.where(is_copolymer),
            "fraction_a": fraction_a,
            "fraction_b": 1 - fraction_a,
            "architecture": np.where(is_copolymer, "random", "homopolymer"),
            "reference": np.where(source["ID"] < FIRST_BICERANO_ID, "Penzel 1997", "Bicerano 2002"),
            "doubtful_smiles": source["ID"].isin(DOUBTFUL_SMILES_IDS),
            "tg_k": source["Tg(K)"].astype(float),
        }
    )


def load_tg_vinyl() -> pd.DataFrame:
    """Load the rows of `tg` that Penzel et al. measured."""
    return pd.read_csv(SHIPPED_DATA / "penzel_1997_tg.csv", dtype={"tg_k": float})


def load_enzyme_hybrids() -> pd.DataFrame:
    """Load the polymer-enzyme hybrids of Tamasi et al., less the rows that gelled, as they did."""
    source = pd.concat(
        [pd.read_csv(path).assign(enzyme=path.stem) for path in fetch_files("enzyme-hybrids")]
    )
    source = source[source["Gelation"] == 0].reset_index(drop=True)
    fractions = source[list(ENZYME_HYBRID_UNITS)].to_numpy()
    # The file's fractions are rounded.
    fractions = fractions / fractions.sum(axis=1, keepdims=True)
    return build_random_copolymers(ENZYME_HYBRID_UNITS.values(), fractions).assign(
        enzyme=source["enzyme"],
        dp=source["DP"],
        generation=source["Generation"],
        retained_activity=source["REA"],
    )


def load_homopolymer_tg() -> pd.DataFrame:
    """Load second-hand Tg values of the three homopolymers that Tao's gradient study needs.

    Returns
    -------
    pandas.DataFrame
        One row per homopolymer in the table format, with `tg_k` and its `reference`.
    """
    source = pd.read_csv(SHIPPED_DATA / "homopolymer_tg.csv")
    return pd.DataFrame(
        {
            "name_a": source["abbreviation"],
            "smiles_a": source["smiles"],
            "smiles_b": pd.Series(dtype="str"),
            "fraction_a": 1.0,
            "fraction_b": 0.0,
            "architecture": "homopolymer",
            "reference": "second-hand: " + source["source"],
            "tg_k": source["tg_k"].astype(float),
        }
    )


def load_gradient_chains() -> pd.DataFrame:
    """Load seven chains of 100 units, read from an illustration in Tao et al.'s repository.

    Returns
    -------
    pandas.DataFrame
        One row per chain, with its repeat units and its `sequence`.
    """
    return pd.read_csv(SHIPPED_DATA / "gradient_chains.csv")
