"""Gives Sphinx's features to pages that stay plain Markdown for a code host."""

import re
import textwrap
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

GLOSSARY_ENTRY_PATTERN = re.compile(r"^\*\*(.+?)\.\*\* (.+(?:\n.+)*)", re.MULTILINE)


def list_manual_pages(root: Path, index_source: str) -> list[str]:
    """Return the pages of docs/ that no toctree names, in the order of the README's table."""
    readme = (root / "README.md").read_text(encoding="utf-8")
    pages = [f"docs/{path.stem}" for path in sorted(root.glob("docs/*.md"))]
    # The table is the README's last link to each page. A page that it omits has index -1: last.
    pages.sort(key=lambda page: readme.rfind(f"]({page}.md)") % len(readme))
    return [f"../{page}" for page in pages if f"../{page}" not in index_source.splitlines()]


def format_glossary_entry(match: re.Match[str]) -> str:
    return f"```{{glossary}}\n{match[1]}\n{textwrap.indent(match[2], '  ')}\n```"


def expand_source(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname == app.config.root_doc:
        pages = list_manual_pages(app.srcdir, source[0])
        source[0] = source[0].replace("MANUAL_PAGES", "\n".join(pages))
    elif docname == "docs/glossary":
        # Each term gets an anchor, and a search result of its own.
        source[0] = GLOSSARY_ENTRY_PATTERN.sub(format_glossary_entry, source[0])


def link_figures(app: Sphinx, doctree: nodes.document) -> None:
    """Give every image a width, because Sphinx links such an image to its full-size file."""
    for image in doctree.findall(nodes.image):
        if "width" not in image:
            image["width"] = "100%"
            image["classes"].append("natural-width")


def mark_wide_tables(app: Sphinx, doctree: nodes.document) -> None:
    """Mark the tables of prose that have too many columns to wrap on a phone."""
    for table in doctree.findall(nodes.table):
        has_prose = any(len(entry.astext()) > 40 for entry in table.findall(nodes.entry))
        if has_prose and table.next_node(nodes.tgroup)["cols"] > 3:
            table["classes"].append("wide")


def setup(app: Sphinx) -> None:
    app.connect("source-read", expand_source)
    app.connect("doctree-read", link_figures)
    app.connect("doctree-read", mark_wide_tables)
