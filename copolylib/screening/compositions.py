"""The screen: the compositions of named monomers that are likeliest to meet a goal."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from copolylib.errors import InputError
from copolylib.models.features import MonomerBits
from copolylib.models.monomer_similarity import identify_monomer
from copolylib.models.predictor import Predictor
from copolylib.models.validation import validate_choice, validate_integer, validate_number
from copolylib.parallel import map_threads
from copolylib.polymers import CopolymerTable, MonomerTable, compute_molar_mass
from copolylib.screening.goal import Goal
from copolylib.screening.ranking import (
    MAX_SUGGESTION_COUNT,
    add_predictions,
    check_predictor,
    get_training_polymers,
    select_batch,
)
from copolylib.screening.search_space import SearchSpace

ARCHITECTURES = ("random", "block", "gradient", "alternating")
DEFAULT_MONOMER_COUNT = 20
# By default each set lists enough compositions for the table to have about this many rows.
MIN_ROW_COUNT = 20
MIN_STEP = 0.25
BATCH_SIZE = 3000


def _list_frequent_units(predictor: Predictor) -> list[str]:
    if (polymers := get_training_polymers(predictor)) is None:
        raise InputError("The model's file doesn't list its training monomers, so name some.")
    unit_by_monomer = {identify_monomer(unit): unit for unit in polymers.units}
    counts = Counter(
        identify_monomer(polymers.units[index])
        for index in polymers.members[polymers.fractions > 0]
    )
    return [unit_by_monomer[monomer] for monomer, _ in counts.most_common(DEFAULT_MONOMER_COUNT)]


def _resolve_monomers(
    monomers: Sequence[str] | Mapping[str, str], table: MonomerTable
) -> dict[str, str]:
    """Return the repeat unit of each distinct monomer, by name. SMILES gives way to a name."""
    if isinstance(monomers, str):
        raise InputError(f"monomers must be a list of names; got {monomers!r}.")
    unit_by_name, seen = {}, set()
    for text in monomers:
        unit = table.resolve_unit(monomers[text] if isinstance(monomers, Mapping) else text)
        is_named = isinstance(monomers, Mapping) or table.find_monomers(text.strip())
        if identify_monomer(unit) not in seen:
            unit_by_name[text if is_named else table.get_name(unit, abbreviate=True)] = unit
        seen.add(identify_monomer(unit))
    if len(unit_by_name) < 2:
        raise InputError(f"A screen needs at least 2 different monomers; got {len(unit_by_name)}.")
    return unit_by_name


def _index_bounds(
    bounds: Mapping[str, tuple[float, float]], unit_by_name: dict[str, str], table: MonomerTable
) -> dict[int, tuple[float, float]]:
    monomers = [identify_monomer(unit) for unit in unit_by_name.values()]
    indexed = {}
    for name, limits in bounds.items():
        monomer = identify_monomer(unit_by_name.get(name) or table.resolve_unit(name))
        if monomer not in monomers:
            raise InputError(f"bounds names {name}, which isn't among {', '.join(unit_by_name)}.")
        if np.shape(limits) != (2,) or monomers.index(monomer) in indexed:
            raise InputError(f"bounds must give {name} one pair of percentages; got {limits!r}.")
        low = validate_number(f"The lower bound of {name}", limits[0], 0, 100)
        high = validate_number(f"The upper bound of {name}", limits[1], low, 100)
        indexed[monomers.index(monomer)] = low, high
    return indexed


def _choose_architecture(predictor: Predictor) -> str:
    """Return "random", or else the most frequent of `ARCHITECTURES` in the training rows."""
    polymers = get_training_polymers(predictor)
    counts = Counter([] if polymers is None else polymers.architecture.tolist())
    return "random" if counts["random"] else max(ARCHITECTURES, key=counts.__getitem__)


def _count_steps(step: float) -> int:
    step_count = round(100 / validate_number("step", step, MIN_STEP, 50))
    if not math.isclose(step_count * step, 100):
        raise InputError(f"step must divide 100, as 0.5, 1 and 5 do; got {step!r}.")
    return step_count


def _fill_extra_values(predictor: Predictor, extra: Mapping[str, object]) -> dict[str, object]:
    fill_values = predictor.extra_encoder_.fill_values
    if unknown := [str(name) for name in extra if name not in fill_values]:
        raise InputError(
            f"The model doesn't read the column {', '.join(unknown)}. "
            f"Its extra columns are: {', '.join(fill_values) or 'none'}."
        )
    return {**fill_values, **extra}


@dataclass(frozen=True, eq=False)
class _TableBuilder:
    """Converts the candidates of a `SearchSpace` to tables."""

    space: SearchSpace
    unit_by_name: dict[str, str]
    is_by_weight: bool
    constant_columns: dict[str, object]

    def _compute_fractions(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mole fractions and the weight fractions."""
        molar_masses = np.array([compute_molar_mass(unit) for unit in self.unit_by_name.values()])
        masses = molar_masses[self.space.members[candidates[:, 0]]]
        moles = candidates[:, 1:] / (masses if self.is_by_weight else 1)
        weights = moles * masses
        return moles / moles.sum(1, keepdims=True), weights / weights.sum(1, keepdims=True)

    def build_table(self, candidates: np.ndarray) -> CopolymerTable:
        # The index -1 of an empty slot selects the appended None.
        units = np.array([*self.unit_by_name.values(), None])[self.space.members[candidates[:, 0]]]
        fractions, _ = self._compute_fractions(candidates)
        columns = {
            f"{prefix}_{letter}": column
            for prefix, values in {"smiles": units, "fraction": fractions}.items()
            for letter, column in zip("abc", values.T, strict=True)
        }
        return CopolymerTable.from_input(pd.DataFrame(columns | self.constant_columns))

    def format_recipes(self, candidates: np.ndarray) -> pd.DataFrame:
        names = list(self.unit_by_name)
        members = self.space.members[candidates[:, 0]]
        columns = {"monomers": [" / ".join(names[i] for i in row if i >= 0) for row in members]}
        for header, fractions in zip(
            ("mol%", "wt%"), self._compute_fractions(candidates), strict=True
        ):
            # Two decimals only where the step has them.
            decimals = 1 if 1000 % self.space.step_count == 0 else 2
            percentages = (100 * fractions).round(decimals)
            columns[header] = [
                " / ".join(f"{value:g}" for value in row[slots >= 0])
                for row, slots in zip(percentages, members, strict=True)
            ]
        return pd.DataFrame(columns)


def _select_best(candidates: np.ndarray, scores: np.ndarray, per_set: int) -> np.ndarray:
    """Return the positions of the `per_set` best candidates of each set, the best first."""
    order = np.argsort(-scores, kind="stable")
    ranks = pd.Series(order).groupby(candidates[order, 0]).cumcount()
    return order[ranks < per_set]


def _search_candidates(
    space: SearchSpace, compute_scores: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Score a coarse grid, and then the neighbors of each set's best point at half the spacing."""
    candidates, spacings = space.sample_candidates()
    scores = compute_scores(candidates)
    while (spacings > 1).any():
        is_coarse, spacings = spacings > 1, (spacings + 1) // 2
        best = candidates[_select_best(candidates, scores, 1)]
        best = best[is_coarse[best[:, 0]]]
        neighbors = space.list_neighbors(best, spacings[best[:, 0]])
        is_known = np.isin(space.encode_candidates(neighbors), space.encode_candidates(candidates))
        if len(neighbors := neighbors[~is_known]):
            candidates = np.vstack([candidates, neighbors])
            scores = np.concatenate([scores, compute_scores(neighbors)])
    return candidates, scores


def screen_compositions(
    predictor: Predictor,
    goal: float,
    monomers: Sequence[str] | Mapping[str, str] | None = None,
    *,
    tolerance: float | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    basis: str = "mol",
    max_monomers: int = 3,
    min_percent: float = 5,
    step: float = 1,
    architecture: str | None = None,
    extra: Mapping[str, object] | None = None,
    per_set: int | None = None,
    suggest: int | None = None,
    monomer_table: str | Path | MonomerTable | None = None,
) -> pd.DataFrame:
    """Rank the compositions of two or three monomers by the chance of meeting a goal.

    The chance is that of a measurement within `tolerance` of `goal`, given the prediction and its
    interval. Nothing else affects the rank. docs/screening.md gives the method.

    Parameters
    ----------
    predictor : Predictor
        A fitted model of copolymers.
    goal : float
        The required value of the target, in its unit.
    monomers : sequence of str or mapping of str to str, optional
        Names, abbreviations or SMILES, or the SMILES for each of your own labels. By default, the
        20 most frequent training monomers. They may form up to 5,000 pairs and triples.
    tolerance : float, optional
        The largest acceptable deviation from `goal`. By default, the cross-validated RMSE.
    bounds : mapping of str to (float, float), optional
        The least and the greatest percentage of some monomers. One whose least percentage is
        above 0 is in every composition.
    basis : {"mol", "wt"}, default="mol"
        Whether `bounds`, `min_percent` and `step` are in mol% or in wt%.
    max_monomers : {2, 3}, default=3
        The most monomers in one polymer. The model "pha-dnn" reads only two.
    min_percent : float, default=5
        The least percentage of a monomer that is present, unless `bounds` needs less.
    step : float, default=1
        The resolution of the compositions, in percent.
    architecture : {"random", "block", "gradient", "alternating"}, optional
        By default random or, if no training row is, the most frequent one. Blocks follow the
        order of `monomers`. An alternating copolymer has two monomers at 1:1.
    extra : mapping of str to object, optional
        Values of the model's extra columns. The others take their training median or mode.
    per_set : int, optional
        The most compositions to list for one set of monomers. By default one, or as many as give
        about 20 rows in all.
    suggest : int, optional
        In place of the ranking, return this many next experiments, as `suggest_experiments` does.
    monomer_table : str, pathlib.Path or MonomerTable, optional
        A laboratory's own monomer names.

    Returns
    -------
    pandas.DataFrame
        Indexed by `rank`, from 1. It has `monomers`, `mol%` and `wt%` as text, `chance`, the
        columns of `Predictor.predict_table`, and then the polymer as a model reads it. ``attrs``
        has the `tolerance`, and the `set_count` and `candidate_count` that were tried.
    """
    check_predictor(predictor)
    if predictor.reads_beads:
        raise InputError(
            "The model was fitted to sequences of beads, which a composition doesn't determine. "
            "Predict a table of candidate sequences, or pass one to rank_candidates."
        )
    window = Goal.from_settings(predictor, goal, tolerance)
    if per_set is not None:
        per_set = validate_integer("per_set", per_set)
    if suggest is not None:
        suggest = validate_integer("suggest", suggest, maximum=MAX_SUGGESTION_COUNT)
    table = predictor.load_monomer_table(monomer_table)
    unit_by_name = _resolve_monomers(
        _list_frequent_units(predictor) if monomers is None else monomers, table
    )
    architecture = architecture or _choose_architecture(predictor)
    sizes = range(2, validate_integer("max_monomers", max_monomers, 2, 3) + 1)
    if isinstance(getattr(predictor.model_, "featurizer_", None), MonomerBits):
        sizes = range(2, 3)
    is_by_weight = validate_choice("basis", basis, ("mol", "wt")) == "wt"
    if validate_choice("architecture", architecture, ARCHITECTURES) == "alternating":
        if is_by_weight and bounds:
            raise InputError("An alternating copolymer is 1:1 by moles, so give bounds in mol%.")
        sizes, step, is_by_weight = range(2, 3), 50, False
    space = SearchSpace.from_bounds(
        len(unit_by_name),
        sizes,
        _index_bounds(bounds or {}, unit_by_name, table),
        validate_number("min_percent", min_percent, 0, 50),
        _count_steps(step),
    )
    constant_columns = {"architecture": architecture, **_fill_extra_values(predictor, extra or {})}
    builder = _TableBuilder(space, unit_by_name, is_by_weight, constant_columns)

    def score_batch(candidates: np.ndarray) -> np.ndarray:
        intervals = predictor.predict_intervals(builder.build_table(candidates))
        return window.compute_log_chances(intervals["low"], intervals["high"])

    def compute_scores(candidates: np.ndarray) -> np.ndarray:
        # Sorted by set, so that each batch has few different sets of monomers to prepare.
        order = np.argsort(candidates[:, 0], kind="stable")
        batches = np.array_split(candidates[order], math.ceil(len(candidates) / BATCH_SIZE))
        return np.concatenate(map_threads(score_batch, batches, "screening"))[np.argsort(order)]

    candidates, scores = _search_candidates(space, compute_scores)
    if suggest is None:
        per_set = per_set or math.ceil(MIN_ROW_COUNT / len(space.members))
        listed = _select_best(candidates, scores, per_set)
    else:
        polymers = builder.build_table(candidates).get_polymers()
        listed = select_batch(predictor, polymers, scores, suggest)
    listed_table = builder.build_table(candidates[listed])
    frame, _ = add_predictions(predictor, listed_table, window)
    polymer_columns = listed_table.frame.columns
    parts = [builder.format_recipes(candidates[listed]), frame.drop(columns=polymer_columns)]
    ranked = pd.concat([*parts, frame[polymer_columns]], axis=1)
    ranked.index = pd.RangeIndex(1, len(ranked) + 1, name="rank")
    ranked.attrs = {
        "tolerance": window.tolerance,
        "set_count": len(space.members),
        "candidate_count": len(candidates),
    }
    return ranked
