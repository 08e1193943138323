import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from copolylib.errors import InputError
from copolylib.polymers.chains import build_chains, compute_truncated_counts, compute_unit_counts
from copolylib.polymers.copolymers import Copolymers

UNITS = ["*CC(*)c1ccccc1", "*CC(*)C#N", "*CC(*)Cl", "*CC(*)C", "*CC(*)F"]
ARCHITECTURES = ["random", "alternating", "block", "gradient"]


def make_row(fractions, architecture="random", **others):
    slots = list(zip("abcde", UNITS, fractions, strict=False))
    return (
        {f"smiles_{slot}": unit for slot, unit, _ in slots}
        | {f"fraction_{slot}": fraction for slot, _, fraction in slots}
        | {"architecture": architecture, **others}
    )


def build_test_chains(rows, length=100, draw=0, **options):
    polymers = Copolymers.from_frame(pd.DataFrame(rows), canonical=False)
    return build_chains(polymers, length, draw, **options)


def compute_junction_fraction(chains):
    return (chains[:, 1:] != chains[:, :-1]).mean(axis=1)


def format_chain(chain):
    return "".join("ABCDE"[monomer] for monomer in chain)


compositions = st.lists(st.integers(1, 50), min_size=2, max_size=5).map(
    lambda parts: np.array(parts) / sum(parts)
)


def test_unit_counts_use_largest_remainder():
    assert compute_unit_counts(np.array([[0.29, 0.71]]), 100).tolist() == [[29, 71]]
    assert compute_unit_counts(np.full((1, 3), 1 / 3), 100).tolist() == [[34, 33, 33]]


def test_truncation_gives_remainder_to_last_present_monomer():
    fractions = np.array([[0.29, 0.71, 0], [0.979, 0.021, 0], [0.005, 0, 0.995]])
    expected = [[29, 71, 0], [97, 3, 0], [0, 0, 100]]
    assert compute_truncated_counts(fractions, 100).tolist() == expected


@pytest.mark.parametrize("architecture", ["random", "gradient"])
def test_coupled_chains_differ_only_in_added_units(architecture):
    rows = [make_row([fraction, 1 - fraction], architecture) for fraction in (0.45, 0.4)]
    coupled, independent = (build_test_chains(rows, coupled=value) for value in (True, False))
    assert (coupled[0] != coupled[1]).sum() == 5
    assert (independent[0] != independent[1]).sum() > 15
    assert (build_test_chains(rows[1:], coupled=True) == coupled[1]).all()
    assert (build_test_chains(rows, draw=1, coupled=True) != coupled).any()


@given(compositions, st.sampled_from(ARCHITECTURES), st.integers(1, 300), st.booleans())
def test_counts_are_exact(fractions, architecture, length, coupled):
    (chain,) = build_test_chains([make_row(fractions, architecture)], length, coupled=coupled)
    assert len(chain) == length
    assert np.abs(np.bincount(chain, minlength=len(fractions)) - fractions * length).max() < 1


@given(compositions, compositions, st.sampled_from(ARCHITECTURES))
def test_chain_is_independent_of_other_rows(fractions, other, architecture):
    alone = build_test_chains([make_row(fractions, architecture)])[0]
    assert (
        build_test_chains(
            [make_row(other), make_row(other, "gradient"), make_row(fractions, architecture)]
        )[2]
        == alone
    ).all()


def test_regular_patterns():
    rows = [
        make_row([0.5, 0.5], "alternating"),
        make_row([1 / 3] * 3, "alternating"),
        make_row([2 / 3, 1 / 3], "block"),
    ]
    assert list(map(format_chain, build_test_chains(rows, 6))) == ["ABABAB", "ABCABC", "AAAABB"]


def test_random_chains_have_expected_junction_fraction():
    drawn = np.vstack([build_test_chains([make_row([0.3, 0.7])], draw=draw) for draw in range(200)])
    assert len(np.unique(drawn, axis=0)) == 200
    assert compute_junction_fraction(drawn).mean() == pytest.approx(
        2 * 30 * 70 / (100 * 99), abs=0.01
    )


def test_default_gradient_is_linear():
    (chain,) = build_test_chains([make_row([0.5, 0.5], "gradient")], 10_000)
    assert chain.reshape(5, -1).mean(axis=1) == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9], abs=0.04)


def test_steepness_runs_from_random_to_block():
    chains = build_test_chains(
        [make_row([0.5, 0.5], "gradient", steepness=s) for s in (0, 1, 4, 1e6)], 2000
    )
    assert compute_junction_fraction(chains) == pytest.approx([1 / 2, 1 / 3, 1 / 12, 0], abs=0.03)


def test_explicit_sequence_is_repeated_but_not_truncated():
    rows = [{"smiles_a": UNITS[0], "smiles_b": UNITS[1], "sequence": "AABAB"}]
    assert format_chain(build_test_chains(rows, 10)[0]) == "AABABAABAB"
    with pytest.raises(InputError, match="chain_length to 5"):
        build_test_chains(rows, 4)


def test_chain_length_limit_is_enforced():
    with pytest.raises(InputError, match="10,000"):
        build_test_chains([make_row([0.5, 0.5])], 10**9)
