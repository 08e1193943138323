"""The claims, scores and record that one notebook writes to a results directory."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from copolylib.errors import InputError
from copolylib.files import write_bytes_atomically
from copolylib.study.claims import LEDGER_COLUMNS, get_claim_sort_key
from copolylib.study.run_record import FigureRecord, RunRecord, list_result_paths
from copolylib.study.scores import SCORE_COLUMNS
from copolylib.versions import get_library_versions


@dataclass
class StudyRecord:
    """The results of one notebook. Each mapping is keyed so that a rerun replaces its entry."""

    notebook: str
    parameters: dict[str, object] = field(default_factory=dict)
    data_kinds: dict[str, str] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)
    figures: dict[str, FigureRecord] = field(default_factory=dict)
    claims: dict[str, dict[str, str]] = field(default_factory=dict)
    scores: dict[str, pd.DataFrame] = field(default_factory=dict)

    def _encode_run_record(self) -> bytes:
        return RunRecord(
            notebook=self.notebook,
            parameters=self.parameters,
            versions=get_library_versions(),
            checksums=self.checksums,
            data=self.data_kinds,
            figures=list(self.figures.values()),
        ).to_json()

    def get_claims_table(self) -> pd.DataFrame:
        """Return the claims, sorted by id."""
        rows = [self.claims[key] for key in sorted(self.claims, key=get_claim_sort_key)]
        return pd.DataFrame(rows, columns=LEDGER_COLUMNS, dtype=str).fillna("")

    def read_saved(self, directory: Path) -> StudyRecord | None:
        """Return what an earlier run of this notebook wrote to `directory`, if anything."""
        record_path, claims_path, scores_path = paths = list_result_paths(directory, self.notebook)
        if not all(path.is_file() for path in paths):
            return None
        try:
            saved = RunRecord.model_validate_json(record_path.read_bytes())
            claims = pd.read_csv(claims_path, dtype=str, keep_default_na=False)
            scores = pd.read_csv(scores_path, dtype=str, keep_default_na=False)
            scores = scores.reindex(columns=SCORE_COLUMNS, fill_value="")
            return StudyRecord(
                self.notebook,
                parameters=saved.parameters,
                data_kinds=saved.data,
                checksums=saved.checksums,
                figures={figure.name: figure for figure in saved.figures},
                claims={row["id"]: row for row in claims.to_dict("records")},
                scores={str(name): rows for name, rows in scores.groupby("experiment", sort=False)},
            )
        except ValueError, KeyError:
            raise InputError(
                f"The saved results of {self.notebook} in {directory} are damaged. Delete "
                f"{record_path}, or choose another output directory."
            ) from None

    def has_same_inputs(self, other: StudyRecord) -> bool:
        """Return whether the parameters, and the data that both records name, are equal."""
        parameters = RunRecord.model_validate_json(self._encode_run_record()).parameters
        return (
            parameters | {"out": None} == other.parameters | {"out": None}
            and self.data_kinds | other.data_kinds == other.data_kinds | self.data_kinds
            and self.checksums | other.checksums == other.checksums | self.checksums
        )

    def merge_saved(self, saved: StudyRecord) -> None:
        """Add the entries of `saved` that this record hasn't replaced."""
        self.data_kinds = saved.data_kinds | self.data_kinds
        self.checksums = saved.checksums | self.checksums
        self.figures = saved.figures | self.figures
        self.claims = saved.claims | self.claims
        self.scores = saved.scores | self.scores

    def write_files(self, directory: Path) -> None:
        """Write the claims, the scores and, last, the record."""
        scores = pd.concat(self.scores.values() or [pd.DataFrame(columns=SCORE_COLUMNS)])
        record_path, claims_path, scores_path = list_result_paths(directory, self.notebook)
        contents = {
            claims_path: self.get_claims_table().to_csv(index=False).encode(),
            scores_path: scores[SCORE_COLUMNS].to_csv(index=False).encode(),
            record_path: self._encode_run_record(),
        }
        for path, content in contents.items():
            write_bytes_atomically(path, content)
