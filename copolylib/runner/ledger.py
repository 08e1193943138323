"""The claims of a results directory beside the reference run's, and the warnings on them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from copolylib.runner.result_files import read_rows
from copolylib.study.claims import SCOPES
from copolylib.study.ledger_rows import REFERENCE_RUN, LedgerRow
from copolylib.study.profiles import NOTEBOOKS
from copolylib.study.reference import find_reference_row, read_reference_claims
from copolylib.study.run_record import RunRecord
from copolylib.study.verdicts import NOT_REPRODUCED, NOT_TESTABLE, REPRODUCED, VERDICTS

OTHER_NOTEBOOKS = "Other notebooks"
# A deterministic result differs in its last digits between processors.
RANGE_TOLERANCE_IN_MARGINS = 0.02

_CONDITION_BY_WARNING: dict[str, Callable[[RunRecord], bool]] = {
    "Failed": lambda record: bool(record.error),
    "Results of an earlier run, because the latest run failed": (
        lambda record: record.failed_rerun is not None
    ),
    "Run on practice data, which are made up and test no claim": (
        lambda record: record.uses_practice_data
    ),
    "Run with the smoke profile, which trains too little to test a claim": (
        lambda record: record.profile == "smoke"
    ),
}


@dataclass(frozen=True)
class Comparison:
    """One claim in a run, and in the reference run if that has it."""

    row: LedgerRow
    reference: LedgerRow | None

    @property
    def is_tested(self) -> bool:
        """Whether this run computed an estimate that bears on the claim."""
        return self.row["source"] != REFERENCE_RUN and self.row["verdict"] != NOT_TESTABLE

    def _get_comparable_reference(self) -> LedgerRow | None:
        """Return the reference's row, unless its data or protocol differ from this run's."""
        reference = self.reference
        is_same = reference and all(reference[key] == self.row[key] for key in ("data", "scope"))
        return reference if is_same else None

    @property
    def is_contradicted(self) -> bool:
        """Whether the two runs have opposite verdicts on the same experiment."""
        if not (reference := self._get_comparable_reference()):
            return False
        return {self.row["verdict"], reference["verdict"]} == {REPRODUCED, NOT_REPRODUCED}

    @property
    def is_within_range(self) -> bool | None:
        """Whether this run's estimate is in the reference's prediction interval, if comparable."""
        reference = self._get_comparable_reference()
        if not (self.is_tested and self.row["estimate"] and reference and reference["range_low"]):
            return None
        tolerance = RANGE_TOLERANCE_IN_MARGINS * float(reference["margin"] or 0)
        low, high = float(reference["range_low"]), float(reference["range_high"])
        return low - tolerance <= float(self.row["estimate"]) <= high + tolerance


@dataclass
class Section:
    """The records, by notebook name, and the claims of one paper."""

    records: dict[str, RunRecord] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)

    @property
    def claims(self) -> list[LedgerRow]:
        """This run's rows."""
        return [comparison.row for comparison in self.comparisons]

    @property
    def reference_claims(self) -> list[LedgerRow]:
        """The reference run's rows for the same claims."""
        return [comparison.reference for comparison in self.comparisons if comparison.reference]


def get_paper(notebook: str) -> str:
    """Return the heading under which the study `notebook` is listed."""
    return NOTEBOOKS[notebook].paper if notebook in NOTEBOOKS else OTHER_NOTEBOOKS


def group_by_paper(output_directory: Path, records: Mapping[str, RunRecord]) -> dict[str, Section]:
    """Return a section for each paper that has a record, in the order of the shipped notebooks."""
    sections = {paper: Section() for paper in map(get_paper, [*NOTEBOOKS, ""])}
    reference_rows = read_reference_claims()
    for name, record in records.items():
        section = sections[get_paper(record.notebook)]
        section.records[name] = record
        for row in [] if record.error else read_rows(output_directory, "claims", name):
            reference = find_reference_row(reference_rows, row["id"], row["claim"])
            section.comparisons.append(Comparison(row, reference))
    return {paper: section for paper, section in sections.items() if section.records}


def count_verdicts(rows: Iterable[LedgerRow], scope: str) -> Counter[str]:
    """Return the number of rows of `scope` that have each verdict."""
    return Counter(row["verdict"] for row in rows if row["scope"] == scope)


def format_tallies(rows: list[LedgerRow]) -> list[str]:
    """Return one line per scope, such as ``"replication: 2 reproduced, 1 inconclusive"``."""
    lines = []
    # The rows of releases before 0.3.0 have no scope.
    for scope in (*SCOPES, ""):
        if counts := count_verdicts(rows, scope):
            parts = [f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict]]
            lines.append(f"{scope or 'without a scope'}: {', '.join(parts)}")
    return lines


def summarize_agreement(sections: Mapping[str, Section]) -> str:
    """Return a sentence on how this run compares with the reference run, or an empty string."""
    comparisons = [item for section in sections.values() for item in section.comparisons]
    outcomes = [item.is_within_range for item in comparisons if item.is_within_range is not None]
    if not outcomes:
        return ""
    contradicted = [item.row["id"] for item in comparisons if item.is_contradicted]
    return (
        f"{sum(outcomes)} of {len(outcomes)} new estimates are in the reference's range. "
        f"Opposite verdicts: {', '.join(contradicted) or 'none'}."
    )


def list_warnings(records: Mapping[str, RunRecord]) -> list[str]:
    """Return one sentence for each condition that limits the verdicts, with its notebooks."""
    warnings = []
    for text, condition in _CONDITION_BY_WARNING.items():
        names = [name for name, record in records.items() if condition(record)]
        if len(names) > 1 and len(names) == len(records):
            warnings.append(f"{text}: every notebook.")
        elif names:
            warnings.append(f"{text}: {', '.join(names)}.")
    return warnings
