"""Renders equations as MathML, which a browser typesets with no script and no network."""

import re

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

logger = logging.getLogger(__name__)

# A browser spaces | as a binary operator, and latex2mathml writes ± as an identifier.
SPACING_CORRECTIONS = {
    '<mo stretchy="false">&#x0007C;</mo>': '<mo stretchy="false" lspace="0" rspace="0">|</mo>',
    "<mi>&#x000B1;</mi>": "<mo>±</mo>",
}


def render_equation(translator: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    is_block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if is_block else "inline")
    for element, corrected in SPACING_CORRECTIONS.items():
        mathml = mathml.replace(element, corrected)
    # latex2mathml copies a command that it doesn't know into its output.
    for command in re.findall(r"\\[A-Za-z]+", mathml):
        logger.warning("latex2mathml does not support %s.", command, location=node)
    translator.body.append(f'<span class="equation">{mathml}</span>' if is_block else mathml)
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (render_equation, None), (render_equation, None))
