"""A notebook's text and code as HTML that needs no script, and so no network."""

from collections.abc import Collection
from html import escape
from pathlib import PurePosixPath
from typing import override
from urllib.parse import quote, unquote, urlsplit

import mistune
from latex2mathml.converter import convert
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

CODE_STYLE = Markup(HtmlFormatter(style="friendly", nobackground=True).get_style_defs(".highlight"))

# A cell's embedded images: base64 text by MIME type, by file name.
type Attachments = dict[str, dict[str, str]]


def _convert_to_mathml(latex: str, display: str) -> str:
    try:
        return convert(latex, display=display)
    except Exception:  # latex2mathml's errors share no base class.
        return f'<code class="latex">{escape(latex)}</code>'


class _PageRenderer(IPythonRenderer):
    def __init__(self, page_names: Collection[str], attachments: Attachments | None) -> None:
        super().__init__(escape=False, anchor_link_text=" ", attachments=attachments)
        self.page_names = page_names

    @override
    def inline_math(self, body: str) -> str:
        return _convert_to_mathml(body, "inline")

    @override
    def block_math(self, body: str) -> str:
        return _convert_to_mathml(body, "block")

    @override
    def latex_environment(self, name: str, body: str) -> str:
        return _convert_to_mathml(rf"\begin{{{name}}}{body}\end{{{name}}}", "block")

    @override
    def link(self, text: str, url: str, title: str | None = None) -> str:
        """Link to another notebook's page, and unlink files that the report lacks."""
        url_parts = urlsplit(url)
        if url_parts.scheme or not url_parts.path:
            return super().link(text, url, title)
        path = PurePosixPath(unquote(url_parts.path))
        if path.suffix == ".ipynb" and path.stem in self.page_names:
            return super().link(text, f"{quote(path.stem)}.html#{url_parts.fragment}", title)
        return text


def render_markdown(
    text: str,
    page_names: Collection[str],
    attachments: Attachments | None = None,
) -> Markup:
    """Return a markdown cell as HTML, with links to the notebooks in `page_names`."""
    renderer = _PageRenderer(page_names, attachments)
    return Markup(MarkdownWithMath(renderer=renderer).render(text))


def render_caption(text: str) -> Markup:
    """Return a caption as HTML. Tags and dollar signs stay text: it may name a user's column."""
    return Markup(mistune.create_markdown(escape=True)(text))


def render_python(source: str) -> Markup:
    """Return Python code as highlighted HTML."""
    return Markup(highlight(source, PythonLexer(), HtmlFormatter()))
