"""Pictures of results, as matplotlib figures. Each raises `Declined` if it has nothing to show."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from mixwell.errors import Declined
from mixwell.plots.curves import contraction, distance, spectrum, survival, sweep
from mixwell.plots.graphs import failing_pair, sample
from mixwell.plots.observed import time_scales
from mixwell.plots.sweeps import cutoff, growth

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mixwell.results import Displayed

__all__ = [
    "contraction",
    "cutoff",
    "distance",
    "failing_pair",
    "growth",
    "sample",
    "spectrum",
    "survival",
    "sweep",
    "time_scales",
]

_TITLES: dict[Callable[..., Figure], str] = {
    distance: "The distance from the stationary law, and where each bound puts τ",
    spectrum: "The eigenvalues",
    time_scales: "The time scales that the runs imply at each lag",
    contraction: "How much the adjacent pairs contract",
    survival: "The chance that coupled copies are still apart",
    failing_pair: "Where the coupling fails",
    sample: "The first sample",
    sweep: "The sweep",
    growth: "How τ grows with the size",
    cutoff: "The distance from the stationary law, in units of τ",
}
_FOR: dict[str, list[Callable[..., Figure]]] = {
    "Report": [distance, spectrum, time_scales, contraction, survival, failing_pair],
    "Inspection": [distance, spectrum, time_scales],
    "Proof": [contraction, failing_pair],
    "Samples": [sample],
    "Sweep": [sweep, growth, cutoff],
}


def pictures(result: Displayed) -> Iterator[tuple[str, Figure]]:
    """All that the result has, with their titles."""
    for plot in (plot for kind in type(result).__mro__ for plot in _FOR.get(kind.__name__, ())):
        with suppress(Declined):
            yield _TITLES[plot], plot(result)
