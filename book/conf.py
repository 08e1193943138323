"""Sphinx configuration.

The source directory is the repository root, so a relative link has the same target in the book as
on a code host.
"""

import sys
import tomllib
from pathlib import Path

from pygments.lexers import TextLexer
from sphinx.highlighting import lexers

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

project = "copolylib"
author = "the copolylib contributors"
release = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "book.extensions.api_reference",
    "book.extensions.lessons",
    "book.extensions.manual",
    "book.extensions.mathml",
    "book.extensions.site_check",
]

root_doc = "book/index"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "book/index.md",
    "book/api/*.rst",
    "data/README.md",
    "docs/*.md",
    "notebooks/*.ipynb",
]
# Sphinx walks every directory that isn't excluded, and .venv is large.
exclude_patterns = [".*", "results", "site"]

nb_execution_mode = "off"
nb_merge_streams = True
nb_output_stderr = "remove"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath", "html_image"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
myst_update_mathjax = False
# Code hosts highlight CSV, and Pygments has no lexer for it.
lexers["csv"] = TextLexer()

api_packages = [
    "copolylib",
    "copolylib.course",
    "copolylib.datasets",
    "copolylib.evaluation",
    "copolylib.io",
    "copolylib.models",
    "copolylib.models.neural",
    "copolylib.models.spectral",
    "copolylib.polymers",
    "copolylib.screening",
    "copolylib.spectra",
    "copolylib.study",
]
default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
# Keeps the trailing underscore of a fitted attribute, such as model_.
strip_signature_backslash = True
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_title = f"copolylib {release}"
html_theme_options = {
    "use_fullscreen_button": False,
    "footer_content_items": [],
    "navbar_persistent": [],
}
html_context = {"default_mode": "light"}
html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_extra_path = ["root"]
html_domain_indices = False
html_use_index = False
# Excerpts are fetched, which a page opened from disk can't do, and they may quote a solution.
html_show_search_summary = False
