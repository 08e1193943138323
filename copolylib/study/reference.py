"""The reference run: the ledger and the scores of the `paper` profile, which ship."""

import csv
from collections.abc import Mapping
from typing import TYPE_CHECKING

from copolylib.files import SHIPPED_DATA

if TYPE_CHECKING:
    import pandas as pd

REFERENCE_DIRECTORY = SHIPPED_DATA / "reference"


def read_reference_claims() -> dict[str, dict[str, str]]:
    """Return the rows of the reference ledger, by id."""
    with (REFERENCE_DIRECTORY / "claims.csv").open(encoding="utf-8", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def find_reference_row(
    rows: Mapping[str, dict[str, str]], claim_id: str, text: str
) -> dict[str, str] | None:
    """Return a claim's row. The text must match too, as a user's claim may have a paper's id."""
    row = rows.get(claim_id)
    return row if row and row["claim"] == text else None


def read_reference_scores(notebook: str, experiment: str) -> pd.DataFrame:
    """Return the reference run's rows for one experiment. There are none if it didn't run it."""
    import pandas as pd

    rows = pd.read_csv(REFERENCE_DIRECTORY / "scores.csv", dtype=str, keep_default_na=False)
    rows = rows[(rows["notebook"] == notebook) & (rows["experiment"] == experiment)]
    return rows.assign(value=[float(text or "nan") for text in rows["value"]])
