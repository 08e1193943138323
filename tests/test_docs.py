"""The manual's Python examples run, and its links resolve."""

import re
from pathlib import Path

import pytest

from copolylib.datasets import DATASETS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read_examples(page):
    blocks = CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
    return [code for language, code in blocks if language == "python"]


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)$", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", list(filter(read_examples, PAGES)), ids=lambda page: page.name)
def test_python_examples_run(page, published, tmp_path, monkeypatch):
    examples = read_examples(page)
    for name in DATASETS:
        if any(f'load_dataset("{name}")' in code for code in examples):
            published(name)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for index, code in enumerate(examples, 1):
        exec(compile(code, f"{page.name}, example {index}", "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]+`", "", read_prose(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken.append(link)
    assert broken == []
