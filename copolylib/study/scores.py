"""The long form in which tables of scores are stored."""

from contextlib import suppress

import pandas as pd

from copolylib.errors import InputError

SCORE_COLUMNS = ["experiment", "model", "split", "metric", "value", "data", "condition"]


def melt_scores(scores: pd.DataFrame, experiment: str, data_kind: str) -> pd.DataFrame:
    """Return one row for each metric of each row of `scores`."""
    if "condition" not in scores:
        scores = scores.assign(condition="")
    metrics = scores.columns.difference(["model", "split", "condition"], sort=False)
    is_numeric = all(pd.api.types.is_numeric_dtype(scores[metric]) for metric in metrics)
    if not ({"model", "split"} <= set(scores) and len(metrics) and is_numeric):
        raise InputError(
            f"The scores of {experiment!r} must have the columns model, split, optionally "
            f"condition, and numeric metrics; got {dict(scores.dtypes.astype(str))}."
        )
    scores = scores.astype({"model": str, "condition": str} | dict.fromkeys(metrics, float))
    # A metric may itself be named "value".
    rows = scores.melt(["model", "split", "condition"], var_name="metric", value_name="_value")
    rows = rows.assign(value=rows["_value"], experiment=experiment, data=data_kind)
    return rows[SCORE_COLUMNS]


def pivot_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Invert `melt_scores`, whose rows list one metric after another in the same order."""
    by_metric = dict(list(rows.groupby("metric", sort=False)))
    keys = ["model", "split", "condition"] if any(rows["condition"]) else ["model", "split"]
    scores = next(iter(by_metric.values()), rows)[keys].reset_index(drop=True)
    # A CSV file doesn't keep the type of `split`.
    with suppress(ValueError):
        scores["split"] = pd.to_numeric(scores["split"])
    for metric, metric_rows in by_metric.items():
        scores[metric] = metric_rows["value"].to_numpy(float)
    return scores
