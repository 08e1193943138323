import numpy as np
import pandas as pd
import pytest
from polymer_tables import ACRYLONITRILE, PHB, PHV, STYRENE, make_acrylic_table, make_table
from sklearn.cross_decomposition import PLSRegression
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from copolylib import Predictor, load_dataset, make_model
from copolylib.errors import InputError
from copolylib.models import folds, get_model_class
from copolylib.models.auto import estimator
from copolylib.models.features import WeightedFingerprint
from copolylib.polymers import CopolymerTable


@pytest.fixture(scope="module")
def polyesters():
    return load_dataset("pha", "practice")


def make_series(fractions):
    return make_table(*([STYRENE, ACRYLONITRILE, fraction] for fraction in fractions))


@pytest.mark.parametrize("model_name", ["auto", "ridge"])
def test_equal_polymers_get_equal_rows(polyesters, model_name):
    predictor = Predictor(make_model(model_name)).fit(polyesters, polyesters["tg_k"])
    homopolymers = [[PHB], ["*CC(=O)OC(*)C"], ["*OC(C)CC(=O)OC(C)CC(*)=O"], [PHB, PHV, 1]]
    for polymers in (homopolymers, [[PHB, PHV, 0.3], [PHV, PHB, 0.7, "random"]]):
        table = predictor.predict_table(make_table(*polymers))
        pd.testing.assert_frame_equal(table, table.iloc[[0] * len(table)].set_axis(table.index))


def test_nearest_training_polymer_is_named_or_written_as_smiles():
    frame = make_series([0.2, 0.4, 0.6, 0.8, 1])
    queries = make_table([ACRYLONITRILE, STYRENE, 0.45], ["*CC(*)c1ccc(C)cc1"]).set_axis([7, 3])
    named = frame.assign(**{"Name A": "S", "name_b": "AN"})
    table = Predictor(make_model("ridge"), "y").fit(named, np.arange(5)).predict_table(queries)
    assert list(table) == ["y_pred", "y_low", "y_high", "in_domain", "novelty", "nearest_training"]
    assert table["nearest_training"].to_dict() == {7: "S 60 mol% / AN 40 mol%", 3: "S"}
    table = Predictor(make_model("ridge")).fit(frame, np.arange(5)).predict_table(queries)
    assert table["nearest_training"][3] == "S"
    unnamed = "*CC(*)c1ccc(I)cc1"
    for names, expected in [(None, unnamed), ({"IS": unnamed}, "IS")]:
        predictor = Predictor(make_model("ridge"), monomer_names=names)
        predictor.fit(frame.assign(smiles_a=unnamed), np.arange(5))
        assert predictor.predict_table(queries)["nearest_training"][3] == expected


def test_fit_and_predict_table_each_parse_once(polyesters, monkeypatch):
    calls, original = [], CopolymerTable.from_parsed_rows
    monkeypatch.setattr(
        CopolymerTable, "from_parsed_rows", lambda *args: calls.append(1) or original(*args)
    )
    predictor = Predictor(make_model("ridge")).fit(polyesters, polyesters["tg_k"])
    assert len(calls) == 1
    predictor.predict_table(polyesters)
    assert len(calls) == 2


def test_repeats_share_fold_under_any_spelling():
    fractions = np.linspace(0.1, 0.9, 9)
    swapped = make_table(*([ACRYLONITRILE, STYRENE, 1 - fraction] for fraction in fractions))
    frame = pd.concat([make_series(fractions), swapped])
    held_out = Predictor(make_model("mean")).fit(frame, np.arange(18.0)).held_out_
    assert held_out["fold"].nunique() == 5
    assert held_out["fold"][:9].tolist() == held_out["fold"][9:].tolist()


def test_held_out_group_removes_its_polymers_from_other_groups():
    frame = make_series([0.1, 0.2, 0.3, 0.3, 0.4, 0.5])
    predictor = Predictor(make_model("mean")).fit(frame, [1, 2, 90, 70, 4, 6], list("aaabbb"))
    assert predictor.held_out_["predicted"].tolist() == [5, 5, 5, 1.5, 1.5, 1.5]


def test_extra_column_distinguishes_samples_of_one_polymer():
    frame = pd.DataFrame({"smiles_a": STYRENE, "mn": [1, 2, 3, 4, 5, 5]})
    predictor = Predictor(make_model("ridge", extra=("mn",))).fit(frame, 2 * frame["mn"])
    assert predictor.distinct_ == 5
    assert predictor.predict(frame) == pytest.approx(2 * frame["mn"], abs=0.1)


def test_folds_use_method_chosen_for_whole_table(polyesters, monkeypatch):
    frame, methods, original_fit = polyesters[::3], [], estimator.Auto.fit

    def record_method(model, *data):
        methods.append(original_fit(model, *data).method_name_)
        return model

    monkeypatch.setattr(estimator.Auto, "fit", record_method)
    monkeypatch.setattr(estimator, "MAX_GAUSSIAN_PROCESS_ROWS", len(frame) - 1)
    Predictor(make_model("auto"), folds=3).fit(frame, frame["tg_k"])
    assert methods == ["networks"] * 4


def test_large_table_is_tested_on_fewer_folds(polyesters, monkeypatch):
    monkeypatch.setattr(folds, "SUFFICIENT_TEST_ROWS", 40)
    held_out = Predictor(make_model("mean")).fit(polyesters, polyesters["tg_k"]).held_out_
    assert held_out["fold"].nunique() == 2


@pytest.mark.parametrize("model_name", ["auto", "pls"])
def test_subclass_is_treated_like_its_parent(model_name):
    class Subclass(get_model_class(model_name)):
        pass

    frame, target = make_acrylic_table(4), "y"
    if model_name == "pls":
        frame, target = load_dataset("cellulose-acetate", "practice").iloc[::5, 1::4], "ds"
    tables = [
        Predictor(model, folds=2).fit(frame, frame[target]).predict_table(frame)
        for model in (Subclass(), make_model(model_name))
    ]
    pd.testing.assert_frame_equal(*tables)


def test_pipeline_over_copolymers_has_domain_of_its_extra_column(polyesters):
    pipeline = make_pipeline(WeightedFingerprint(extra=("pdi",)), Ridge())
    predictor = Predictor(pipeline, "y").fit(polyesters, polyesters["tg_k"])
    table = predictor.predict_table(polyesters[:2].assign(pdi=[polyesters["pdi"][0], 50]))
    assert table["novelty"].tolist() == ["none", "extra column out of range"]
    expected = pipeline.fit(polyesters, polyesters["tg_k"]).predict(polyesters)
    np.testing.assert_allclose(predictor.predict(polyesters), expected)


def test_pipeline_over_spectra_flags_foreign_band():
    frame = load_dataset("cellulose-acetate", "practice").iloc[::3, 1::4]
    spectra = frame.drop(columns="ds")
    pipeline = make_pipeline(FunctionTransformer(np.asarray), PLSRegression(3))
    predictor = Predictor(pipeline).fit(spectra, frame["ds"])
    band = np.exp(-(((spectra.columns.astype(float) - 1550) / 30) ** 2)).to_numpy()
    table = predictor.predict_table(
        spectra.iloc[[5, 5]] + np.outer([0, spectra.max(axis=None)], band)
    )
    assert predictor.reads_spectra
    assert table["in_domain"].tolist() == [True, False]
    assert table["nearest_training"].iloc[0] == f"row {spectra.index[5]}"
    typical, foreign = table["ds_high"] - table["ds_low"]
    assert foreign > 2 * typical


def test_plain_object_with_fit_and_predict_is_wrapped():
    class Median:
        def fit(self, X, y):
            assert isinstance(X, pd.DataFrame)
            self.median = np.median(y)

        def predict(self, X):
            return np.full((len(X), 1), self.median)

    frame = make_series(np.linspace(0.1, 0.9, 5))
    table = Predictor(Median(), "y").fit(frame, [1, 2, 3, 4, 9]).predict_table(frame)
    assert table["y_pred"].tolist() == [3] * 5


def test_failed_refit_leaves_predictor_unfitted(polyesters):
    predictor = Predictor(make_model("mean")).fit(polyesters, polyesters["tg_k"])
    with pytest.raises(InputError, match="one group"):
        predictor.fit(polyesters, polyesters["tg_k"], np.zeros(len(polyesters)))
    with pytest.raises(NotFittedError):
        predictor.predict(polyesters)


def test_rows_that_model_drops_on_refit_are_reported(polyesters):
    class DropsFirstRow(get_model_class("mean")):
        def fit(self, X, y):
            self.suspect_rows_ = np.array([0])
            return super().fit(X, y)

    predictor = Predictor(DropsFirstRow()).fit(polyesters, polyesters["tg_k"])
    assert predictor.suspect_rows_.index.tolist() == polyesters.index[:2].tolist()
    assert predictor.held_out_["row"].min() == 2


def test_scans_with_one_sample_id_share_fold():
    frame = load_dataset("cellulose-acetate", "practice").iloc[:, 1::4]
    samples = pd.factorize(frame["ds"])[0]
    y = frame["ds"] + np.arange(len(frame)) * 1e-6
    held_out = Predictor(make_model("pls")).fit(frame.assign(**{"Sample ID": samples}), y).held_out_
    assert (held_out.groupby(samples)["fold"].nunique() == 1).all()


@pytest.mark.parametrize(
    ("row_count", "y", "groups", "message"),
    [
        (3, [1, 2, 3], None, "at least 4 different polymers; got 3"),
        (4, [1, 1, 1, 1], None, "in every row"),
        (4, [1, 2, 3, np.nan], None, "finite number"),
        (4, [1, 2, 3, 4], list("aaaa"), "one group"),
        (4, [1, 2, 3, 4], list("ab"), "one label for each"),
    ],
)
def test_fit_rejects_untestable_data(polyesters, row_count, y, groups, message):
    with pytest.raises(InputError, match=message):
        Predictor(make_model("mean")).fit(polyesters[:row_count], y, groups)


@pytest.mark.parametrize("model_name", ["ridge", "pls"])
def test_fit_rejects_plain_array(model_name):
    with pytest.raises(InputError, match="X must be a pandas DataFrame"):
        Predictor(make_model(model_name)).fit(np.eye(20), np.arange(20))


@pytest.mark.parametrize(
    "settings", [{"folds": 1}, {"seed": -1}, {"log_scale": "no"}, {"model": "auto"}], ids=str
)
def test_fit_validates_settings(polyesters, settings):
    predictor = Predictor(make_model("mean")).set_params(**settings)
    with pytest.raises(InputError, match=f"^{next(iter(settings))} must be"):
        predictor.fit(polyesters, polyesters["tg_k"])
