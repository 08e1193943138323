"""A user's build function: training, explaining, saving and describing it."""

import json
import zipfile

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict

from copolylib import Predictor, load_dataset, load_model, make_model, save_model
from copolylib.errors import InputError
from copolylib.models import deserialize_model, serialize_model
from copolylib.models.neural import build_ffnn, prediction

# isort: split
import keras
from keras import layers


@pytest.fixture(scope="module")
def pha():
    return load_dataset("pha", "practice")


def make_user_model(build, **settings):
    defaults = {"epochs": 2, "chain_length": 12, "max_features": 32}
    return make_model("keras", build=build, **(defaults | settings))


def fit_user_model(build, frame, **settings):
    return make_user_model(build, **settings).fit(frame, frame["tg_k"])


def apply_to_vector(make_layer):
    return lambda inputs: layers.Dense(1)(make_layer()(layers.Dense(4)(inputs["vector"])))


def build_tcn(inputs):
    hidden = layers.Conv1D(16, 1)(inputs["image"])
    for dilation in (1, 2, 4):
        block = layers.Conv1D(16, 3, padding="causal", dilation_rate=dilation)(hidden)
        block = layers.Activation("relu")(layers.BatchNormalization(momentum=0.9)(block))
        hidden = hidden + layers.SpatialDropout1D(0.1)(block)
    return layers.Dense(1)(layers.GlobalAveragePooling1D()(hidden))


@pytest.mark.filterwarnings("ignore::DeprecationWarning:gast")
def test_tcn_is_cross_validated_explained_saved_and_reloaded(pha, tmp_path):
    import shap

    model, target = make_user_model(build_tcn, epochs=30), pha["tg_k"]
    predicted = cross_val_predict(model, pha, target, cv=KFold(3, shuffle=True, random_state=0))
    assert np.sqrt(np.mean((predicted - target) ** 2)) < 0.7 * target.std()

    network, arrays = model.fit(pha, target).to_keras(pha)
    images = arrays["image"]
    explainer = shap.GradientExplainer(keras.Model(network.inputs, network.output), images[:1])
    attributions = explainer.shap_values(images[-3:], nsamples=150, rseed=0)
    expected = model.predict(pha[-3:]) - model.predict(pha[:1])
    totals = attributions.sum(axis=(1, 2, 3)) * model.target_scaling_[1]
    np.testing.assert_allclose(totals, expected, atol=0.15 * np.abs(expected).max())

    save_model(model, tmp_path / "tcn.model")
    loaded = load_model(tmp_path / "tcn.model")
    np.testing.assert_array_equal(loaded.predict(pha), model.predict(pha))
    np.testing.assert_array_equal(loaded.history_, model.history_)
    with pytest.raises(InputError, match=r"set_params\(build="):
        clone(loaded).fit(pha, target)
    refitted = clone(loaded).set_params(build=build_tcn).fit(pha, target)
    np.testing.assert_array_equal(refitted.predict(pha), model.predict(pha))


def test_predictor_with_ops_and_nested_models_is_saved(pha, tmp_path):
    def build(inputs):
        shared = keras.Sequential([layers.Dense(3, "tanh", kernel_regularizer="l2")])
        ends = shared(inputs["image"][:, 0]) * np.float32([1, 2, 3]) - shared(
            inputs["image"][:, -1]
        )
        return layers.Dense(1)(keras.ops.concatenate([ends, inputs["extra"]], axis=1))

    predictor = Predictor(make_user_model(build, extra=("pdi",)), folds=2).fit(pha, pha["tg_k"])
    save_model(predictor, tmp_path / "user.model")
    loaded = load_model(tmp_path / "user.model")
    np.testing.assert_array_equal(loaded.predict(pha), predictor.predict(pha))
    assert predictor.model.build is build


def test_loading_traces_nothing(pha):
    content = serialize_model(fit_user_model(build_ffnn, pha))
    prediction.trace_prediction.cache_clear()
    loaded = deserialize_model(content)
    assert prediction.trace_prediction.cache_info().misses == 0
    assert "_network" not in vars(loaded)


class Dense(layers.Dense):
    """A custom layer with a built-in's name."""


def relu(values):
    return 2 * values


def make_adapted_normalization():
    layer = layers.Normalization()
    layer.adapt(np.arange(8.0).reshape(2, 4))
    return layer


CUSTOM_LAYERS = {
    "Lambda": lambda: layers.Lambda(lambda values: values + 1),
    "Dense": lambda: Dense(3),
    "relu": lambda: layers.Activation(relu),
    "Normalization": make_adapted_normalization,
}


@pytest.mark.parametrize("name", CUSTOM_LAYERS)
def test_custom_code_trains_but_is_not_saved_or_described(name, pha, tmp_path):
    model = fit_user_model(apply_to_vector(CUSTOM_LAYERS[name]), pha)
    with pytest.raises(InputError, match=f"can't be saved.*{name}"):
        save_model(model, tmp_path / "custom.model")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(InputError, match=name):
        model.describe_architecture(pha)


@pytest.mark.parametrize(
    ("module", "class_name"),
    [
        ("keras.layers", "Lambda"),
        ("keras.layers", "TFSMLayer"),
        ("keras.utils", "get_file"),
        ("keras.src.ops.numpy", "backend"),
        ("collections", "OrderedDict"),
        (None, "__lambda__"),
    ],
)
def test_file_that_names_other_code_is_refused(module, class_name, pha, tmp_path):
    save_model(fit_user_model(build_ffnn, pha), tmp_path / "valid.model")
    with (
        zipfile.ZipFile(tmp_path / "valid.model") as source,
        zipfile.ZipFile(tmp_path / "edited.model", "w") as edited,
    ):
        manifest = json.loads(source.read("model.json"))
        settings = manifest["model"]["state"]["architecture_"]["settings"]
        config = json.loads(settings["text"])
        config["config"]["layers"][1] |= {"module": module, "class_name": class_name}
        settings["text"] = json.dumps(config)
        for name in source.namelist():
            edited.writestr(
                name, json.dumps(manifest) if name == "model.json" else source.read(name)
            )
    with pytest.raises(InputError, match=f"can't be loaded.*{class_name}"):
        load_model(tmp_path / "edited.model")


@pytest.mark.parametrize("uses_lambda", [True, False])
def test_redefined_function_gets_its_own_trace(uses_lambda, pha):
    def build(inputs):
        output = layers.Dense(1, kernel_initializer="zeros")(inputs["vector"])
        value = offset
        return layers.Lambda(lambda x: x + value)(output) if uses_lambda else output + value

    models = []
    for offset in (1.0, 2.0):  # noqa: B007 (`build` reads it)
        models.append(fit_user_model(build, pha, learning_rate=1e-12, rescale=False, anneal=False))
    np.testing.assert_allclose([model.predict(pha[:1])[0] for model in models], [1, 2], atol=1e-6)


def test_description_ignores_names_but_not_layers_or_weights(pha):
    def describe_network(frame=pha, seed=1, name=None, kernel=None, **settings):
        def build(inputs):
            layer = layers.Dense(2, name=name, **settings)
            hidden = layer(inputs["vector"])
            if kernel is not None:
                layer.kernel.assign(np.full(layer.kernel.shape, kernel))
            return layers.Dense(1)(hidden)

        return make_user_model(build, seed=seed).describe_architecture(frame)

    assert describe_network() == describe_network(name="dense_77", seed=2)
    variants = [{}, {"activation": "relu"}, {"trainable": False}, {"kernel": 1}, {"kernel": 2}]
    variants += [{"kernel_constraint": "non_neg"}, {"activity_regularizer": "l1"}]
    assert len({describe_network(**variant) for variant in variants}) == len(variants)


def test_layer_from_outside_build_is_never_modified(pha):
    # The name is that of the first Dense within `build`.
    encoder = layers.Dense(4, name="dense")
    encoder.build((None, 32))
    initial_kernel = encoder.kernel.numpy()
    model = fit_user_model(lambda inputs: layers.Dense(1)(encoder(inputs["vector"])), pha)
    assert not np.array_equal(model.weights_[0][0], initial_kernel)
    model.to_keras(pha)
    np.testing.assert_array_equal(encoder.kernel.numpy(), initial_kernel)


def test_build_function_can_fine_tune_another_model(pha):
    pretrained = fit_user_model(build_ffnn, pha)

    def build(inputs):
        network, _ = pretrained.to_keras(pha)
        return network({"vector": inputs["vector"]})

    fine_tuned = fit_user_model(build, pha, learning_rate=1e-9)
    np.testing.assert_allclose(fine_tuned.predict(pha), pretrained.predict(pha), atol=1e-3)
    reloaded = deserialize_model(serialize_model(fine_tuned))
    np.testing.assert_array_equal(reloaded.predict(pha), fine_tuned.predict(pha))


def test_only_used_inputs_are_built(pha):
    def build(inputs):
        return layers.Dense(1)(layers.Dense(inputs["image"].shape[1])(inputs["vector"]))

    _, arrays = fit_user_model(build, pha, chains=3).to_keras(pha)
    assert {name: array.shape for name, array in arrays.items()} == {"vector": (len(pha), 32)}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (None, "build must be a function"),
        (layers.Dense(1), "build must be a function"),
        (lambda: None, "TypeError"),
        (lambda inputs: None, "must return the output tensor.*NoneType"),
        (lambda inputs: keras.Sequential(), "must return the output tensor.*Sequential"),
        (lambda inputs: inputs["chain"], "inputs are 'vector', 'image', 'pattern'"),
        (lambda inputs: layers.Dense(1)(inputs["image"]), r"got shape \(None, 12, 1\)"),
        (lambda inputs: layers.LSTM(1)(inputs["vector"]), "can't be built.*ndim"),
        (lambda inputs: layers.Dense(1)(keras.Input((3,))), "can't be built"),
        (lambda inputs: inputs["vector"][:, :1], "trainable weights"),
    ],
)
def test_invalid_build_function_raises_input_error(build, message, pha):
    with pytest.raises(InputError, match=message):
        fit_user_model(build, pha)


def test_unused_extra_columns_are_refused(pha):
    with pytest.raises(InputError, match="uses neither"):
        fit_user_model(build_tcn, pha, extra=("pdi",))
