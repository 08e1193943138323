"""A paper's claim with the rule that judges it, and the claims that ship."""

import re
import tomllib
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, model_validator

from copolylib.files import SHIPPED_DATA
from copolylib.study.verdicts import Relation

CLAIM_DIRECTORY = SHIPPED_DATA / "claims"
SCOPES = ("replication", "robustness", "extension")
LEDGER_COLUMNS = [
    "id", "notebook", "claim", "published", "obtained", "spread", "data", "verdict",
    "scope", "estimate", "low", "high", "margin", "repeats", "reference_verdict",
    "statistic", "relation", "claimed", "range_low", "range_high", "source",
]  # fmt: skip

_RULE_BY_RELATION = {
    "equal": "is within {margin:g} of {value:g}",
    "at most": "is at most {value:g}, with a margin of {margin:g}",
    "at least": "is at least {value:g}, with a margin of {margin:g}",
    "above": "is above {value:g}, with a margin of {margin:g}",
    "below": "is below {value:g}, with a margin of {margin:g}",
    "single run": "can be {value:g} in one run, with a margin of {margin:g}",
}


class Claim(BaseModel):
    """One checkable statement of a paper, and its rule, which is written before the run.

    Attributes
    ----------
    id : str
        The identifier of its row in the ledger, such as "T4a".
    text : str
        The statement.
    published : str
        The published values.
    scope : {"replication", "robustness", "extension"}
        The authors' claim on their data by their protocol; their claim on other data or by
        another protocol; or a question that they don't ask.
    statistic : str
        The one number that decides it, with its unit.
    relation : {"equal", "at most", "at least", "above", "below", "single run"} or None
        How the statistic is claimed to relate to `value`. None is for a claim that has no test.
    value : float
        The claimed value.
    margin : float
        The largest difference from `value` that doesn't matter.
    baseline : float or None
        The score of a trivial model, which "single run" needs.
    reason : str
        The scientific reason for the margin, or why the claim has no test.
    causes : str
        The causes that were looked into, if the reference run doesn't reproduce it.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    id: str
    text: str
    published: str = ""
    scope: Literal["replication", "robustness", "extension"] = "extension"
    statistic: str = ""
    relation: Relation | None = None
    value: float = 0.0
    margin: NonNegativeFloat = 0.0
    baseline: float | None = None
    reason: str = ""
    causes: str = ""

    @model_validator(mode="after")
    def _validate_rule(self) -> Self:
        if self.relation and not {"statistic", "value", "margin"} <= self.model_fields_set:
            raise ValueError(f"{self.id} has a relation, so it needs statistic, value and margin.")
        if (self.relation == "single run") != (self.baseline is not None):
            raise ValueError(
                f'{self.id} needs a baseline if, and only if, relation is "single run".'
            )
        return self

    def format_rule(self) -> str:
        """Return the rule as a sentence, followed by its reason."""
        if self.relation is None:
            return self.reason
        condition = _RULE_BY_RELATION[self.relation].format(value=self.value, margin=self.margin)
        return f"The statistic ({self.statistic}) {condition}. {self.reason}".strip()

    def _repr_markdown_(self) -> str:
        published = f" Published: {self.published}." if self.published else ""
        return f"**{self.id}. {self.text}**{published} *Rule:* {self.format_rule()}"


def get_claim_sort_key(claim_id: str) -> str:
    """Return a key that sorts T2 before T10."""
    return re.sub(r"\d+", lambda match: match[0].zfill(6), claim_id)


def load_claims() -> dict[str, Claim]:
    """Return the claims in ``data/claims``, by id."""
    return {
        claim_id: Claim(id=claim_id, **fields)
        for path in sorted(CLAIM_DIRECTORY.glob("*.toml"))
        for claim_id, fields in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }
