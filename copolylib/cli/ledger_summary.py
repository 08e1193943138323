"""What `copolylib run` prints at its end: the ledger on one screen."""

import shutil
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from copolylib.runner import ledger
from copolylib.runner.ledger import Comparison
from copolylib.study.ledger_rows import format_claimed_value, format_estimate, format_verdict
from copolylib.study.run_record import RunRecord
from copolylib.study.verdicts import NOT_TESTABLE

MAX_LINE_WIDTH = 120
MIN_TABLE_ROW_COUNT = 5
MIN_CLAIM_WIDTH = 20
HEADER = ["Id", "Claim", "Claimed", "Reference (95%)", "Reference verdict", "This run"]


def _format_own_result(comparison: Comparison) -> str:
    row = comparison.row
    if not comparison.is_tested:
        return "–"
    if comparison.is_within_range is None:
        return f"{format_estimate(row)}, {format_verdict(row)}"
    outcome = "in range" if comparison.is_within_range else "OUT OF RANGE"
    if comparison.is_contradicted:
        outcome = row["verdict"].upper()
    return f"{float(row['estimate']):.3g}, {outcome}"


def _format_cells(comparison: Comparison) -> list[str]:
    row, reference = comparison.row, comparison.reference
    return [
        row["id"],
        row["claim"],
        format_claimed_value(row) or row["published"],
        format_estimate(reference) if reference else "–",
        reference["verdict"] if reference else "–",
        _format_own_result(comparison),
    ]


def _format_table(comparisons: Sequence[Comparison], line_width: int) -> list[str]:
    rows = [HEADER, *map(_format_cells, comparisons)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    other_width = sum(widths) - widths[1] + 2 * (len(widths) - 1)
    widths[1] = min(widths[1], line_width - other_width)
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        if widths[1] < min(MIN_CLAIM_WIDTH, max(len(other[1]) for other in rows)):
            del cells[1]
        elif len(row[1]) > widths[1]:
            cells[1] = row[1][: widths[1] - 1] + "…"
        lines.append("  ".join(cells).rstrip())
    return lines


def _get_priority(comparison: Comparison) -> tuple[bool, ...]:
    is_expected = not comparison.is_contradicted and comparison.is_within_range is not False
    return is_expected, not comparison.is_tested, comparison.row["scope"] != "replication"


def print_summary(output_directory: Path, records: Mapping[str, RunRecord]) -> None:
    """Print as many claims as fit the terminal, surprises first, and then the tallies."""
    columns, line_count = shutil.get_terminal_size((100, 40))
    line_width = min(columns, MAX_LINE_WIDTH)
    sections = ledger.group_by_paper(output_directory, records)
    footer = []
    for paper, section in sections.items():
        label = "reference run" if section.reference_claims else "this run"
        if tallies := ledger.format_tallies(section.reference_claims or section.claims):
            footer.append(f"{paper} ({label}), {tallies[0]}")
    footer += [ledger.summarize_agreement(sections), *ledger.list_warnings(records)]
    footer = [line for text in footer for line in textwrap.wrap(text, line_width)]
    footer.append(f"Report, with every claim: {output_directory / 'index.html'}")

    comparisons = [
        comparison
        for section in sections.values()
        for comparison in section.comparisons
        if comparison.is_tested
        or (comparison.reference or comparison.row)["verdict"] != NOT_TESTABLE
    ]
    # Two blank lines, the header, the count of omitted rows and the shell's prompt.
    row_limit = max(MIN_TABLE_ROW_COUNT, line_count - len(footer) - 5)
    selected = sorted(comparisons, key=_get_priority)[:row_limit]
    if selected:
        print("", *_format_table(sorted(selected, key=comparisons.index), line_width), sep="\n")
    if len(selected) < len(comparisons):
        print(f"… and {len(comparisons) - len(selected)} more in the report.")
    print("", *footer, sep="\n")
