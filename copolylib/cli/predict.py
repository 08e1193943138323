"""`copolylib predict`: a saved model's predictions for a user's table, or for named polymers."""

import argparse
import logging
import re
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from copolylib.cli.arguments import (
    Subparsers,
    add_assignments_option,
    add_force_option,
    add_layout_options,
    add_monomer_table_option,
    add_subcommand,
    add_unit_option,
    collect_assignments,
    parse_path,
)
from copolylib.cli.formatting import format_count, format_list
from copolylib.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from copolylib.io import TableCells
    from copolylib.models import Predictor
    from copolylib.polymers import MonomerTable

TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")

logger = logging.getLogger(__name__)


def add_parser(subparsers: Subparsers) -> None:
    """Add the `predict` subcommand."""
    parser = add_subcommand(
        subparsers, "predict", "predict a table or a polymer with a saved model", run_command
    )
    parser.add_argument("model", type=parse_path, metavar="MODEL", help="a file that fit wrote")
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help='a CSV or Excel file, polymers such as "styrene/MMA 30:70", or a directory of spectra',
    )
    add_assignments_option(
        parser, "--extra", "COLUMN=VALUE", "one value for an extra column that the input lacks"
    )
    add_layout_options(parser)
    add_monomer_table_option(parser)
    parser.add_argument(
        "--out",
        type=parse_path,
        metavar="FILE",
        help="a .csv, .tsv or .xlsx file (default: standard output)",
    )
    add_force_option(parser)
    add_unit_option(parser)


def _find_table_path(inputs: list[str]) -> Path | None:
    """Return the file that `inputs` names, or None if they are polymers."""
    paths = [
        path
        for path in map(parse_path, inputs)
        if path.suffix.lower() in TABLE_EXTENSIONS or path.exists()
    ]
    if paths and len(inputs) > 1:
        raise InputError(f"Give one table or some polymers; got {paths[0]} among several inputs.")
    return paths[0] if paths else None


def _parse_polymers(texts: list[str], reads_beads: bool, monomers: MonomerTable) -> TableCells:
    """Return a table with one row for each polymer on the command line."""
    import pandas as pd

    from copolylib.io import TableCells
    from copolylib.polymers import parse_polymer

    rows = []
    for text in texts:
        if reads_beads and not re.fullmatch(r"[A-Za-z -]+", text):
            raise InputError(f"{text!r} is neither a file nor a sequence of beads such as AABAB.")
        try:
            row = {"sequence": text} if reads_beads else parse_polymer(text, monomers).iloc[0]
        except InputError as error:
            raise InputError(
                f'{text!r} is neither a file nor a polymer such as "styrene/MMA 30:70" (in '
                f"quotation marks): {error}"
            ) from None
        rows.append({header: str(value) for header, value in row.items()})
    frame = pd.DataFrame(rows).fillna("")
    headers = sorted(frame, key=lambda header: not header.startswith("smiles"))
    columns = {header: frame[header].tolist() for header in headers}
    return TableCells(pd.RangeIndex(1, len(texts) + 1), columns, None, delimiter=",")


def _read_scan_table(path: Path, sheet_name: str | None) -> TableCells:
    """Return the table of scans in `path`, or a listing of a directory or of a spectrum file."""
    from copolylib.io import TableCells
    from copolylib.polymers import read_input_cells
    from copolylib.spectra import is_spectra_table, list_spectra

    with suppress(InputError):
        cells = read_input_cells(path, sheet=sheet_name)
        if is_spectra_table(cells.to_frame(as_text=True)):
            return cells
    try:
        listing = list_spectra(path).fillna("")
    except InputError:
        # With a table's extension, the errors of a table are the more likely to apply.
        if path.suffix.lower() in TABLE_EXTENSIONS:
            return read_input_cells(path, sheet=sheet_name)
        raise
    columns = {str(name): column.tolist() for name, column in listing.items() if any(column)}
    return TableCells(listing.index, columns, None, delimiter=",")


def _get_scan_directory(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _check_output(
    arguments: argparse.Namespace, path: Path | None, cells: TableCells, sheet: pd.DataFrame
) -> None:
    from copolylib.cli.prediction_files import is_prediction_file
    from copolylib.files import check_output_path
    from copolylib.io import check_table_path
    from copolylib.spectra import list_spectrum_files

    check_table_path(arguments.out)
    spectrum_paths = [] if path is None else list_spectrum_files(sheet, _get_scan_directory(path))
    check_output_path(
        arguments.out,
        kind="an unedited table of predictions",
        is_same_kind=partial(is_prediction_file, table=cells),
        inputs=[*filter(None, [arguments.model, arguments.monomer_table, path]), *spectrum_paths],
        force=arguments.force,
    )


def _read_spectra(
    predictors: list[Predictor], sheet: pd.DataFrame, directory: Path, unit: str | None
) -> pd.DataFrame:
    import numpy as np

    from copolylib.spectra import read_absorbances

    grids = [getattr(predictor.model_, "wavenumbers_", ()) for predictor in predictors]
    grid = np.unique(np.concatenate(grids))
    return read_absorbances(sheet, directory, unit, grid if len(grid) else None)


def _recall_columns(predictor: Predictor, sheet: pd.DataFrame) -> dict[str, str]:
    """Return the `--column` options of the fit, if `sheet` describes its polymers in the same way.

    Without them, a ratio that the fit took by weight would now be read as molar.
    """
    from copolylib.polymers.schema import normalize_header

    if not (layout := predictor.table_layout):
        return {}
    standard_headers = {header for header in sheet if normalize_header(header)}
    if not standard_headers <= set(layout["headers"]) <= set(sheet):
        return {}
    options = " ".join(f"{name}={header}" for name, header in layout["columns"].items())
    logger.info("The table has the layout of the fit, so it is read with --column %s.", options)
    return layout["columns"]


def _add_extra_values(
    sheet: pd.DataFrame, values: dict[str, str], has_table: bool, extra: list[str]
) -> pd.DataFrame:
    """Add a column for each of `values` and, without a table, a gap for the rest of `extra`."""
    from copolylib.polymers import tokenize_header

    headers = [tokenize_header(header) for header in sheet]
    if repeated := [name for name in values if tokenize_header(name) in headers]:
        raise InputError(f"--extra gives {repeated[0]}, which the table has as a column.")
    return sheet.assign(**(values if has_table else dict.fromkeys(extra, "") | values))


def _print_predictions(
    texts: list[str], labels: list[str], predictors: list[Predictor], predictions: pd.DataFrame
) -> None:
    from copolylib.cli.saved_models import format_prediction

    for text, label, (_, row) in zip(texts, labels, predictions.iterrows(), strict=True):
        print(text if text == label else f"{text}  ({label})")
        for predictor in predictors:
            target = predictor.target_
            value, low, high = (
                format_prediction(row[f"{target}_{name}"], predictor)
                for name in ("pred", "low", "high")
            )
            print(f"  {target}: {value}  (90% interval: {low} to {high})")
        print(f"  {'In' if row['in_domain'] else 'OUT OF'} domain. Novelty: {row['novelty']}")
        if row["nearest_training"]:
            print(f"  Nearest training polymer: {row['nearest_training']}")


def run_command(arguments: argparse.Namespace) -> int:
    """Write the predictions, with their intervals and the applicability domain."""
    from copolylib.cli.saved_models import load_predictor, parse_extra_values, round_floats
    from copolylib.cli.unused_columns import list_unused_columns
    from copolylib.io import write_extended_table
    from copolylib.models.multi_target import list_predictors
    from copolylib.models.training_rows import format_row_labels
    from copolylib.polymers import parse_model_inputs, read_input_cells
    from copolylib.spectra import is_spectra_table

    model = load_predictor(arguments.model)
    predictors = list_predictors(model)
    first = predictors[0]
    columns = collect_assignments(arguments.column, "--column")
    extra_values = parse_extra_values(first, arguments.extra)
    monomers = first.load_monomer_table(arguments.monomer_table)
    path = _find_table_path(arguments.inputs)
    if path is not None and first.reads_spectra:
        cells = _read_scan_table(path, arguments.sheet)
    elif path is not None:
        cells = read_input_cells(path, columns, monomers, arguments.sheet)
    elif first.reads_spectra:
        raise InputError(
            f"The model reads a table of spectra, and {arguments.inputs[0]} is no file."
        )
    else:
        cells = _parse_polymers(arguments.inputs, first.reads_beads, monomers)
    sheet = cells.to_frame(as_text=True)
    if arguments.out is not None:
        _check_output(arguments, path, cells, sheet)

    # Standard output may hold the table, so the remarks go to the log.
    used_headers: list[Hashable] = [*first.extra]
    if path is not None and first.reads_spectra:
        inputs = _read_spectra(predictors, sheet, _get_scan_directory(path), arguments.unit)
    elif is_spectra_table(sheet):
        raise InputError("The model was fitted to copolymers, but the table holds spectra.")
    else:
        completed = _add_extra_values(sheet, extra_values, path is not None, first.extra)
        if path is not None and not columns:
            columns = _recall_columns(first, sheet)
        categorical = list(first.extra_encoder_.frequencies)
        targets = [predictor.target_ for predictor in predictors]
        inputs = parse_model_inputs(completed, first.extra, categorical, columns, monomers, targets)
        used_headers += inputs.interpretation.headers
        for line in inputs.interpretation.describe():
            logger.info("%s", line)
        for name, gap_count in inputs.frame[first.extra].isna().sum().items():
            if gap_count:
                rows = format_count(gap_count, "row" if path else "polymer")
                logger.info("No %s for %s: imputed, with a wider interval.", name, rows)
    predictions = round_floats(model.predict_table(inputs))
    if path is None and arguments.out is None:
        labels = format_row_labels(inputs, monomers).tolist()
        _print_predictions(arguments.inputs, labels, predictors, predictions)
        return 0

    replaced_headers = write_extended_table(cells, predictions, arguments.out)
    used_headers += replaced_headers
    if unused_headers := list_unused_columns(sheet, used_headers, first.reads_spectra):
        logger.info("Columns not used: %s.", format_list(unused_headers))
    if replaced_headers:
        logger.warning("Replaced the table's own columns: %s.", format_list(replaced_headers))
    if novel_count := int((~predictions["in_domain"]).sum()):
        logger.warning(
            "Outside the applicability domain (see the column novelty): %s of %s.",
            f"{novel_count:,}",
            format_count(len(predictions), "row"),
        )
    return 0
