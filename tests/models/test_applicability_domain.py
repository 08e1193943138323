import numpy as np
import pandas as pd
import pytest
from polymer_tables import (
    ACRYLONITRILE,
    MMA,
    P4HB,
    PHB,
    PHV,
    SILOXANE,
    STYRENE,
    make_acrylate,
    make_acrylic_table,
    make_table,
)

from copolylib import load_dataset
from copolylib.datasets import EXAMPLE_TABLE
from copolylib.models.applicability_domain import ApplicabilityDomain
from copolylib.models.monomer_similarity import count_atom_types, identify_monomer
from copolylib.polymers import Copolymers

L_LACTIDE, D_LACTIDE = "*O[C@@H](C)C(*)=O", "*O[C@H](C)C(*)=O"


def assess_table(training, queries, extra=()):
    domain = ApplicabilityDomain.from_training_rows(
        Copolymers.from_frame(training), training[list(extra)].to_numpy(float)
    )
    return domain.assess_rows(Copolymers.from_frame(queries), queries[list(extra)].to_numpy(float))


@pytest.mark.parametrize(
    ("polymer", "in_domain"),
    [
        (["*OC(CCCCCCC)CC(*)=O", PHB, 0.5], True),
        ([PHB, SILOXANE, 1], True),
        ([PHB, SILOXANE, 0.98], False),
        ([PHB, "*OC(CCCCCl)CC(*)=O", 0.9], False),
        ([STYRENE], False),
        (["*CC*"], False),
        (["*CC(*)C(=O)OCC"], False),
        ([PHB, PHV, 0.5, "block"], True),
        ([PHB, PHV, 0.5, "gradient"], False),
    ],
    ids=str,
)
def test_domain_of_polyesters(polymer, in_domain):
    assessment = assess_table(load_dataset("pha", "practice"), make_table(polymer))
    assert assessment["in_domain"].item() is in_domain


def test_novelty_names_what_training_lacks():
    ethyl, butyl = make_acrylate(2), make_acrylate(4)
    training = make_table([MMA, ethyl, 0.5], [MMA, butyl, 0.5], [PHB], [butyl], [ethyl])
    queries = make_table(
        [ethyl, MMA, 0.5],
        [MMA, ethyl, 0.4],
        [ethyl, butyl, 0.5],
        [make_acrylate(3), MMA, 0.5],
        ["*OC(C)CCC(*)=O"],
    )
    assert assess_table(training, queries)["novelty"].tolist() == [
        "none",
        "new composition",
        "new monomer combination",
        "new monomer",
        "new backbone",
    ]


def test_only_equal_polymer_has_no_novelty():
    chains = pd.DataFrame({"smiles_a": PHB, "smiles_b": PHV, "sequence": ["AABB", "ABAB"]})
    gradients = make_table(*[[PHB, PHV, 0.5, "gradient"]] * 2).assign(steepness=[None, 0.5])
    others = make_table([PHB, PHV, 0.5], [PHB, PHV, 0.5, "block"], [PHB, PHV, 0.3], [PHV, PHB, 0.3])
    polymers = pd.concat([chains, gradients, others])
    novelty = assess_table(polymers[::2], polymers)["novelty"]
    assert (novelty == "none").tolist() == [True, False] * 4


@pytest.mark.parametrize("olefin", ["*CC(*)C", "*CC(*)CC", "*CC(*)CC(C)C"])
def test_polyolefins_are_outside_acrylic_domain(olefin):
    queries = make_table([olefin], [make_acrylate(3)])
    assert assess_table(pd.read_csv(EXAMPLE_TABLE), queries)["in_domain"].tolist() == [False, True]


def test_new_tacticity_is_out_of_domain_until_training_has_it():
    isotactic = "*C[C@](C)(C(=O)OCC)C[C@](*)(C)C(=O)OCC"
    training, query = make_acrylic_table(), make_table([isotactic])
    assessment = assess_table(training, query)
    assert assessment[["in_domain", "novelty", "extrapolation"]].iloc[0].tolist() == [
        False,
        "new stereochemistry",
        1,
    ]
    assert assess_table(pd.concat([training, query]), query)["in_domain"].item()


def test_stereoisomer_beyond_its_training_fraction_is_out_of_domain():
    training = make_table(*([L_LACTIDE, D_LACTIDE, x] for x in np.linspace(0.9, 1, 6)))
    queries = make_table([L_LACTIDE, D_LACTIDE, 0.95], [L_LACTIDE, D_LACTIDE, 0.6])
    novelty = assess_table(training, queries)["novelty"]
    assert novelty.tolist() == ["new composition", "composition out of range"]


def test_triblock_is_out_of_domain_until_training_has_one():
    def make_triblocks(*end_fractions):
        table = make_table(*([STYRENE, MMA, x, "block"] for x in end_fractions))
        return table.assign(smiles_c=STYRENE, fraction_c=end_fractions)

    diblocks = make_table(*([STYRENE, MMA, x, "block"] for x in (0.2, 0.4, 0.6, 0.8)))
    assert assess_table(diblocks, make_triblocks(0.25))["novelty"].item() == "new architecture"
    both = pd.concat([diblocks, make_triblocks(0.1, 0.3)])
    assert assess_table(both, make_triblocks(0.25))["in_domain"].item()


def test_composition_and_extra_column_ranges():
    fractions = np.linspace(0.7, 1, 7)
    training = make_table(*([STYRENE, ACRYLONITRILE, x] for x in fractions)).assign(mw=range(7))
    queries = make_table(*([STYRENE, ACRYLONITRILE, x] for x in (0.8, 0.1, 0.8)))
    assessment = assess_table(training, queries.assign(mw=[3, 3, 8]), extra=["mw"])
    assert assessment["in_domain"].tolist() == [True, False, False]
    assert assessment["novelty"][2] == "extra column out of range"


def test_new_backbone_types_are_out_of_domain_for_any_side_chain():
    training = make_table(*([make_acrylate(length)] for length in range(1, 12, 2)))
    queries = make_table([make_acrylate(8)], [make_acrylate(8, "(C)")])
    assert assess_table(training, queries)["in_domain"].tolist() == [True, False]


def test_missing_required_element_is_out_of_domain():
    training = make_table(*([STYRENE, ACRYLONITRILE, x] for x in np.linspace(0.5, 0.95, 6)))
    queries = make_table([STYRENE, ACRYLONITRILE, 0.97], [STYRENE])
    assert assess_table(training, queries)["in_domain"].tolist() == [True, False]


def test_monomer_identity_ignores_cut_but_not_size():
    assert count_atom_types(PHB) == count_atom_types("*CC(=O)OC(*)C")
    assert identify_monomer(PHB) == identify_monomer("*CC(=O)OC(*)C") != identify_monomer(P4HB)
    assert identify_monomer("*c1ccc(*)s1") != identify_monomer("*c1ccc(-c2ccc(*)s2)s1")
