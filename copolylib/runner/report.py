"""The report of a results directory: index.html, claims.csv, and a page for each notebook."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

import jinja2

from copolylib.runner import forest_plot, ledger
from copolylib.runner.execution import Result
from copolylib.runner.manifest import load_run_manifest
from copolylib.runner.notebooks import get_title
from copolylib.runner.result_files import read_records, write_rows
from copolylib.study.claims import LEDGER_COLUMNS
from copolylib.study.ledger_rows import LedgerRow, format_estimate, format_verdict

# The citation and the DOI of each paper.
PAPERS = {
    "Tao 2022": ("Tao, Byrnes, Varshney and Li, iScience 2022", "10.1016/j.isci.2022.104585"),
    "Jiang 2020": ("Jiang, Hu, Marrone, Pilania and Yu, Materials 2020", "10.3390/ma13245701"),
    "Polyak 2025": ("Polyak et al., Analytical Sciences 2025", "10.1007/s44211-025-00780-2"),
}


@cache
def _get_template_environment() -> jinja2.Environment:
    # nbconvert is slow to import, and isn't needed until a notebook has finished.
    from nbconvert.filters import strip_ansi

    from copolylib.runner import markup

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("copolylib.runner"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        render_caption=markup.render_caption,
        render_markdown=markup.render_markdown,
        render_python=markup.render_python,
        strip_ansi=strip_ansi,
        compute_position=forest_plot.compute_position,
        compute_positions=forest_plot.compute_positions,
        format_estimate=format_estimate,
        format_tallies=ledger.format_tallies,
        format_verdict=format_verdict,
    )
    environment.globals.update(code_style=markup.CODE_STYLE, papers=PAPERS)
    return environment


def _render_template(template_name: str, **context: object) -> bytes:
    return _get_template_environment().get_template(template_name).render(context).encode()


def render_page(
    name: str, result: Result, page_names: Collection[str], is_failed_rerun: bool
) -> bytes:
    """Return an executed notebook as HTML, with links to the notebooks in `page_names`."""
    return _render_template(
        "notebook.html",
        title=get_title(result.node) or name,
        result=result,
        page_names=page_names,
        is_failed_rerun=is_failed_rerun,
    )


def render_forest_plot(rows_by_heading: Mapping[str, Sequence[LedgerRow]]) -> bytes:
    """Return an SVG file that shows each row's estimate, interval, claimed value and margin."""
    return _render_template("forest_figure.svg", rows_by_heading=rows_by_heading)


def write_index(output_directory: Path) -> None:
    """Write index.html and claims.csv for every notebook that has a record in the directory."""
    records = read_records(output_directory)
    sections = ledger.group_by_paper(output_directory, records)
    claims = [claim for section in sections.values() for claim in section.claims]
    manifest = load_run_manifest(output_directory)
    # The user may have edited either file while the notebooks ran.
    ledger_path = manifest.choose_path(output_directory / "claims.csv")
    index_path = manifest.choose_path(output_directory / "index.html")
    index = _render_template(
        "index.html",
        title="Replication report",
        sections=sections,
        records=records,
        agreement=ledger.summarize_agreement(sections),
        warnings=ledger.list_warnings(records),
        ledger_file=ledger_path.name,
        page_names={name for name in records if (output_directory / f"{name}.html").is_file()},
    )
    with manifest.write_files([ledger_path, index_path]) as temporary_paths:
        write_rows(temporary_paths[ledger_path], LEDGER_COLUMNS, claims)
        temporary_paths[index_path].write_bytes(index)
