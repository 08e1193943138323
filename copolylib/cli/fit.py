"""`copolylib fit`: fit a model to a user's table or a data set, cross-validate it and save it."""

import argparse
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from copolylib.cli.arguments import (
    Subparsers,
    add_force_option,
    add_layout_options,
    add_monomer_table_option,
    add_subcommand,
    add_unit_option,
    collect_assignments,
    parse_path,
)
from copolylib.cli.formatting import format_list
from copolylib.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from copolylib.cli.fit_summary import FitSummary
    from copolylib.models import Predictor
    from copolylib.polymers import MonomerTable, TrainingRows


def add_parser(subparsers: Subparsers) -> None:
    """Add the `fit` subcommand."""
    parser = add_subcommand(
        subparsers, "fit", "fit a model to your own table or a data set, and save it", run_command
    )
    parser.add_argument(
        "table",
        nargs="?",
        metavar="TABLE",
        help="a CSV or Excel file, or the name of a data set such as tg-vinyl",
    )
    parser.add_argument(
        "--target",
        nargs="+",
        action="append",
        required=True,
        metavar="COLUMN",
        help="the columns to predict",
    )
    parser.add_argument("--model", metavar="NAME", help="(default: auto, or auto-ir for spectra)")
    parser.add_argument(
        "--extra",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="further columns for the model to read: numbers or categories, with gaps or not",
    )
    parser.add_argument(
        "--group", metavar="COLUMN", help="rows that share a value here are held out together"
    )
    add_layout_options(parser)
    add_monomer_table_option(parser)
    parser.add_argument(
        "--out", type=parse_path, required=True, metavar="MODEL", help="the file to write"
    )
    parser.add_argument(
        "--report",
        type=parse_path,
        metavar="FILE.html",
        help="also write a page of parity plots, residuals and suspect rows",
    )
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="(default: 1)")
    add_force_option(parser)
    add_unit_option(parser)


def _split_table_and_targets(arguments: argparse.Namespace) -> tuple[str, list[str]]:
    """Return TABLE and the targets. In `--target tg mine.csv`, argparse takes both for targets."""
    table = arguments.table
    if table is None:
        lists = [names for names in arguments.target if len(names) > 1]
        if not lists:
            raise InputError("TABLE is missing: give a file, or the name of a data set.")
        table = next((names for names in lists if parse_path(names[-1]).exists()), lists[-1]).pop()
    return table, [name for names in arguments.target for name in names]


def _load_dataset(name: str) -> tuple[pd.DataFrame, str, dict[str, str]]:
    """Return a data set, its credit, and the repeat units that its authors' names stand for."""
    from copolylib.datasets import DATASETS, load_dataset
    from copolylib.datasets.loaders import ENZYME_HYBRID_UNITS, MRI_UNITS

    if name not in DATASETS:
        raise InputError(
            f"{name} is neither a file nor a data set. The data sets are: {', '.join(DATASETS)}."
        )
    units = {"mri": MRI_UNITS, "enzyme-hybrids": ENZYME_HYBRID_UNITS}.get(name, {})
    return load_dataset(name), f"Data set {name}: {DATASETS[name].credit}.", units


def _check_outputs(arguments: argparse.Namespace, input_paths: list[Path]) -> None:
    from copolylib.models.saving import check_model_path

    check_model_path(arguments.out, inputs=input_paths, force=arguments.force)
    if arguments.report is not None:
        from copolylib.cli.fit_report import check_report_path

        if arguments.report.resolve() == arguments.out.resolve():
            raise InputError(f"--report and --out are one file, {arguments.out}.")
        check_report_path(arguments.report, input_paths, arguments.force)


def _choose_model_name(name: str | None, has_spectra: bool) -> str:
    from copolylib.models import COPOLYMER_MODELS, MODELS, SPECTRAL_MODELS

    if name is None:
        return "auto-ir" if has_spectra else "auto"
    if name == "keras":
        raise InputError("keras needs a build function, so fit it in Python; see docs/networks.md.")
    models = SPECTRAL_MODELS if has_spectra else COPOLYMER_MODELS
    suitable_names = [model_name for model_name in models if model_name != "keras"]
    if name in MODELS and name not in suitable_names:
        kind = "spectra" if has_spectra else "copolymers (no column `file`, and no wavenumbers)"
        raise InputError(f"{name} can't read a table of {kind}. Use {', '.join(suitable_names)}.")
    return name


def _select_own_names(units: dict[str, str], monomers: MonomerTable) -> dict[str, str]:
    """Return the entries of `units` that only the user's monomer table defines."""
    from copolylib.polymers import load_monomer_table

    shipped = load_monomer_table()
    return {
        name: unit
        for name, unit in units.items()
        if monomers.find_monomers(name) != shipped.find_monomers(name)
    }


def _read_spectra(
    training_sets: list[TrainingRows], directory: Path, unit: str | None
) -> tuple[pd.DataFrame, str]:
    """Return the absorbances of the rows that have any target, and a description of them."""
    import pandas as pd

    from copolylib.spectra import read_scans

    rows = pd.concat([rows.inputs for rows in training_sets])
    scans = read_scans(rows[~rows.index.duplicated()].sort_index(), directory, unit)
    return scans.absorbances, scans.describe()


def _prepare_fit(
    template: Predictor, model_name: str, rows: TrainingRows, absorbances: pd.DataFrame | None
) -> tuple[FitSummary, list[Hashable]]:
    """Return one target's unfitted predictor with its inputs, and the headers that it uses."""
    from sklearn.base import clone

    from copolylib.cli.fit_summary import FitSummary
    from copolylib.spectra import assign_samples

    used_headers, groups = [rows.measured.name, *rows.extra], rows.groups
    if absorbances is None:
        inputs, grouping = rows.table, "repeats of one polymer"
    else:
        inputs = absorbances.loc[rows.measured.index]
        samples = assign_samples(rows.inputs, rows.measured)
        sample_headers = " or ".join(map(str, [*samples.columns, rows.measured.name]))
        grouping = f"scans with the same {sample_headers}"
        if groups is None:
            groups = samples.groups
            used_headers += samples.columns
    if rows.groups is not None:
        grouping = f"rows with the same {rows.groups.name}"
        used_headers.append(rows.groups.name)
    return FitSummary(clone(template), model_name, rows, inputs, groups, grouping), used_headers


def run_command(arguments: argparse.Namespace) -> int:
    """Fit and save the model, and print what was read and the cross-validated scores."""
    from threadpoolctl import threadpool_limits

    from copolylib import MultiTargetPredictor, Predictor, make_model, save_model
    from copolylib.cli.unused_columns import list_unused_columns
    from copolylib.files import write_bytes_atomically
    from copolylib.models.validation import validate_seed
    from copolylib.polymers import load_monomer_table, parse_training_sets, read_input_table
    from copolylib.spectra import is_spectra_table, list_spectrum_files

    validate_seed(arguments.seed)
    table, targets = _split_table_and_targets(arguments)
    columns = collect_assignments(arguments.column, "--column")
    monomers = load_monomer_table(arguments.monomer_table)
    path = parse_path(table)
    if table == path.stem and (path.is_dir() or not path.exists()):
        sheet, credit, own_names = _load_dataset(table)
        notes = [credit]
    else:
        sheet = read_input_table(path, True, columns, monomers, arguments.sheet)
        notes, own_names = [], {}
    input_paths = [path, arguments.monomer_table, *list_spectrum_files(sheet, path.parent)]
    _check_outputs(arguments, list(filter(None, input_paths)))
    has_spectra = is_spectra_table(sheet)
    model_name = _choose_model_name(arguments.model, has_spectra)
    if has_spectra and (arguments.extra or columns):
        option = "--extra" if arguments.extra else "--column"
        raise InputError(f"{option} is for copolymers: a model of spectra reads only the spectra.")
    training_sets = parse_training_sets(
        sheet, targets, arguments.extra, arguments.group, not has_spectra, columns, monomers
    )

    template = Predictor(make_model(model_name, arguments.seed), seed=arguments.seed)
    absorbances, used_headers = None, list[Hashable]()
    if interpretation := training_sets[0].interpretation:
        own_names = own_names | _select_own_names(interpretation.units, monomers)
        template.set_params(model__extra=training_sets[0].extra, monomer_names=own_names or None)
        if columns:
            layout = {"columns": columns, "headers": list(interpretation.headers)}
            template.set_params(table_layout=layout)
        notes += interpretation.describe()
        used_headers += interpretation.headers
    else:
        absorbances, description = _read_spectra(training_sets, path.parent, arguments.unit)
        notes.append(description)
    summaries = []
    for rows in training_sets:
        summary, headers = _prepare_fit(template, model_name, rows, absorbances)
        summaries.append(summary)
        used_headers += headers
    # A misspelled header would otherwise go unnoticed.
    if unused_headers := list_unused_columns(sheet, used_headers, has_spectra):
        notes.append(f"Columns not used: {format_list(unused_headers)}.")
    for line in notes:
        print(line, flush=True)

    # One BLAS thread per fit, with the folds in parallel: faster, and the same on any core count.
    with threadpool_limits(1):
        predictors = [
            summary.predictor.fit(summary.inputs, summary.rows.measured, summary.groups)
            for summary in summaries
        ]
    model = MultiTargetPredictor.from_predictors(predictors) if predictors[1:] else predictors[0]
    save_model(model, arguments.out, force=arguments.force)
    if arguments.report is not None:
        from copolylib.cli.fit_report import render_report

        write_bytes_atomically(
            arguments.report, render_report(path.name, notes, summaries).encode()
        )
    for summary in summaries:
        print(f"\n{summary.format_text()}")
    print(f"\nSaved {' and '.join(map(str, filter(None, [arguments.out, arguments.report])))}.")
    return 0
