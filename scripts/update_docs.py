"""Write the reference run's tallies, tables and forest plot into the README and the manual.

A page marks each generated part with ``<!-- begin NAME -->`` and ``<!-- end NAME -->``.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from copolylib.files import write_bytes_atomically
from copolylib.runner.ledger import count_verdicts, get_paper
from copolylib.runner.report import PAPERS, render_forest_plot
from copolylib.study.claims import SCOPES, get_claim_sort_key, load_claims
from copolylib.study.ledger_rows import LedgerRow, format_claimed_value, format_estimate
from copolylib.study.reference import read_reference_claims
from copolylib.study.verdicts import NOT_REPRODUCED, NOT_TESTABLE, VERDICTS

ROOT = Path(__file__).parents[1]
PAGES = ("README.md", "docs/replication.md")
BLOCK_PATTERN = re.compile(r"<!-- begin (.+?) -->\n.*?<!-- end \1 -->", re.DOTALL)


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([str(cell).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def select_rows(paper: str, scopes: Sequence[str] = SCOPES) -> list[LedgerRow]:
    rows = read_reference_claims().values()
    selected = [
        row for row in rows if get_paper(row["notebook"]) == paper and row["scope"] in scopes
    ]
    return sorted(selected, key=lambda row: get_claim_sort_key(row["id"]))


def format_tallies(scopes: Sequence[str]) -> str:
    lines = []
    for scope in scopes:
        for paper in PAPERS:
            if counts := count_verdicts(select_rows(paper), scope):
                label = f"{paper}, {scope}" if len(scopes) > 1 else paper
                lines.append([label, *(counts[verdict] for verdict in VERDICTS)])
    return format_table(["Paper", *map(str.capitalize, VERDICTS)], lines)


def format_claim_cells(row: LedgerRow) -> list[str]:
    verdict = f"**{row['verdict']}**" if row["verdict"] != NOT_TESTABLE else row["verdict"]
    claimed = format_claimed_value(row)
    is_exact = row["low"] and row["low"] == row["high"] and row["repeats"] == "1"
    repeats = f"n = {row['repeats']}" if row["repeats"] and not is_exact else ""
    return [
        f"{row['id']}: {verdict}",
        row["claim"],
        f"{row['statistic']}: {claimed}, margin {row['margin']}" if row["relation"] else "–",
        ", ".join(filter(None, [format_estimate(row), repeats])) or "–",
        row["data"],
    ]


def format_claims(paper: str) -> str:
    parts = []
    for scope in SCOPES:
        if rows := select_rows(paper, [scope]):
            header = [scope.capitalize(), "Claim", "Rule", "Ours (95% interval)", "Data"]
            parts.append(format_table(header, map(format_claim_cells, rows)))
    claims = load_claims()
    ids_by_causes: dict[str, list[str]] = {}
    for row in select_rows(paper):
        if row["verdict"] == NOT_REPRODUCED:
            ids_by_causes.setdefault(claims[row["id"]].causes, []).append(row["id"])
    if ids_by_causes:
        parts.append("Causes that we looked into, where a claim is not reproduced:")
        parts.append(
            "\n".join(f"- **{', '.join(ids)}.** {text}" for text, ids in ids_by_causes.items())
        )
    return "\n\n".join(parts)


def render_figure(scopes: Sequence[str]) -> bytes:
    rows_by_heading = {}
    for paper in PAPERS:
        for scope in scopes:
            if rows := [
                row for row in select_rows(paper, [scope]) if row["verdict"] != NOT_TESTABLE
            ]:
                rows_by_heading[f"{paper}: {scope}"] = rows
    return render_forest_plot(rows_by_heading)


def generate_files() -> dict[Path, bytes]:
    """Return the expected content of each file that depends on the reference run."""
    formatters = {f"claims {paper}": partial(format_claims, paper) for paper in PAPERS}
    formatters["tallies"] = partial(format_tallies, SCOPES[:1])
    formatters["other tallies"] = partial(format_tallies, SCOPES[1:])

    def replace_block(match: re.Match[str]) -> str:
        return f"<!-- begin {match[1]} -->\n\n{formatters[match[1]]()}\n\n<!-- end {match[1]} -->"

    contents = {
        ROOT / "figures/forest_replication.svg": render_figure(SCOPES[:1]),
        ROOT / "figures/forest_other.svg": render_figure(SCOPES[1:]),
    }
    for page in PAGES:
        text = (ROOT / page).read_text(encoding="utf-8")
        contents[ROOT / page] = BLOCK_PATTERN.sub(replace_block, text).encode()
    return contents


if __name__ == "__main__":
    for path, content in generate_files().items():
        write_bytes_atomically(path, content)
