"""A row of the ledger: how it is made from a claim and an estimate, and how it is read as text."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from copolylib.errors import InputError
from copolylib.study.claims import Claim
from copolylib.study.reference import find_reference_row, read_reference_claims
from copolylib.study.verdicts import NOT_TESTABLE, combine_verdicts, judge_interval

if TYPE_CHECKING:
    import pandas as pd

    from copolylib.evaluation import Estimate

type LedgerRow = Mapping[str, str]

# The values of the column `source`.
THIS_RUN, REFERENCE_RUN = "this run", "reference run"
_SIGN_BY_RELATION = {"at most": "≤ ", "at least": "≥ ", "above": "> ", "below": "< "}


def _encode_number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.6g}"


def _judge_estimates(claim: Claim, estimates: Sequence[Estimate]) -> str:
    if claim.relation is None:
        return NOT_TESTABLE
    verdicts = []
    for estimate in estimates:
        if claim.relation == "single run" and estimate.low > estimate.range_low:
            raise InputError(f"{claim.id} is about a single run, so it needs estimate_single_run.")
        interval = (estimate.low, estimate.high)
        verdicts.append(
            judge_interval(interval, claim.relation, claim.value, claim.margin, claim.baseline)
        )
    return combine_verdicts(verdicts[0], verdicts[1:])


def make_ledger_row(
    claim: Claim,
    estimate: Estimate | None,
    alternatives: Sequence[Estimate],
    *,
    notebook: str,
    obtained: str,
    data_kind: str,
    profile: str,
    is_reference: bool,
) -> dict[str, str]:
    """Judge `claim`, and return its row. The arguments are those of `Study.record_claim`."""
    if estimate is not None and not hasattr(estimate, "range_low"):
        raise InputError(
            f"estimate must be an Estimate, as from estimate_mean, or None; got {estimate!r:.60}."
        )
    verdict = _judge_estimates(claim, [estimate, *alternatives]) if estimate else NOT_TESTABLE
    is_synthetic = data_kind in ("simulated", "practice")
    reference = find_reference_row(read_reference_claims(), claim.id, claim.text)
    row = {
        "id": claim.id,
        "notebook": notebook,
        "claim": claim.text,
        "published": claim.published,
        "obtained": obtained,
        "data": data_kind,
        "verdict": NOT_TESTABLE if is_synthetic or profile == "smoke" else verdict,
        "scope": claim.scope,
        "reference_verdict": reference["verdict"] if reference else "",
        "statistic": claim.statistic,
        "source": REFERENCE_RUN if is_reference else THIS_RUN,
    }
    if claim.relation:
        row |= {"relation": claim.relation, "claimed": _encode_number(claim.value)}
        row["margin"] = _encode_number(claim.margin)
    if estimate:
        names = ["low", "high", "repeats", "range_low", "range_high"]
        row |= {name: _encode_number(getattr(estimate, name)) for name in names}
        row["estimate"] = _encode_number(estimate.value)
        row["obtained"] = obtained or f"{claim.statistic}: {estimate.value:.3g}"
        if estimate.standard_deviation > 0:
            row["spread"] = f"SD {estimate.standard_deviation:.2g} over {estimate.repeats} repeats"
    return row


def format_estimate(row: LedgerRow) -> str:
    """Return text such as "0.76 (0.71 to 0.80)", or `obtained` if the row has no estimate."""
    if not row.get("estimate"):
        return row.get("obtained", "")
    values = [float(row[name]) for name in ("estimate", "low", "high") if row[name]]
    width = max(values) - min(values)
    if not width:
        return f"{values[0]:.3g}".replace("-", "−")
    # Two significant digits of the interval's width.
    digits = max(0, 1 - math.floor(math.log10(width)))
    value, low, high = (f"{number:z.{digits}f}".replace("-", "−") for number in values)
    return f"{value} ({low} to {high})"


def format_claimed_value(row: LedgerRow) -> str:
    """Return text such as "≤ 0.5", which is empty if the claim has no test."""
    return _SIGN_BY_RELATION.get(row["relation"], "") + row["claimed"].replace("-", "−")


def format_verdict(row: LedgerRow) -> str:
    """Return the verdict of a row, with the kind of data if it isn't the paper's own."""
    if row["verdict"] == NOT_TESTABLE:
        return row["verdict"]
    qualifier = {"stand-in": " on a stand-in", "own": " on your data"}.get(row["data"], "")
    return row["verdict"] + qualifier


def summarize_ledger(ledger: pd.DataFrame, with_reference: bool) -> pd.DataFrame:
    """Return the columns that a notebook shows, with the verdict first so that it stays in view."""
    rows = ledger.to_dict("records")
    summary = ledger.assign(
        verdict=[format_verdict(row) for row in rows],
        estimate=[format_estimate(row) for row in rows],
    )
    columns = ["verdict", "claim", "scope", "statistic", "estimate", "repeats", "data"]
    reference_rows = read_reference_claims()
    references = [find_reference_row(reference_rows, row["id"], row["claim"]) for row in rows]
    if with_reference and any(references):
        summary["reference run"] = [
            f"{row['verdict']}: {format_estimate(row)}" if row else "" for row in references
        ]
        columns += ["source", "reference run"]
    return summary.set_index("id")[columns]
