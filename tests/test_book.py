"""The book's extensions, on small inputs. `make book` checks the whole site."""

import re
import runpy
import sys
from pathlib import Path
from types import ModuleType

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from sphinx.cmd.build import build_main

from book.extensions.api_reference import format_module_page
from book.extensions.manual import GLOSSARY_ENTRY_PATTERN, list_manual_pages
from book.extensions.site_check import find_site_errors

ROOT = Path(__file__).parents[1]
PNG_BASE64 = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def make_cell(source, tag, printed):
    output = new_output("stream", text=printed)
    return new_code_cell(source, metadata={"tags": [tag]}, outputs=[output])


def build_site(directory, cells):
    """Build one lesson with the book's configuration, and return Sphinx's exit status."""
    for name in ("book", "notebooks"):
        (directory / name).mkdir()
    (directory / "README.md").write_text("---\norphan: true\n---\n# Title\n")
    toctree = "```{toctree}\n../notebooks/03_lesson\napi/index\n```"
    (directory / "book/index.md").write_text(f"# Title\n\n{toctree}\n")
    metadata = {"language_info": {"name": "python"}}
    notebook = new_notebook(cells=[new_markdown_cell("# Lesson"), *cells], metadata=metadata)
    nbformat.write(notebook, directory / "notebooks/03_lesson.ipynb")
    options = ["--quiet", "--fail-on-warning", "--conf-dir", ROOT / "book"]
    options += ["--define", "api_packages=copolylib.errors"]
    return build_main(list(map(str, [*options, directory, directory / "site"])))


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    directory = tmp_path_factory.mktemp("book")
    figure = new_output(
        "display_data", {"image/png": PNG_BASE64}, metadata={"image/png": {"alt": "A parity plot"}}
    )
    cells = [
        new_markdown_cell("Inline $|x| \\pm 1$.\n\n$$\\frac{a}{b}$$"),
        new_code_cell("raise RuntimeError", outputs=[figure]),
        make_cell("secret_claim = 1", "bookkeeping", "visible_verdict"),
        make_cell(
            "def visible_signature():\n    ### BEGIN SOLUTION\n    return secret_solution\n"
            "    ### END SOLUTION",
            "solution",
            "secret_result",
        ),
        make_cell("secret_unmarked = 1", "solution", ""),
        make_cell(
            "assert visible_check\n### BEGIN HIDDEN TESTS\nassert secret_test\n"
            "### END HIDDEN TESTS\nprint(visible_tail)",
            "check",
            "secret_confirmation",
        ),
        new_markdown_cell("secret_answer\n\n- secret_rubric", metadata={"tags": ["answer"]}),
        new_markdown_cell("## References\n\nvisible_reference"),
    ]
    assert build_site(directory, cells) == 0
    html = (directory / "site/notebooks/03_lesson.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser").article


def test_lesson_folds_exactly_the_solutions_and_bookkeeping(lesson):
    names_by_is_folded = {True: set(), False: set()}
    for text in lesson.find_all(string=True):
        is_folded = text.find_parent("details", open=False) is not None
        names_by_is_folded[is_folded].update(re.findall(r"(?:secret|visible)_(\w+)", text))
    visible = {"verdict", "signature", "check", "tail", "reference"}
    assert names_by_is_folded[False] == visible
    assert names_by_is_folded[True] - {"signature"} == {
        "claim", "solution", "result", "unmarked", "test", "confirmation", "answer", "rubric"
    }  # fmt: skip


def test_lesson_has_its_number_and_mathml(lesson):
    assert lesson.h1.text.startswith("03 · Lesson")
    assert [math["display"] for math in lesson("math")] == ["inline", "block"]
    operators = [(operator.text, operator.get("lspace")) for operator in lesson.math("mo")]
    assert operators == [("|", "0"), ("|", "0"), ("±", None)]
    assert lesson.mfrac.text == "ab"


def test_figure_has_alt_text_and_links_to_its_file(lesson):
    assert lesson.img["alt"] == "A parity plot"
    assert lesson.img.parent["href"] == lesson.img["src"]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (r"$\unknown x$", r"does not support \unknown"),
        ("![Logo](https://example.invalid/logo.png)", "loads a remote resource"),
    ],
)
def test_warning_fails_the_build(markdown, expected, tmp_path, capsys):
    assert build_site(tmp_path, [new_markdown_cell(markdown)]) == 1
    assert expected in capsys.readouterr().err


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<a href="https://example.invalid">', None),
        ('<a href="b%20c.html?q=1#part"><a href="#"><img src="data:image/png;base64,AA">', None),
        ('<script src="//example.invalid/a.js"></script>', "remote resource"),
        ('<link rel="stylesheet" href="https://example.invalid/a.css">', "remote resource"),
        ('<style>@import "https://example.invalid/a.css";</style>', "remote resource"),
        ('<p style="background: url(https://example.invalid/a.png)">', "remote resource"),
        ('<img src="a.png">', "missing file"),
        ('<a href="../outside.html">', "missing file"),
        ('<a href="b%20c.html#other">', "missing anchor"),
        ('<a href="#part">', "missing anchor"),
    ],
)
def test_site_check_reports_page_errors(html, expected, tmp_path):
    site_directory = tmp_path / "site"
    site_directory.mkdir()
    (tmp_path / "outside.html").touch()
    (site_directory / "a.html").write_text(html)
    (site_directory / "b c.html").write_text('<p id="part">')
    errors = list(find_site_errors(site_directory))
    assert [expected in error for error in errors] == ([True] if expected else [])


def test_site_check_reports_remote_font(tmp_path):
    (tmp_path / "a.css").write_text("@font-face { src: url('https://example.invalid/a.woff2') }")
    expected = "a.css loads a remote resource: https://example.invalid/a.woff2"
    assert list(find_site_errors(tmp_path)) == [expected]


def test_manual_pages_follow_the_readme_table(tmp_path):
    (tmp_path / "docs").mkdir()
    for name in "abcd":
        (tmp_path / f"docs/{name}.md").touch()
    (tmp_path / "README.md").write_text("See [B](docs/b.md).\n[C](docs/c.md) [B](docs/b.md)")
    assert list_manual_pages(tmp_path, "../docs/d\n") == ["../docs/c", "../docs/b", "../docs/a"]


def test_api_page_links_to_an_object_that_another_page_documents():
    module = ModuleType("second")
    vars(module).update(__all__=["shared", "own"], shared=min, own=max, unlisted=sum)
    page = format_module_page(module, {min: "first.shared"})
    assert re.findall(r"autofunction:: (\w+)", page) == ["own"]
    assert re.findall(r"~(\S+)", page) == ["first.shared", "second.own"]


def test_api_reference_covers_the_public_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    expected = runpy.run_path(ROOT / "tests/test_api.py")["PUBLIC_MODULES"]
    assert runpy.run_path(ROOT / "book/conf.py")["api_packages"] == expected


def test_glossary_references_are_defined():
    text = (ROOT / "docs/glossary.md").read_text(encoding="utf-8")
    definitions = [definition for _, definition in GLOSSARY_ENTRY_PATTERN.findall(text)]
    assert len(definitions) == text.count("\n**")
    used = set(re.findall(r"\[([^\]]+)\]$", "\n".join(definitions), re.MULTILINE))
    assert used == set(re.findall(r"^\[(.+)\]: ", text, re.MULTILINE))


def test_bibliography_has_every_cited_doi():
    def read_dois(path):
        return set(re.findall(r"doi:(10\.\d+/[\w.-]*\w)", path.read_text(encoding="utf-8")))

    paths = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]
    cited = set().union(*map(read_dois, paths))
    assert cited - read_dois(ROOT / "docs/bibliography.md") == set()
