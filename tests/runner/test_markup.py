"""Markdown as HTML."""

import pytest
from bs4 import BeautifulSoup

from copolylib.files import SHIPPED_NOTEBOOKS
from copolylib.runner import markup, notebooks


def test_shipped_formulas_convert_to_mathml():
    cells = [
        cell
        for path in SHIPPED_NOTEBOOKS.glob("*.ipynb")
        for cell in notebooks.read_node(path).cells
        if cell.cell_type == "markdown"
    ]
    document = BeautifulSoup(
        "".join(markup.render_markdown(cell.source, ()) for cell in cells), "html.parser"
    )
    assert document.select("math")
    assert not document.select(".latex")
    # A command that the converter doesn't know comes through as it was typed.
    assert [formula.text for formula in document.select("math") if "\\" in formula.text] == []


@pytest.mark.parametrize("header", ["<b>Tg</b>", "$x_$", r"$\text{<i>}$", "cost in $ or US$"])
def test_caption_shows_column_header_as_text(header):
    caption = BeautifulSoup(markup.render_caption(f"Measured {header}."), "html.parser")
    assert caption.text.strip() == f"Measured {header}."
    assert [tag.name for tag in caption.find_all()] == ["p"]
