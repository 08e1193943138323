"""The data sets by name, with their credits. `docs/data.md` describes them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from copolylib.datasets import beads, beads_practice, infrared, infrared_practice, loaders, practice
from copolylib.datasets.published_files import get_status
from copolylib.errors import InputError

type Source = Literal["published", "practice"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """An entry of `DATASETS`. `role` is "original" if a paper used these very rows."""

    description: str
    role: Literal["original", "stand-in"]
    credit: str
    load_published: Callable[[], pd.DataFrame]
    simulate_practice: Callable[[int], pd.DataFrame]
    notice: str = ""


DATASETS = {
    "mri": Dataset(
        "¹⁹F NMR signal of six-monomer acrylate copolymers (Tao's Dataset 2)",
        "original",
        "Reis et al., JACS 2021, 143, 17677; from figotj/Copolymer (MIT)",
        loaders.load_mri,
        practice.simulate_mri,
    ),
    "pha": Dataset(
        "Tg of polyhydroxyalkanoates (Tao's Dataset 3, and Jiang's data)",
        "original",
        "Pilania et al., JCIM 2019, doi:10.1021/acs.jcim.9b00807; from figotj/Copolymer (MIT)",
        loaders.load_pha,
        practice.simulate_pha,
    ),
    "ip-ea": Dataset(
        "Computed IP and EA of conjugated copolymers (stands in for Tao's Dataset 1)",
        "stand-in",
        "Aldeghi and Coley, Chem. Sci. 2022, doi:10.1039/D2SC02839E (MIT)",
        loaders.load_ip_ea,
        practice.simulate_ip_ea,
    ),
    "ip-ea-trimers": Dataset(
        "Computed IP and EA of conjugated trimers (Tao's Dataset 1)",
        "original",
        "Wilbraham et al., Chem. Sci. 2019, 10, 4973; from figotj/Copolymer, which has it from "
        "LiamWilbraham/pychemlp (MIT)",
        loaders.load_ip_ea_trimers,
        practice.simulate_ip_ea_trimers,
    ),
    "tg": Dataset(
        "Tg of vinyl copolymers and diverse homopolymers (stands in for Tao's Dataset 4)",
        "stand-in",
        "Bhati et al. 2026, doi:10.5281/zenodo.19242815 (CC BY 4.0, as others report it), after "
        "Penzel, Rieger and Schneider, Polymer 1997, 38, 325, and Bicerano, Prediction of Polymer "
        "Properties, 2002",
        loaders.load_tg,
        practice.simulate_tg,
    ),
    "tg-vinyl": Dataset(
        "Tg of vinyl copolymers (the part of tg that ships with copolylib)",
        "stand-in",
        "Penzel, Rieger and Schneider, Polymer 1997, 38, 325; as compiled by Bhati et al. 2026, "
        "doi:10.5281/zenodo.19242815",
        loaders.load_tg_vinyl,
        practice.simulate_tg_vinyl,
    ),
    "adhesion": Dataset(
        "Adhesion free energy of two-bead chains on three surfaces, by molecular dynamics (stands "
        "in for Tao's gradient study)",
        "stand-in",
        "Shi et al., doi:10.1021/acsami.2c08891 and doi:10.1021/acs.jctc.2c01314; from "
        "shijiale0609/TL_PSI (MIT, for academic purposes only)",
        beads.load_adhesion,
        beads_practice.simulate_adhesion,
        notice="adhesion is released under the MIT licence, for academic purposes only.",
    ),
    "dispersant": Dataset(
        "Repulsion between four-bead chains of unequal lengths, by simulation",
        "stand-in",
        "Jablonka et al., Bias free multiobjective active learning for materials design and "
        "discovery; from byooooo/dispersant_screening_PAL (Apache-2.0)",
        beads.load_dispersant,
        beads_practice.simulate_dispersant,
    ),
    "enzyme-hybrids": Dataset(
        "Retained activity of two enzymes mixed with methacrylate copolymers",
        "stand-in",
        "Tamasi et al., Adv. Mater. 2022; from webbtheosim/PPH_public (CC BY-NC 4.0)",
        loaders.load_enzyme_hybrids,
        practice.simulate_enzyme_hybrids,
        notice="enzyme-hybrids is licensed CC BY-NC 4.0: for non-commercial use only.",
    ),
    "cellulose-acetate": Dataset(
        "Mid-IR spectra and degree of substitution of cellulose acetates",
        "stand-in",
        "Rhein, Sehn and Meier, doi:10.1038/s41598-025-86378-0; data doi:10.35097/tvwlylbMvDXhEcRt "
        "(CC BY-NC 4.0)",
        infrared.load_cellulose_acetate,
        infrared_practice.simulate_cellulose_acetate,
        notice="cellulose-acetate is licensed CC BY-NC 4.0: for non-commercial use only.",
    ),
    "cellulose-esters": Dataset(
        "Mid-IR spectra of another study's cellulose acetates, and of other cellulose esters",
        "stand-in",
        "doi:10.1021/acs.biomac.3c00762; from pdhs-group/DS_IR_ML, the repository of Rhein, Sehn "
        "and Meier (CC BY-NC 4.0)",
        infrared.load_cellulose_esters,
        infrared_practice.simulate_cellulose_esters,
        notice="cellulose-esters is licensed CC BY-NC 4.0: for non-commercial use only.",
    ),
    "polyolefin-nir": Dataset(
        "Near-IR spectra and properties of polyolefins",
        "stand-in",
        "National Institute of Standards and Technology (usnistgov/NIR_property_prediction): Li, "
        "Orski and Audus, mds2-3809; Mw from Sutliff et al., doi:10.18434/mds2-3022",
        infrared.load_polyolefin_nir,
        infrared_practice.simulate_polyolefin_nir,
    ),
}


def get_dataset(name: str) -> Dataset:
    """Return the entry of `DATASETS`, or raise an `InputError` that lists the names."""
    if name not in DATASETS:
        raise InputError(
            f"There is no data set {name!r}. The data sets are: {', '.join(DATASETS)}."
        )
    return DATASETS[name]


def resolve_local_source(name: str) -> tuple[str, Source]:
    """Choose what to load for a data set without using the network.

    Parameters
    ----------
    name : str
        The data set.

    Returns
    -------
    name : str
        The same data set or, for a missing `tg`, the shipped `tg-vinyl`.
    source : {"published", "practice"}
        "practice" if its files are missing.
    """
    if get_status(name) != "missing":
        return name, "published"
    return ("tg-vinyl", "published") if name == "tg" else (name, "practice")


def load_dataset(
    name: str, source: Source = "published", seed: int = 0, *, show_notice: bool = True
) -> pd.DataFrame:
    """Load a published data set, or its synthetic practice twin.

    Parameters
    ----------
    name : str
        A key of `copolylib.datasets.DATASETS`, such as "mri", "pha", "ip-ea" or "tg-vinyl".
    source : {"published", "practice"}, default="published"
        Published files are downloaded once. One source is never substituted for the other.
    seed : int, default=0
        Seeds the practice twin.
    show_notice : bool, default=True
        Whether to log a data set's licence restriction as a warning.

    Returns
    -------
    pandas.DataFrame
        The rows. ``attrs["data"]`` is "original", "stand-in" or "practice".

    Raises
    ------
    DataUnavailableError
        If a published file is neither intact on disk nor downloadable.
    """
    dataset = get_dataset(name)
    if source == "practice":
        frame = dataset.simulate_practice(seed)
    elif source == "published":
        frame = dataset.load_published()
        if dataset.notice and show_notice:
            logger.warning(dataset.notice)
    else:
        raise InputError(f"source must be 'published' or 'practice'; got {source!r}.")
    frame.attrs.update(name=name, data="practice" if source == "practice" else dataset.role)
    return frame
