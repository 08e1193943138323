"""An unused column is an error only if it describes a different polymer."""

import pandas as pd
import pytest

from copolylib.errors import InputError
from copolylib.polymers import Copolymers, find_unused_columns

ETHYLENE, STYRENE, MMA = "*CC*", "*CC(*)c1ccccc1", "*CC(*)(C)C(=O)OC"
HOMOPOLYMERS = pd.DataFrame({"SMILES": [STYRENE] * 3})
COPOLYMERS = pd.DataFrame({"smiles_a": [STYRENE] * 3, "smiles_b": MMA, "fraction_a": 0.4})


@pytest.mark.parametrize(
    ("frame", "columns", "cause"),
    [
        (HOMOPOLYMERS, {"partner": [None, ETHYLENE, None]}, "repeat unit"),
        (COPOLYMERS, {"third": ["-", "[*]CC([*])Cl", ""]}, "repeat unit"),
        (HOMOPOLYMERS, {"Co-monomer": ["none", "C=CC#N", None]}, "gives a comonomer"),
        (HOMOPOLYMERS, {"comonomer wt%": [0, 12.5, 0]}, "gives a comonomer"),
        (COPOLYMERS, {"type": ["Random", "Block copolymer", None]}, "architecture"),
        (COPOLYMERS, {"topology": ["stat", "ABA tri-block", "stat"]}, "architecture"),
        (COPOLYMERS, {"type": ["unknown", "A-B-A pentablock", "unknown"]}, "architecture"),
        (COPOLYMERS, {"type": ["random (ATRP)", "Block co-polymer (RAFT)", None]}, "architecture"),
        (COPOLYMERS, {"Chain architecture": ["brush", "short blocks", "comb"]}, "architecture"),
        (COPOLYMERS, {"name": ["P(S-co-MMA)", "PS-b-PMMA", "sample 3"]}, "architecture"),
        (HOMOPOLYMERS, {"others": [STYRENE, f"{STYRENE}.{MMA}", None]}, "repeat unit"),
        (HOMOPOLYMERS, {"others": [None, f"{ETHYLENE}; {MMA}", None]}, "repeat unit"),
        (COPOLYMERS, {"chain": [None, "AABBAABB", None]}, "architecture"),
        (COPOLYMERS, {"architecture": ["alt", None, None], "x": ["alt", "alt", None]}, "random"),
    ],
)
def test_unused_column_that_changes_polymer_is_rejected(frame, columns, cause):
    with pytest.raises(InputError, match=rf"^1 row .*\n  row 1: the unused column .*{cause}"):
        Copolymers.from_frame(frame.assign(**columns))


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (COPOLYMERS, {"monomer": "C=Cc1ccccc1", "comonomer": "C=C(C)C(=O)OC"}),
        (COPOLYMERS, {"canonical": "[*]C(c1ccccc1)C[*]"}),
        (COPOLYMERS, {"dyad": "*CC(c1ccccc1)CC(*)(C)C(=O)OC"}),
        (COPOLYMERS, {"nearest_training": ETHYLENE}),
        (COPOLYMERS, {"type": "random", "significance": "**", "note": "*see text*"}),
        (COPOLYMERS, {"note": ["annealed", "block", "cast on a heating block"]}),
        (COPOLYMERS, {"architecture": "block", "type": "diblock"}),
        (COPOLYMERS, {"spectrum": [[1], [2], [3]]}),
        (COPOLYMERS, {"units": f"{MMA}.{STYRENE}", "lot": ["P1-b-2", "lot-b-top", "B"]}),
        (HOMOPOLYMERS, {"comonomer": ["no", "none", "0%"]}),
        (HOMOPOLYMERS, {"series": "block"}),
    ],
)
def test_harmless_unused_column_is_accepted(frame, columns):
    polymers = Copolymers.from_frame(frame.assign(**columns))
    assert polymers.units == Copolymers.from_frame(frame).units


def test_find_unused_columns():
    frame = pd.DataFrame(columns=["Name", "SMILES A", "wt% A", "Tg (°C)", "Mn", "mn", "lab"])
    assert find_unused_columns(frame, ["tg_c", "Mn", None]) == ["Name", "mn", "lab"]
