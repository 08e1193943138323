"""`copolylib screen`: rank compositions of named monomers by the chance of meeting a goal."""

import argparse
import re
from functools import partial
from typing import TYPE_CHECKING

from copolylib.cli.arguments import (
    Subparsers,
    add_assignments_option,
    add_force_option,
    add_monomer_table_option,
    add_subcommand,
    collect_assignments,
    parse_path,
    parse_positive_integer,
)
from copolylib.cli.formatting import MAX_LISTED_ITEMS, format_count
from copolylib.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from copolylib.models import Predictor

_BOUNDS = re.compile(r"(?P<name>.+)=\s*(?P<low>[\d.]*)%?(?:[:-](?P<high>[\d.]*)%?)?")


def _parse_bounds(text: str) -> tuple[str, tuple[float, float]]:
    """Parse ``NAME=LOW:HIGH``, in which either bound may be left out, or ``NAME=PERCENT``."""
    try:
        if (match := _BOUNDS.fullmatch(text)) and (match["low"] or match["high"]):
            high = match["low"] if match["high"] is None else match["high"] or 100
            return match["name"].strip(), (float(match["low"] or 0), float(high))
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must have the form NAME=LOW:HIGH, in percent; got {text!r}")


def add_parser(subparsers: Subparsers) -> None:
    """Add the `screen` subcommand."""
    parser = add_subcommand(
        subparsers, "screen", "rank compositions by the chance of meeting a goal", run_command
    )
    parser.add_argument("model", type=parse_path, metavar="MODEL", help="a file that fit wrote")
    parser.add_argument(
        "--goal", type=float, required=True, metavar="VALUE", help="in the unit of the target"
    )
    parser.add_argument(
        "--monomers",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="names, abbreviations or SMILES (default: the 20 most frequent in training)",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="VALUE",
        help="the largest acceptable deviation (default: the cross-validated RMSE)",
    )
    parser.add_argument("--target", metavar="COLUMN", help="which of a model's several targets")
    parser.add_argument(
        "--bounds",
        type=_parse_bounds,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=LOW:HIGH",
        help="percentages of a monomer; with LOW above 0, it is in every composition",
    )
    parser.add_argument(
        "--basis", choices=["mol", "wt"], default="mol", help="of all percentages (default: mol)"
    )
    parser.add_argument(
        "--max-monomers", type=int, choices=[2, 3], default=3, help="in a polymer (default: 3)"
    )
    parser.add_argument(
        "--min-percent",
        type=float,
        default=5,
        metavar="PERCENT",
        help="of each monomer in a polymer (default: 5)",
    )
    parser.add_argument("--step", type=float, default=1, metavar="PERCENT", help="(default: 1)")
    parser.add_argument(
        "--architecture",
        choices=["random", "block", "gradient", "alternating"],
        help="(default: random, if the model knows it)",
    )
    add_assignments_option(
        parser, "--extra", "COLUMN=VALUE", "an extra column (default: its median or mode)"
    )
    listing = parser.add_mutually_exclusive_group()
    listing.add_argument(
        "--per-set",
        type=parse_positive_integer,
        metavar="N",
        help="the most compositions to list for one set of monomers",
    )
    listing.add_argument(
        "--suggest",
        type=parse_positive_integer,
        metavar="N",
        help="list a varied batch of N next experiments",
    )
    add_monomer_table_option(parser)
    parser.add_argument(
        "--out", type=parse_path, metavar="FILE", help="a .csv, .tsv or .xlsx file for all rows"
    )
    add_force_option(parser)


def _select_predictor(predictors: list[Predictor], target: str | None) -> Predictor:
    from copolylib.cli.saved_models import find_name

    targets = [predictor.target_ for predictor in predictors]
    if target is not None:
        return predictors[targets.index(find_name(target, targets, "target"))]
    if len(predictors) > 1:
        raise InputError(
            f"The model predicts {', '.join(targets)}. Say which one the goal is for, as in "
            f'--target "{targets[0]}".'
        )
    return predictors[0]


def _check_output(arguments: argparse.Namespace, extra: list[str]) -> None:
    from copolylib.cli.prediction_files import is_screen_file
    from copolylib.files import check_output_path
    from copolylib.io import check_table_path

    check_table_path(arguments.out)
    check_output_path(
        arguments.out,
        kind="an unedited screen",
        is_same_kind=partial(is_screen_file, extra=extra),
        inputs=filter(None, [arguments.model, arguments.monomer_table]),
        force=arguments.force,
    )


def _print_settings(
    ranked: pd.DataFrame, predictor: Predictor, goal: float, extra_values: dict[str, str]
) -> None:
    print(
        f"Goal: {predictor.target_} = {goal:g} +/- {ranked.attrs['tolerance']:g}. Tried "
        f"{format_count(ranked.attrs['candidate_count'], 'composition')} of "
        f"{format_count(ranked.attrs['set_count'], 'set')} of monomers, as "
        f"{ranked['architecture'].iloc[0]} copolymers."
    )
    for name in predictor.extra:
        value = ranked[name].iloc[0]
        origin = "" if name in extra_values else ", as is typical of the training rows"
        print(f"{name} is {f'{value:g}' if isinstance(value, float) else value}{origin}.")


def _print_rows(rows: pd.DataFrame, predictor: Predictor, others: list[Predictor]) -> None:
    from copolylib.cli.saved_models import format_prediction

    def format_column(model: Predictor, suffix: str) -> pd.Series:
        return rows[f"{model.target_}_{suffix}"].apply(format_prediction, args=(model,))

    table = rows[["monomers", "mol%", "wt%"]].assign(chance=rows["chance"].map("{:.0%}".format))
    table[predictor.target_] = format_column(predictor, "pred")
    table["90% interval"] = (
        format_column(predictor, "low") + " to " + format_column(predictor, "high")
    )
    for other in others:
        values, is_in_domain = format_column(other, "pred"), rows[f"{other.target_}_in_domain"]
        table[other.target_] = values.where(is_in_domain, values + " (out of domain)")
    novelty = rows["novelty"]
    table["novelty"] = novelty.where(rows["in_domain"], "OUT OF DOMAIN: " + novelty)
    print(f"\n{table.reset_index().to_string(index=False)}\n")


def run_command(arguments: argparse.Namespace) -> int:
    """Print the best compositions, or the suggested ones, and write all of them to `--out`."""
    from threadpoolctl import threadpool_limits

    from copolylib.cli.saved_models import load_predictor, parse_extra_values, round_floats
    from copolylib.io import write_table
    from copolylib.models.multi_target import list_predictors
    from copolylib.screening import screen_compositions

    predictors = list_predictors(load_predictor(arguments.model))
    predictor = _select_predictor(predictors, arguments.target)
    if arguments.out is not None:
        _check_output(arguments, predictor.extra)
    extra_values = parse_extra_values(predictor, arguments.extra)
    # One BLAS thread per batch, with the batches in parallel.
    with threadpool_limits(1):
        ranked = screen_compositions(
            predictor,
            arguments.goal,
            arguments.monomers,
            tolerance=arguments.tolerance,
            bounds=collect_assignments(arguments.bounds, "--bounds"),
            basis=arguments.basis,
            max_monomers=arguments.max_monomers,
            min_percent=arguments.min_percent,
            step=arguments.step,
            architecture=arguments.architecture,
            extra=extra_values,
            per_set=arguments.per_set,
            suggest=arguments.suggest,
            monomer_table=arguments.monomer_table,
        )
    _print_settings(ranked, predictor, arguments.goal, extra_values)

    # As in the output of `predict`, the predictions come last.
    last_headers = [f"{predictor.target_}_{suffix}" for suffix in ("pred", "low", "high")]
    last_headers += ["in_domain", "novelty", "nearest_training"]
    others = [other for other in predictors if other is not predictor]
    table = ranked.drop(columns=last_headers)
    for other in others:
        predictions = other.predict_table(ranked).drop(columns=["novelty", "nearest_training"])
        table = table.join(predictions.rename(columns={"in_domain": f"{other.target_}_in_domain"}))
    table = table.join(ranked[last_headers])

    listed = table if arguments.suggest else table.head(MAX_LISTED_ITEMS)
    _print_rows(listed, predictor, others)
    deviations = (table[last_headers[0]] - arguments.goal).abs()
    if deviations.min() > ranked.attrs["tolerance"]:
        print("No listed composition is predicted to meet the goal. Try other monomers or bounds.")
    if arguments.out is not None:
        write_table(round_floats(table).reset_index(), arguments.out)
        print(f"Saved {format_count(len(table), 'row')} to {arguments.out}.")
    elif len(listed) < len(table):
        print(f"These are the first {len(listed)} of {len(table):,} rows; --out saves them all.")
    return 0
