"""Figures that need no display and change no global setting."""

from __future__ import annotations

import io
import warnings
from functools import partial
from typing import TYPE_CHECKING, Any

from mixwell.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#777777"


def canvas(height: float = 3.6, **layout: Any) -> tuple[Figure, Any]:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError(
            "pictures need matplotlib; install mixwell with its extra [report]"
        ) from None
    figure = Figure((5.6, height), layout="constrained")
    # A notebook shows figures only once pyplot is loaded, or if they have this.
    figure._repr_png_ = partial(_as_png, figure)  # type: ignore[attr-defined]
    axes = figure.subplots(**layout)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _as_png(figure: Figure) -> bytes:
    figure.savefig(stream := io.BytesIO(), format="png", dpi=110)
    return stream.getvalue()


def literal(name: object, most: int = 24) -> str:
    """A user's name, which must not be read as mathematics or break the XML."""
    text = "".join(c if c.isprintable() else "?" for c in str(name))
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def as_svg(figure: Figure) -> bytes:
    import matplotlib

    stream = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "mixwell"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        # The viewer's fonts draw the text, so a glyph that matplotlib lacks does not matter.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
    return stream.getvalue()
