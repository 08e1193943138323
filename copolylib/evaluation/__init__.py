"""Metrics, splits, cross-validation, searches and the fit cache."""

from copolylib.evaluation.cache import fit_cached, predict_cached
from copolylib.evaluation.cross_validation import fit_and_predict, fit_models, predict_splits
from copolylib.evaluation.estimates import (
    Estimate,
    estimate_by_bootstrap,
    estimate_difference,
    estimate_exact,
    estimate_mean,
    estimate_single_run,
)
from copolylib.evaluation.metrics import (
    compute_rmse,
    compute_scores,
    score_groups,
)
from copolylib.evaluation.score_formatting import (
    format_values,
    summarize_scores,
)
from copolylib.evaluation.search import TrialScorer, run_bayesian_search, run_random_search
from copolylib.evaluation.splits import (
    Split,
    make_fold_splits,
    make_random_splits,
    make_repeat_seeds,
)
from copolylib.parallel import map_threads

__all__ = [
    "Estimate",
    "Split",
    "TrialScorer",
    "compute_rmse",
    "compute_scores",
    "estimate_by_bootstrap",
    "estimate_difference",
    "estimate_exact",
    "estimate_mean",
    "estimate_single_run",
    "fit_and_predict",
    "fit_cached",
    "fit_models",
    "format_values",
    "make_fold_splits",
    "make_random_splits",
    "make_repeat_seeds",
    "map_threads",
    "predict_cached",
    "predict_splits",
    "run_bayesian_search",
    "run_random_search",
    "score_groups",
    "summarize_scores",
]
