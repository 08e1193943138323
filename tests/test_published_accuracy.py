"""With their default settings, the models come near the published errors, or below them."""

import pytest
from sklearn.metrics import r2_score

from copolylib import make_model
from copolylib.evaluation import fit_and_predict, make_random_splits, score_groups
from copolylib.models import NETWORKS
from copolylib.study.chain_classes import classify_chains, describe_chains, make_gradient_splits


def compute_mean_score(name, frame, target, split_count, metric):
    splits = make_random_splits(frame, split_count, 0.2, seed=1)
    predictions = fit_and_predict({name: make_model(name)}, frame, target, splits)
    return score_groups(predictions, "split")[metric].mean()


@pytest.mark.parametrize("name", NETWORKS)
def test_r2_on_mri(name, published):
    # The mean of five test sets of 55 rows moves by a few hundredths with the chains and weights.
    assert compute_mean_score(name, published("mri"), "snr", 5, "r2") >= (
        0.6 if name == "ffnn" else 0.67
    )


@pytest.mark.parametrize("name", NETWORKS)
def test_rmse_on_pha(name, published):
    assert compute_mean_score(name, published("pha"), "tg_k", 5, "rmse") <= 6.5


@pytest.mark.parametrize("target", ["ea_ev", "ip_ev"])
@pytest.mark.parametrize("name", NETWORKS)
def test_rmse_on_alternating_ip_ea(name, target, published):
    alternating = published("ip-ea").query("architecture == 'alternating'")
    assert compute_mean_score(name, alternating, target, 1, "rmse") <= 0.19


def test_auto_exceeds_published_svr_on_adhesion(published):
    frame = published("adhesion").query("surface == 2").sample(3000, random_state=1)
    training, test = frame[:1000], frame[1000:]
    model = make_model("auto").fit(training, training["free_energy"])
    assert model.score(test, test["free_energy"]) > 0.965


def test_auto_generalizes_to_gradients_of_repeat_units(published):
    frame = published("adhesion").query("surface == 2")
    classes = classify_chains(describe_chains(frame["sequence"]))
    [(train, test)] = make_gradient_splits(classes, row_count=1000, block_count=52, seeds=[1])
    frame = frame.assign(smiles_a="*CC(*)c1ccccc1", smiles_b="*CC(*)C#N")
    y = frame["free_energy"].to_numpy()
    predicted = make_model("auto").fit(frame.iloc[train], y[train]).predict(frame.iloc[test])
    assert r2_score(y[test], predicted) > 0.85


def test_auto_reads_sequences_of_unequal_lengths(published):
    frame = published("dispersant").sample(1000, random_state=1)
    training, test = frame[:300], frame[300:]
    model = make_model("auto").fit(training, training["free_energy"])
    # Composition and length alone explain 74% of the variance.
    assert model.score(test, test["free_energy"]) > 0.85
