"""The models by name. A model's module is imported only when the model is requested."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from copolylib.errors import InputError

# Annotations that name it are quoted, so that `inspect.signature` works without this slow import.
if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

# The four architectures of Tao et al.
NETWORKS = ("ffnn", "cnn", "rnn", "fusion")
COPOLYMER_MODELS = {
    "ffnn": "copolylib.models.neural.tao:FFNN",
    "cnn": "copolylib.models.neural.tao:CNN",
    "rnn": "copolylib.models.neural.tao:RNN",
    "fusion": "copolylib.models.neural.tao:Fusion",
    "pha-dnn": "copolylib.models.neural.jiang:PhaDNN",
    "keras": "copolylib.models.neural.fingerprint_regressor:KerasRegressor",
    "auto": "copolylib.models.auto.estimator:Auto",
    "mean": "copolylib.models.baselines:Mean",
    "ridge": "copolylib.models.baselines:CountRidge",
    "fox": "copolylib.models.mixing_rules:Fox",
    "gordon-taylor": "copolylib.models.mixing_rules:GordonTaylor",
}
SPECTRAL_MODELS = {
    "ratio-ann": "copolylib.models.spectral.ratio_ann:RatioANN",
    "pls": "copolylib.models.spectral.pls:PLS",
    "auto-ir": "copolylib.models.spectral.auto_ir:AutoIR",
}
MODELS = COPOLYMER_MODELS | SPECTRAL_MODELS


def get_model_class(name: str) -> "type[BaseEstimator]":  # noqa: UP037
    """Return the class of a model. Its docstring explains the model's settings.

    Parameters
    ----------
    name : str
        A name that `make_model` accepts.

    Returns
    -------
    type
        A scikit-learn regressor class.
    """
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are: {', '.join(MODELS)}.")
    return resolve_name(MODELS[name])


def make_model(name: str, seed: int = 1, **settings: object) -> "BaseEstimator":  # noqa: UP037
    """Make an unfitted scikit-learn regressor: call `fit(X, y)`, then `predict(X)`.

    Parameters
    ----------
    name : str
        For a table of copolymers:

        - "auto": the recommended model; Gaussian processes, or networks on a large table.
        - "ffnn", "cnn", "rnn", "fusion": the four networks of Tao et al.
        - "pha-dnn": the network of Jiang et al.
        - "keras": your own network, from the function `build`; see docs/networks.md.
        - "ridge": ridge regression on substructure counts.
        - "fox", "gordon-taylor": the classical equations, for a glass transition temperature.
        - "mean": the training mean, as a baseline.

        For a table of spectra:

        - "auto-ir": the recommended calibration.
        - "pls": partial least squares.
        - "ratio-ann": a small network on absorbance ratios.
    seed : int, default=1
        The seed of every random draw in `fit`.
    **settings
        The model's other constructor arguments. The docstring of its class explains each one:
        ``help(make_model("ridge"))``. So do docs/models.md, docs/auto.md and
        docs/spectral-models.md.

    Returns
    -------
    sklearn.base.BaseEstimator
        The regressor. `fit` validates the values of the settings.

    Raises
    ------
    InputError
        If `name` or the name of a setting is unknown.
    """
    model = get_model_class(name)(seed=seed)
    setting_names = model.get_params(deep=False)
    if unknown := sorted(set(settings) - set(setting_names)):
        raise InputError(
            f"{name} has no setting {', '.join(unknown)}. "
            f"Its settings are: {', '.join(setting_names)}."
        )
    return model.set_params(**settings)
