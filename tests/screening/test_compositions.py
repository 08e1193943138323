"""The screen, against an exhaustive search and chances from SciPy."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from polymer_tables import MMA, STYRENE, make_acrylate, make_table
from scipy import stats

from copolylib import Predictor, load_dataset, load_model, make_model, screen_compositions
from copolylib.errors import InputError
from copolylib.screening import rank_candidates, search_space, suggest_experiments

BA = make_acrylate(4)
NAMES = ["MMA", "BA", "styrene"]


@pytest.fixture(scope="module")
def vinyl():
    return load_dataset("tg-vinyl")


@pytest.fixture(scope="module")
def predictor(vinyl):
    return Predictor(make_model("ridge")).fit(vinyl, vinyl["tg_k"])


def parse_percentages(column):
    return [np.array(text.split(" / "), float) for text in column]


def test_chance_is_normal_probability_of_window(predictor):
    ranked = screen_compositions(predictor, 293, NAMES, tolerance=4)
    std = (ranked["tg_k_high"] - ranked["tg_k_low"]) / 2 / stats.norm.ppf(0.95)
    error = stats.norm(ranked["tg_k_pred"], std)
    np.testing.assert_allclose(ranked["chance"], error.cdf(297) - error.cdf(289), atol=1e-9)
    assert ranked["chance"].is_monotonic_decreasing
    np.testing.assert_allclose(predictor.predict(ranked), ranked["tg_k_pred"])


def test_chance_on_logarithmic_scale_is_lognormal(vinyl):
    predictor = Predictor(make_model("ridge"), "y").fit(vinyl, 10 ** (vinyl["tg_k"] / 40 - 7))
    best = screen_compositions(predictor, 2, NAMES, tolerance=3).iloc[0]
    error = stats.lognorm(np.log(best["y_high"] / best["y_pred"]) / 1.644854, scale=best["y_pred"])
    assert best["chance"] == pytest.approx(error.cdf(5), abs=1e-6)
    with pytest.raises(InputError, match="goal must be positive"):
        screen_compositions(predictor, -1, NAMES)


@pytest.mark.parametrize("basis", ["mol", "wt"])
def test_percentages_agree_with_molar_masses(predictor, basis):
    bounds = {"methyl methacrylate": (30, 30)}
    ranked = screen_compositions(predictor, 293, ["MMA", "BA"], bounds=bounds, basis=basis)
    expected = {"mol": ["30 / 70", "25.1 / 74.9"], "wt": ["35.4 / 64.6", "30 / 70"]}
    assert ranked[["mol%", "wt%"]].to_numpy().tolist() == [expected[basis]]


@pytest.mark.parametrize("goal", [250, 330, 500])
def test_coarse_search_nearly_matches_exhaustive_search(predictor, monkeypatch, goal):
    exhaustive = screen_compositions(predictor, goal, NAMES, per_set=1)
    assert exhaustive.attrs["candidate_count"] > 2000
    monkeypatch.setattr(search_space, "MAX_GRID_POINTS", 1)
    coarse = screen_compositions(predictor, goal, NAMES, per_set=1)
    assert coarse.attrs["candidate_count"] < 100
    chances = [rows.set_index("monomers")["chance"].sort_index() for rows in (coarse, exhaustive)]
    np.testing.assert_allclose(*chances, atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_search_space_has_exactly_the_compositions_within_bounds(seed):
    rng = np.random.default_rng(seed)
    bounds = {0: (rng.choice([0, 15, 32]), rng.integers(35, 80)), 2: (0, rng.integers(5, 60))}
    space = search_space.SearchSpace.from_bounds(4, [2, 3], bounds, min_percent=0, step_count=20)
    actual = [
        tuple((index, 5 * steps) for index, steps in zip(members, row[1:], strict=True) if steps)
        for row in space.sample_candidates()[0]
        for members in [space.members[row[0]]]
    ]
    expected = [
        tuple(zip(members, percentages, strict=True))
        for members in [*combinations(range(4), 2), *combinations(range(4), 3)]
        for percentages in product(range(5, 100, 5), repeat=len(members))
        if sum(percentages) == 100
    ]
    expected = [
        row
        for row in expected
        if all(low <= dict(row).get(index, 0) <= high for index, (low, high) in bounds.items())
    ]
    assert sorted(actual) == sorted(expected)


def test_narrow_bounds_survive_coarse_grid(predictor, monkeypatch):
    monkeypatch.setattr(search_space, "MAX_GRID_POINTS", 1)
    ranked = screen_compositions(predictor, 293, [*NAMES, "EA"], bounds={"styrene": (1, 2)})
    assert ranked["monomers"].nunique() == 6
    for names, values in zip(ranked["monomers"], parse_percentages(ranked["mol%"]), strict=True):
        assert values[names.split(" / ").index("styrene")] in (1, 2)
        assert values.sum() == 100


def test_measured_pair_outranks_unmeasured_monomers(predictor):
    monomers = ["MMA", "BA", "vinyl acetate", "vinyl chloride", "ethylene"]
    best = screen_compositions(predictor, 293, monomers, max_monomers=2).iloc[0]
    assert (best["monomers"], best["novelty"]) == ("MMA / BA", "new composition")


def test_order_and_spelling_of_monomers_change_no_chance(predictor):
    first = screen_compositions(predictor, 293, ["MMA", "BA"])
    second = screen_compositions(predictor, 293, ["C=CC(=O)OCCCC", MMA, "methyl methacrylate"])
    np.testing.assert_allclose(first["chance"], second["chance"], rtol=1e-5)
    assert set(second["monomers"]) == {"BA / MMA"}


def test_suggestions_are_more_varied_than_top_of_ranking(predictor):
    def compute_min_distance(rows):
        values = rows[["fraction_a", "fraction_b", "fraction_c"]].to_numpy()
        return min(np.abs(a - b).sum() / 2 for a, b in combinations(values, 2))

    settings = {"bounds": dict.fromkeys(NAMES, (5, 100)), "tolerance": 5}
    top = screen_compositions(predictor, 293, NAMES, per_set=3, **settings)
    batch = screen_compositions(predictor, 293, NAMES, suggest=3, **settings)
    assert compute_min_distance(batch) > 0.15
    assert batch["chance"].min() > 0.8 * top["chance"].max()


def test_suggestions_skip_measured_compositions(predictor, vinyl):
    measured = vinyl.query("name_a == 'BA' and name_b == 'MMA'").iloc[1]
    pool = make_table(*([BA, MMA, measured["fraction_a"] + shift] for shift in (0, 0.01, 0.05)))
    goal = predictor.predict(pool)[0]
    assert rank_candidates(predictor, pool, goal).index.tolist() == [0, 1, 2]
    assert suggest_experiments(predictor, pool, goal, 1).index.tolist() == [2]
    assert sorted(suggest_experiments(predictor, pool, goal, 9).index) == [0, 1, 2]


def test_extra_columns_take_given_or_typical_values():
    frame = make_table(*([STYRENE, BA, fraction] for fraction in np.linspace(0.05, 0.95, 12)))
    frame = frame.assign(mn=[10, 20, None] * 4, method=["FRP", "RAFT", "FRP", "FRP"] * 3)
    y = 100 * frame["fraction_a"] + 20 * frame["method"].eq("RAFT")
    predictor = Predictor(make_model("ridge", extra=["mn", "method"])).fit(frame, y)
    typical = screen_compositions(predictor, 50, tolerance=1).iloc[0]
    given = screen_compositions(predictor, 50, ["S", "BA"], extra={"method": "RAFT"}).iloc[0]
    assert (typical["mn"], typical["method"], typical["mol%"]) == (15, "frp", "50 / 50")
    assert given["mol%"] == "30 / 70"


def test_default_architecture_is_that_of_training_rows():
    pairs = combinations([MMA, BA, STYRENE, make_acrylate(1)], 2)
    frame = make_table(*([*pair, 0.5, "alternating"] for pair in pairs))
    ranked = screen_compositions(Predictor(make_model("ridge")).fit(frame, np.arange(6)), 2)
    assert len(ranked) == 6
    assert set(ranked["architecture"] + " " + ranked["mol%"]) == {"alternating 50 / 50"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monomers": ["MMA", MMA]}, "at least 2 different"),
        ({"monomers": "MMA"}, "must be a list"),
        ({"monomers": ["MMA", "MA"]}, "ambiguous"),
        ({"monomers": [make_acrylate(n) for n in range(1, 33)]}, "5,456 sets.*limit is 5,000"),
        ({"goal": np.nan}, "goal must be a number"),
        ({"tolerance": 0}, "tolerance must be"),
        ({"bounds": {"EA": (0, 10)}}, "isn't among"),
        ({"bounds": {"BA": (50, 10)}}, "upper bound of BA"),
        ({"bounds": {"BA": (60, 70), "MMA": (60, 70)}}, "No composition"),
        ({"step": 3}, "must divide 100"),
        ({"extra": {"mn": 1}}, "doesn't read the column mn"),
        ({"suggest": 501}, "from 1 to 500"),
    ],
)
def test_invalid_settings_are_refused(predictor, settings, message):
    with pytest.raises(InputError, match=message):
        screen_compositions(predictor, **{"goal": 293, "monomers": NAMES} | settings)


def test_bead_sequences_can_be_ranked_but_not_screened():
    frame = load_dataset("dispersant", "practice")
    predictor = Predictor(make_model("ridge")).fit(frame[:60], frame["free_energy"][:60])
    goal = frame["free_energy"].median()
    batch = suggest_experiments(predictor, frame[50:100], goal, 5)
    assert batch.index.min() >= 60
    pd.testing.assert_frame_equal(
        batch, rank_candidates(predictor, frame[50:100], goal).loc[batch.index]
    )
    with pytest.raises(InputError, match="sequences of beads"):
        screen_compositions(predictor, goal, NAMES)


def test_two_monomer_model_screens_only_pairs():
    predictor = load_model(Path(__file__).parents[1] / "fixtures/format-2/pha-dnn.model")
    assert screen_compositions(predictor, 280, ["3HB", "3HV", "4HB"]).attrs["set_count"] == 3
