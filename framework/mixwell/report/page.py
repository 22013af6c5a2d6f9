"""A result as one HTML file that loads nothing else."""

from __future__ import annotations

import base64
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from typing import TYPE_CHECKING

import mixwell
from mixwell.errors import InputError
from mixwell.report.documents import command_of
from mixwell.report.sentences import printable
from mixwell.report.views import view_of
from mixwell.results import Displayed, Report

if TYPE_CHECKING:
    from jinja2 import Template


def require_report_extra() -> None:
    if not (find_spec("jinja2") and find_spec("matplotlib")):
        raise InputError(
            "reports need Jinja2 and matplotlib; install mixwell with its extra [report]"
        )


@cache
def _template() -> Template:
    import jinja2

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["text"] = printable
    return environment.from_string(files("mixwell.report").joinpath("page.html").read_text("utf-8"))


def to_html(result: Displayed, *, fragment: bool = False, **style: bool) -> str:
    """A `result` as a whole HTML page with pictures, or as a `fragment` to put inside another."""
    require_report_extra()
    from mixwell.plots import pictures
    from mixwell.plots.canvas import as_svg

    command = command_of(result)
    if isinstance(result, Report):
        style = {"explain": bool(result.asked), "all": not fragment, **style}
    view = view_of(result, **style)
    # As images, pictures cannot run or style anything, whatever names are in them.
    images = [
        (title, base64.b64encode(as_svg(figure)).decode()) for title, figure in pictures(result)
    ]
    context = {"command": command, "version": mixwell.__version__, "fragment": fragment}
    return _template().render(view=view, images=images, **context)
