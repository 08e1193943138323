from functools import cache
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models.auto.synthetic_polymers import (
    CHLORIDE,
    NITRILE,
    STYRENE,
    add_noise,
    fit_model,
    join_rows,
    make_row,
)
from sklearn.metrics import r2_score

from copolylib import Predictor, load_model, make_model, save_model
from copolylib.errors import InputError
from copolylib.models.auto import chain_encoder

NOISE_STD = 0.3
UNITS = {"smiles_a": STYRENE, "smiles_b": NITRILE}


def make_chains(row_count, seed, letters="AB", min_length=16, max_length=16):
    """Return chains whose target depends on composition, dyads, a gapped triad and the ends."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(min_length, max_length + 1, row_count)
    sequences = ["".join(rng.choice(list(letters), length)) for length in lengths]
    return pd.DataFrame({"sequence": sequences}), np.array(list(map(compute_target, sequences)))


def compute_target(sequence):
    is_a = np.array(list(sequence)) == "A"
    junction_count = np.sum(is_a[1:] != is_a[:-1])
    triad_count = np.sum(is_a[:-3] & is_a[3:] & is_a[1:-2]) + np.sum(
        is_a[:-3] & is_a[3:] & is_a[2:-1]
    )
    return 0.5 * is_a.sum() + junction_count - 0.5 * triad_count + 2.0 * is_a[[0, -1]].sum()


@cache
def fit_sequence_model(has_beads=True):
    frame, y = make_chains(150, seed=0)
    frame = frame if has_beads else frame.assign(**UNITS)
    return make_model("auto").fit(frame, add_noise(y, NOISE_STD, seed=1))


def predict_sequences(model, sequences, **columns):
    return model.predict(pd.DataFrame({"sequence": sequences, **columns}), return_std=True)


@pytest.mark.parametrize("has_beads", [True, False])
def test_fit_learns_motifs_and_ends_with_calibrated_std(has_beads):
    model, (frame, y) = fit_sequence_model(has_beads), make_chains(300, seed=2)
    mean, std = model.predict(frame if has_beads else frame.assign(**UNITS), return_std=True)
    assert model.method_name_ == "sequences" and model.suspect_rows_.size == 0
    assert r2_score(y, mean) > 0.98
    z_scores = (add_noise(y, NOISE_STD, seed=3) - mean) / std
    assert 0.7 < np.sqrt(np.mean(z_scores**2)) < 1.3


def test_fit_learns_extensive_target_from_unequal_lengths_and_three_beads():
    frame, y = make_chains(400, seed=4, letters="ABC", min_length=5, max_length=40)
    model = make_model("auto").fit(frame[:300], y[:300])
    assert r2_score(y[300:], model.predict(frame[300:])) > 0.98


def test_fit_learns_sequence_effect_that_depends_on_extra_column():
    frame, y = make_chains(300, seed=5)
    frame["surface"] = np.resize(["gold", "glass"], len(frame))
    y = np.where(frame["surface"] == "gold", 1, -1) * (y - y.mean())
    model = make_model("auto", extra=["surface"]).fit(frame[:200], y[:200])
    assert r2_score(y[200:], model.predict(frame[200:])) > 0.8


def test_fit_learns_pattern_of_hidden_classes_among_many_beads():
    frame, _ = make_chains(400, seed=6, letters=ascii_uppercase[:12])
    classes = frame["sequence"].str.replace("[A-F]", "A", regex=True)
    y = classes.str.count("A") + classes.str.count("(?=AAA)")
    model = make_model("auto").fit(frame[:300], y[:300])
    assert r2_score(y[300:], model.predict(frame[300:])) > 0.93


@settings(max_examples=10)
@given(st.text("AB", min_size=1, max_size=40))
def test_features_are_invariant_to_direction(sequence):
    model = fit_sequence_model()
    chains, _ = model._compute_features(*model._parse_table(pd.DataFrame({"sequence": [sequence]})))
    expected = model.ensemble_.predict(chains)
    chains.polymers.sequence[0] = chains.polymers.sequence[0][::-1]
    np.testing.assert_allclose(model.ensemble_.predict(chains), expected, atol=1e-8)


def test_predict_is_independent_of_other_rows(monkeypatch):
    monkeypatch.setattr(chain_encoder, "CHUNK_SIZE", 200)
    model, sequences = fit_sequence_model(), ["A", "BB", "ABC" * 6, "AB" * 8, "AAB" * 9, "BA" * 99]
    actual = predict_sequences(model, sequences)
    expected = [np.ravel(predict_sequences(model, [sequence])) for sequence in sequences]
    np.testing.assert_allclose(np.transpose(actual), expected, rtol=1e-7)


@pytest.mark.parametrize("sequence", ["AABC" * 4, "AABB" * 10, "AABB"])
def test_std_grows_for_unseen_bead_or_length(sequence):
    _, (seen_std, unseen_std) = predict_sequences(fit_sequence_model(), ["AABB" * 4, sequence])
    assert unseen_std > 4 * seen_std


def test_short_sequence_of_repeat_units_is_repeated():
    model = fit_sequence_model(has_beads=False)
    (motif, chain), _ = predict_sequences(model, ["AB", "AB" * 8], **UNITS)
    assert motif == pytest.approx(chain)


def test_predict_reads_named_architectures_as_chains():
    model, components = fit_sequence_model(has_beads=False), [(STYRENE, 0.5), (NITRILE, 0.5)]
    rows = [make_row(*components, architecture=name) for name in ("block", "alternating")]
    mean, std = model.predict(join_rows([*rows, make_row((STYRENE, 1))]), return_std=True)
    sequences = ["A" * 8 + "B" * 8, "AB" * 8, "A" * 16]
    expected_mean, sequence_std = predict_sequences(model, sequences, **UNITS)
    np.testing.assert_allclose(mean, expected_mean)
    assert (std[:2] > sequence_std[:2]).all()


def test_unseen_monomer_is_predicted_like_its_analog():
    model, (frame, y) = fit_sequence_model(has_beads=False), make_chains(50, seed=7)
    analog, other = (
        model.predict(frame.assign(smiles_a=unit, smiles_b=NITRILE))
        for unit in ("*CC(*)c1ccc(C)cc1", CHLORIDE)
    )
    assert r2_score(y, analog) > max(r2_score(y, other), 0)


def test_fit_distinguishes_stereosequences():
    frame, y = make_chains(150, seed=8)
    frame = frame.assign(smiles_a="*O[C@@H](C)C(*)=O", smiles_b="*O[C@H](C)C(*)=O")
    model = make_model("auto").fit(frame[:120], y[:120])
    assert r2_score(y[120:], model.predict(frame[120:])) > 0.95


def test_fit_excludes_gross_outlier():
    frame, y = make_chains(100, seed=9)
    y = add_noise(y, NOISE_STD, seed=10)
    y[17] += 273.15
    assert make_model("auto").fit(frame, y).suspect_rows_.tolist() == [17]


def test_leave_one_out_matches_held_out_predictions():
    model, (frame, y) = fit_sequence_model(), make_chains(150, seed=0)
    y = add_noise(y, NOISE_STD, seed=1)
    chains, _ = model._compute_features(*model._parse_table(frame))
    mean, std = model.ensemble_.predict_training_rows(
        chains, model._standardize_target(y), np.arange(150), excluded=np.array([3])
    )
    splits = [(np.delete(np.arange(150), [3, row]), np.array([row])) for row in (3, 40)]
    # The targets of the rows that don't train must have no effect.
    y[3] += 100
    expected = np.squeeze(model.predict_held_out(frame, y, splits))
    actual = np.c_[model._restore_target(mean), std * model.target_scale_][[3, 40]]
    np.testing.assert_allclose(actual, expected, rtol=1e-6)


@pytest.mark.parametrize("sequences", [["AB"], ["AAAA", "AA"], ["AB", "BA"] * 5])
def test_fit_accepts_constant_table(sequences):
    model = make_model("auto").fit(pd.DataFrame({"sequence": sequences}), [7.0] * len(sequences))
    mean, std = predict_sequences(model, ["ABBAC"])
    assert mean == pytest.approx([7]) and std > 0


def test_fit_selects_processes_for_few_patterns():
    frame, y = make_chains(20, seed=11)
    assert make_model("auto").fit(frame.assign(**UNITS), y).method_name_ == "processes"


def test_unit_kind_must_match_model():
    beads, y = make_chains(20, seed=11)
    with pytest.raises(InputError, match="method='networks' requires repeat units"):
        make_model("auto", method="networks").fit(beads, y)
    with pytest.raises(InputError, match=r"fitted to beads .* the table has repeat units"):
        fit_sequence_model().predict(beads.assign(**UNITS))
    with pytest.raises(InputError, match=r"fitted to repeat units .* the table has beads"):
        fit_model("networks").predict(beads.assign(mw=100))


@pytest.mark.parametrize("columns", [{}, UNITS], ids=["beads", "repeat units"])
def test_saved_predictor_has_calibrated_intervals(columns, tmp_path):
    frame, y = make_chains(400, seed=12)
    frame, y = frame.assign(**columns), add_noise(y, NOISE_STD, seed=13)
    predictor = Predictor(make_model("auto"), folds=3).fit(frame[:120], y[:120])
    save_model(predictor, tmp_path / "auto.model")
    table = load_model(tmp_path / "auto.model").predict_table(frame[120:])
    pd.testing.assert_frame_equal(table, predictor.predict_table(frame[120:]))
    _, low, high = table.iloc[:, :3].to_numpy().T
    assert 0.82 < np.mean((low < y[120:]) & (y[120:] < high)) < 0.99
    assert table["in_domain"].mean() > 0.9
