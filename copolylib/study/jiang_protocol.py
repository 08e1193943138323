"""The tables that Jiang et al. published, and our scores in the same form."""

import pandas as pd

from copolylib.evaluation import score_groups

METRICS = ["r2", "mae", "rmse"]
# The suffix of a condition whose rows score a whole shuffle, not one fold.
POOLED = ", pooled"
MISSING_INPUTS = ["fraction", "Mw", "PDI", "Mw and PDI"]

INPUT_STATISTICS = pd.DataFrame(
    [[67.1, 31.5, 100, 0, 74.5], [1159.8, 1313.86, 5240.4, 47, 505], [2.6, 1.1, 6.9, 1.1, 2.5]],
    index=["Fraction of A (%)", "Mw (kg/mol)", "PDI"],
    columns=["mean", "std", "max", "min", "median"],
)
# Tables 1 and 2: each metric on the five folds, then the "average", which seems to be pooled.
_FOLD_SCORES = {
    "pha-dnn": [
        [0.799, 0.883, 0.857, 0.824, 0.914, 0.869],
        [3.792, 3.970, 4.976, 3.745, 3.541, 4.010],
        [5.147, 5.356, 6.522, 4.775, 4.643, 5.339],
    ],
    "SVM": [
        [0.684, 0.828, 0.766, 0.791, 0.778, 0.783],
        [3.981, 4.075, 6.285, 3.937, 4.436, 4.548],
        [6.403, 6.488, 8.361, 5.206, 7.449, 6.871],
    ],
    "LASSO": [
        [0.607, 0.802, 0.768, 0.648, 0.610, 0.714],
        [4.820, 4.258, 5.988, 4.986, 6.270, 5.259],
        [7.142, 6.963, 8.322, 6.763, 9.879, 7.892],
    ],
}
PUBLISHED_RMSE = {name: rows[-1][-1] for name, rows in _FOLD_SCORES.items()} | {
    "copies, then split": 4.748
}
# Tables 3, 5, 6 and 7, whose columns follow MISSING_INPUTS.
_MISSING_INPUT_SCORES = {
    "removed": [
        [0.578, 0.861, 0.859, 0.846],
        [7.269, 4.086, 4.206, 4.520],
        [9.586, 5.511, 5.543, 5.800],
    ],
    "mean": [
        [0.423, 0.866, 0.865, 0.864],
        [8.819, 4.055, 4.086, 4.083],
        [11.215, 5.410, 5.416, 5.448],
    ],
    "minimum": [
        [-1.488, 0.857, 0.835, 0.807],
        [20.146, 4.302, 4.590, 5.204],
        [23.290, 5.575, 5.994, 6.494],
    ],
    "maximum": [
        [0.053, 0.711, 0.688, 0.210],
        [10.512, 6.383, 6.937, 11.474],
        [14.370, 7.942, 8.247, 13.123],
    ],
}
MISSING_INPUT_SCORES = pd.concat(
    {
        "complete": pd.DataFrame([[0.897, 3.592, 4.812]], ["none"], METRICS),
        **{
            remedy: pd.DataFrame(rows, METRICS, MISSING_INPUTS).T
            for remedy, rows in _MISSING_INPUT_SCORES.items()
        },
    },
    names=["remedy", "missing"],
)


def score_folds(predictions: pd.DataFrame, fold_count: int) -> pd.DataFrame:
    """Score each fold of a repeated cross-validation, and each shuffle's folds pooled.

    Parameters
    ----------
    predictions : pandas.DataFrame
        The result of `copolylib.evaluation.fit_and_predict`, with a column `condition`.
    fold_count : int
        The number of consecutive splits that make one shuffle.

    Returns
    -------
    pandas.DataFrame
        `model`, `condition`, `split`, the `METRICS`, and `bias`, the mean error. In a pooled row,
        `condition` ends in `POOLED` and `split` is the index of the shuffle.
    """
    pooled = predictions.assign(
        condition=predictions["condition"] + POOLED, split=predictions["split"] // fold_count
    )
    rows = pd.concat([predictions, pooled], ignore_index=True)
    keys = ["model", "condition", "split"]
    errors = rows.assign(bias=rows["predicted"] - rows["measured"])
    return score_groups(rows, *keys)[keys + METRICS].join(
        errors.groupby(keys)["bias"].mean(), on=keys
    )


def select_pooled_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Select the rows that score whole shuffles.

    Parameters
    ----------
    scores : pandas.DataFrame
        The result of `score_folds`.

    Returns
    -------
    pandas.DataFrame
        Those rows, with `POOLED` removed from `condition`.
    """
    rows = scores[scores["condition"].str.endswith(POOLED)]
    return rows.assign(condition=rows["condition"].str.removesuffix(POOLED))


def compare_fold_scores(scores: pd.DataFrame, *models: str) -> pd.DataFrame:
    """Set the first shuffle's scores on the rows as written above those of Tables 1 and 2.

    Parameters
    ----------
    scores : pandas.DataFrame
        The result of `score_folds`.
    *models : {"pha-dnn", "SVM", "LASSO"}
        The models to show.

    Returns
    -------
    pandas.DataFrame
        Text, with a row for each model, source and metric, and a column for each fold.
    """
    groups = scores.groupby(["model", "condition"])[METRICS]
    tables = {}
    for model in models:
        folds, shuffles = (groups.get_group((model, f"as written{end}")) for end in ("", POOLED))
        fold_count = len(folds) // len(shuffles)
        rows = pd.concat([folds.head(fold_count), shuffles.head(1)])
        tables[model, "ours"] = rows.set_axis([*range(1, fold_count + 1), "pooled"]).T
        tables[model, "published"] = pd.DataFrame(
            _FOLD_SCORES[model], METRICS, [1, 2, 3, 4, 5, "pooled"]
        )
    table = pd.concat(tables)
    return _format_scores(table[[*table.columns.drop("pooled"), "pooled"]], digits=3)


def compare_missing_input_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Set the pooled scores with missing inputs beside those of Tables 3, 5, 6 and 7.

    Parameters
    ----------
    scores : pandas.DataFrame
        The result of `score_folds`, with the remedy as `model` and the input as `condition`.

    Returns
    -------
    pandas.DataFrame
        Text, with a row for each remedy and input. Our scores are means over the shuffles.
    """
    means = select_pooled_scores(scores).groupby(["model", "condition"])[[*METRICS, "bias"]].mean()
    tables = {"ours": means.reindex(MISSING_INPUT_SCORES.index), "published": MISSING_INPUT_SCORES}
    return _format_scores(pd.concat(tables, axis="columns"), digits=2)


def _format_scores(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    return table.map(lambda value: "" if pd.isna(value) else f"{value:z.{digits}f}")
