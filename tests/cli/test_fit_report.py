"""`copolylib fit --report`."""

import base64
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

from copolylib.datasets import EXAMPLE_TABLE

MARKUP = "<b>Tg</b> & $x^$ 温度"


def read_table_under(page, heading):
    table = page.find("h3", string=heading).find_next("table")
    return [[cell.text for cell in row("td")] for row in table("tr")[1:]]


def test_report_is_self_contained_and_keeps_user_text_as_text(invoke):
    frame = pd.read_csv(EXAMPLE_TABLE)
    frame.loc[70, ["tg_c", "name_a"]] = 900, "<i>lot 7</i>"
    frame.rename(columns={"tg_c": MARKUP}).to_csv("mine.csv", index=False)
    arguments = ["fit", "mine.csv", "--target", MARKUP, "--model", "ridge", "--out", "m"]
    invoke(*arguments, "--report", "page.html")
    page = BeautifulSoup(Path("page.html").read_bytes(), "html.parser")
    assert page.h2.text == MARKUP
    assert not page(["b", "i", "script", "link", "a"])
    ((row, polymer, measured, _),) = read_table_under(page, "Suspect rows")
    assert (row, measured) == ("72", "900")
    assert polymer.startswith("<i>lot 7</i>")
    row, _, measured, *_ = read_table_under(page, "Largest residuals")[0]
    assert float(measured) == frame["tg_c"][int(row) - 2]
    assert len(page("img")) == 2
    for image in page("img"):
        svg = base64.b64decode(image["src"].removeprefix("data:image/svg+xml;base64,"))
        assert f"Predicted {MARKUP}" in "".join(ElementTree.fromstring(svg).itertext())


def test_report_replaces_only_an_earlier_report(invoke):
    arguments = ["fit", EXAMPLE_TABLE, "--target", "tg_c", "--model", "mean", "--out", "m"]
    Path("page.html").write_text("<p>mine</p>")
    assert "--force" in invoke(*arguments, "--report", "page.html", status=1).err
    assert not Path("m").exists()
    invoke(*arguments, "--report", "page.html", "--force")
    invoke(*arguments, "--report", "page.html")


def test_report_of_spectra_lists_scan_with_foreign_band(invoke, spectra):
    frame, wavenumbers = spectra.reset_index(drop=True), spectra.columns[2:]
    band = np.exp(-(((wavenumbers.astype(float) - 1550) / 30) ** 2))
    frame.loc[10, wavenumbers] += band.to_numpy() * frame[wavenumbers].max(axis=None) / 2
    frame.to_csv("s.csv", index=False)
    invoke("fit", "s.csv", "--target", "ds", "--model", "pls", "--out", "m", "--report", "r.html")
    page = BeautifulSoup(Path("r.html").read_bytes(), "html.parser")
    assert len(page("img")) == 3
    assert "12" in [row[0] for row in read_table_under(page, "Unusual spectra")]
