"""Warns if the built site loads a remote resource, or has a broken internal link."""

import os
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import override
from urllib.parse import unquote, urlsplit

from sphinx.application import Sphinx
from sphinx.util import logging

logger = logging.getLogger(__name__)

CSS_URL_PATTERN = re.compile(r"""(?:url\(\s*["']?|@import\s*["'])([^"')]+)""")


class Page(HTMLParser):
    """The anchors and hyperlinks of an HTML or CSS file, and the resources that it loads."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str] = set()
        self.links: set[str] = set()
        self.resources: set[str] = set()
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".css":
            self.resources.update(CSS_URL_PATTERN.findall(text))
        else:
            self.feed(text)

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if name == "id" and value:
                self.anchors.add(value)
            elif name in ("href", "src", "data", "poster") and value:
                (self.links if tag == "a" else self.resources).add(value)
            elif name == "style" and value:
                self.resources.update(CSS_URL_PATTERN.findall(value))

    @override
    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "style":
            self.resources.update(CSS_URL_PATTERN.findall(data))


def find_site_errors(site_directory: Path) -> Iterator[str]:
    """Yield a message for each remote resource, missing file and missing anchor."""
    paths = sorted([*site_directory.rglob("*.html"), *site_directory.rglob("*.css")])
    # The theme copies its Jinja macros into _static.
    pages = {path: Page(path) for path in paths if not path.match("_static/*.html")}
    for path, page in pages.items():
        name = path.relative_to(site_directory).as_posix()
        for url in sorted(page.links | page.resources):
            parts = urlsplit(url)
            if parts.scheme or parts.netloc:
                if url in page.resources and parts.scheme != "data":
                    yield f"{name} loads a remote resource: {url}"
                continue
            target = Path(os.path.normpath(path.parent / (unquote(parts.path) or path.name)))
            if not (target.is_relative_to(site_directory) and target.is_file()):
                yield f"{name} refers to a missing file: {url}"
            elif target in pages and unquote(parts.fragment) not in {"", *pages[target].anchors}:
                yield f"{name} refers to a missing anchor: {url}"


def check_site(app: Sphinx, exception: Exception | None) -> None:
    if exception is None:
        for message in find_site_errors(Path(app.outdir)):
            logger.warning("%s", message)


def setup(app: Sphinx) -> None:
    # After the other extensions have copied their static files.
    app.connect("build-finished", check_site, priority=900)
