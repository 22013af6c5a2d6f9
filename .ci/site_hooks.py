"""Hooks for mkdocs: API entries with their types and examples, and typeset formulas."""

import html
import re
from pathlib import Path

import griffe
from latex2mathml.converter import convert

NAMES = re.compile(r"^<!-- table: names (\S+)[^\n]*-->\n(.*?)^<!-- end -->\n", re.M | re.S)
FORMULA = re.compile(r'<(span|div) class="arithmatex">\s*\\[(\[](.*?)\\[)\]]\s*</\1>', re.S)


class FencedExamples(griffe.Extension):
    """Markdown would take a docstring's bare example for a quotation."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(
                r"^>>> .*", r"```pycon\n\g<0>\n```", obj.docstring.value, flags=re.M | re.S
            )


def defined_at(path):
    """A function that is named after its own module would be taken for that module."""
    module = Path(__file__).parents[1] / "framework" / f"{path.replace('.', '/')}.py"
    return f"{path}.{module.stem}" if module.exists() else path


def on_page_markdown(markdown, **_):
    def entries(table):
        paths = re.findall(r'^- <a id="(.+?)">', table[2], re.M)
        return "".join(f"::: {defined_at(path)}\n\n" for path in paths)

    return NAMES.sub(entries, markdown)


def on_page_content(content, **_):
    """Browsers lay out MathML by themselves, so the site loads no script for it."""

    def typeset(formula):
        tag, display = formula[1], "block" if formula[1] == "div" else "inline"
        mathml = convert(html.unescape(formula[2]), display=display)
        return f'<{tag} class="arithmatex">{mathml}</{tag}>'

    return FORMULA.sub(typeset, content)
