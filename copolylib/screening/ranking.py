"""Any table of candidates, ranked by the chance of meeting a goal, or thinned to a varied batch."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from copolylib.errors import InputError
from copolylib.models.applicability_domain import ApplicabilityDomain
from copolylib.models.monomer_similarity import Monomer, build_composition_matrix
from copolylib.models.multi_target import MultiTargetPredictor
from copolylib.models.predictor import Predictor
from copolylib.models.serialization import require_fitted
from copolylib.models.validation import validate_integer
from copolylib.polymers import Copolymers, CopolymerTable
from copolylib.polymers.beads import get_slot_beads
from copolylib.screening.goal import Goal

MAX_SUGGESTION_COUNT = 500
# Two experiments count as partly redundant up to about this distance: the mole fraction of the
# units that must be exchanged to turn one composition into the other.
REDUNDANCY_DISTANCE = 0.15
# A composition this close to a measured one would repeat that experiment.
REPEAT_DISTANCE = 0.02
# The least factor on a chance, which a repeat of a measured or a chosen polymer gets.
_MIN_FACTOR = 1e-6


def check_predictor(predictor: Predictor) -> None:
    """Raise an `InputError` unless `predictor` is a fitted `Predictor` of polymers."""
    if isinstance(predictor, MultiTargetPredictor):
        raise InputError("predictor has several targets. Pass predictor.predictors_[target].")
    if not isinstance(predictor, Predictor):
        raise InputError(f"predictor must be a fitted Predictor; got {type(predictor).__name__}.")
    require_fitted(predictor)
    if predictor.reads_spectra:
        raise InputError("The model was fitted to spectra, so it can't screen polymers.")


def get_training_polymers(predictor: Predictor) -> Copolymers | None:
    """Return the training polymers, or None for a model of beads or from a file of format 1."""
    domain = predictor.domain_
    if isinstance(domain, ApplicabilityDomain) and domain.training is not None:
        return domain.training.polymers
    return None


def _build_compositions(
    polymers: Copolymers, training: Copolymers | None
) -> tuple[sparse.csc_array, sparse.csr_array | None]:
    """Return the mole fractions of `polymers` and of `training`, with a column per monomer."""
    if polymers.has_beads:
        rows, slots = np.nonzero(polymers.fractions)
        columns = get_slot_beads(polymers)[rows, slots]
        return sparse.csc_array((polymers.fractions[rows, slots], (rows, columns))), None
    column_by_monomer: dict[Monomer, int] = {}
    compositions = build_composition_matrix(polymers, column_by_monomer).tocsc()
    if training is None:
        return compositions, None
    measured = build_composition_matrix(training, column_by_monomer)
    return compositions, measured[:, : compositions.shape[1]]


def _find_measured_rows(compositions: sparse.csc_array, measured: sparse.csr_array) -> np.ndarray:
    """Return a mask of the compositions within `REPEAT_DISTANCE` of a measured one."""
    # A training polymer that is partly of other monomers is no repeat of any candidate.
    measured = measured[np.flatnonzero(measured.sum(axis=1) >= 1 - REPEAT_DISTANCE)]
    if not measured.shape[0]:
        return np.zeros(compositions.shape[0], bool)
    bound = 2 * REPEAT_DISTANCE + 1e-9
    tree = KDTree(measured.toarray())
    return np.isfinite(tree.query(compositions.toarray(), p=1, distance_upper_bound=bound)[0])


def select_batch(
    predictor: Predictor, polymers: Copolymers, log_chances: np.ndarray, count: int
) -> np.ndarray:
    """Return the positions of `count` likely candidates that are unmeasured and unlike each other.

    This is local penalization: each choice scales the chances of the remaining candidates by
    ``1 - exp(-d² / 2 REDUNDANCY_DISTANCE²)``, where d is their distance from it.
    """
    compositions, measured = _build_compositions(polymers, get_training_polymers(predictor))
    scores = np.nan_to_num(log_chances)
    if measured is not None:
        scores += np.log(_MIN_FACTOR) * _find_measured_rows(compositions, measured)
    chosen = np.empty(min(count, len(scores)), int)
    for index in range(len(chosen)):
        chosen[index] = best = scores.argmax()
        fractions = compositions[[best]].toarray()[0]
        columns = np.flatnonzero(fractions)
        distances = 1 - np.minimum(compositions[:, columns].toarray(), fractions[columns]).sum(1)
        factors = -np.expm1(-0.5 * (distances / REDUNDANCY_DISTANCE) ** 2)
        scores += np.log(factors.clip(_MIN_FACTOR))
        scores[best] = -np.inf
    return chosen


def add_predictions(
    predictor: Predictor, table: CopolymerTable, goal: Goal
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the table with `chance` and the columns of `predict_table`, and the log chances."""
    predictions = predictor.predict_table(table)
    log_chances = goal.compute_log_chances(predictions.iloc[:, 1], predictions.iloc[:, 2])
    predictions.insert(0, "chance", np.exp(log_chances))
    frame = table.frame.drop(columns=predictions.columns, errors="ignore")
    frame = frame.assign(**{str(name): column.array for name, column in predictions.items()})
    frame.attrs = table.frame.attrs | {"tolerance": goal.tolerance}
    return frame, log_chances


def rank_candidates(
    predictor: Predictor, candidates: pd.DataFrame, goal: float, tolerance: float | None = None
) -> pd.DataFrame:
    """Sort polymers by the chance that a measurement lands within `tolerance` of `goal`.

    Parameters
    ----------
    predictor : Predictor
        A fitted model of copolymers or of bead sequences.
    candidates : pandas.DataFrame
        One polymer per row, with the model's extra columns.
    goal : float
        The required value of the target, in its unit.
    tolerance : float, optional
        The largest acceptable deviation. By default, the model's cross-validated RMSE.

    Returns
    -------
    pandas.DataFrame
        `candidates` with `chance` and the columns of `Predictor.predict_table`, the likeliest
        first. ``attrs["tolerance"]`` is the tolerance.
    """
    check_predictor(predictor)
    window = Goal.from_settings(predictor, goal, tolerance)
    frame, log_chances = add_predictions(predictor, CopolymerTable.from_input(candidates), window)
    return frame.iloc[np.argsort(-log_chances, kind="stable")]


def suggest_experiments(
    predictor: Predictor,
    candidates: pd.DataFrame,
    goal: float,
    count: int,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """Choose a batch of unmeasured polymers that are likely to meet a goal, and unlike each other.

    Parameters
    ----------
    predictor, candidates, goal, tolerance
        As in `rank_candidates`.
    count : int
        The size of the batch, up to 500.

    Returns
    -------
    pandas.DataFrame
        At most `count` rows of the table of `rank_candidates`, in the order of their choice.
    """
    check_predictor(predictor)
    count = validate_integer("count", count, maximum=MAX_SUGGESTION_COUNT)
    window = Goal.from_settings(predictor, goal, tolerance)
    table = CopolymerTable.from_input(candidates)
    frame, log_chances = add_predictions(predictor, table, window)
    # Unlike a composition, this also identifies a measured sequence.
    log_chances += np.log(_MIN_FACTOR) * frame["novelty"].eq("none").to_numpy()
    return frame.iloc[select_batch(predictor, table.get_polymers(), log_chances, count)]
