"""Pictures of how a sweep's chains change with their size."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from mixwell.budget import Budget
from mixwell.commands.sweep.growth import size_option, sizes_of
from mixwell.errors import Declined, InputError
from mixwell.finite import enumerate_chain
from mixwell.graph import Array
from mixwell.numbers import exact
from mixwell.plots.canvas import GREY, canvas, literal
from mixwell.plots.curves import distances_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mixwell.commands.sweep.command import Sweep

_MOST_FITS, _MOST_CURVES, _SECONDS, _FLOOR = 10, 5, 3.0, 0.01


def growth(found: Sweep) -> Figure:
    """A figure of a sweep's steps against its sizes, on logarithmic axes, with the fitted curves."""
    if not found.growth:
        raise Declined("no growth was fitted, as that needs answers at three sizes")
    figure, axes = canvas()
    across = found.growth[0].across
    sizes = sizes_of([row[across] for row in found.rows]) or []
    for k, fit in enumerate(found.growth[:_MOST_FITS]):
        column = found.unit if found.run == "prove" else "lower" if "lower" in fit.of else "upper"
        points = [
            (n, float(row[column]))
            for n, row in zip(sizes, found.rows, strict=True)
            if n > 0 and row[column] and all(row[name] == v for name, v in fit.where.items())
        ]
        where = "".join(f", {name} = {literal(value)}" for name, value in fit.where.items())
        axes.plot(*zip(*points, strict=True), "o", color=f"C{k}", markersize=4)
        span = np.geomspace(fit.sizes[0], fit.sizes[-1], 50).tolist()
        label = f"{fit.of} ≈ {fit.formula}{where}"
        axes.plot(span, list(map(fit.at, span)), color=f"C{k}", label=label)
    axes.set(xscale="log", yscale="log", xlabel=f"n, from {across}", ylabel=found.unit)
    axes.legend(frameon=False, fontsize=8, title="estimates", title_fontsize=8)
    return figure


def cutoff(found: Sweep) -> Figure:
    """A figure of d(t) against t/τ for a few rows of a sweep. Under cutoff, the curves steepen."""
    known = [
        k for k, row in enumerate(found.rows) if row.get("upper") and row["upper"] == row["lower"]
    ]
    if across := size_option(found.varied, found.rows):
        sizes = sizes_of([row[across] for row in found.rows]) or []
        known.sort(key=sizes.__getitem__)
    picked = np.unique(np.linspace(0, len(known) - 1, min(len(known), _MOST_CURVES)).round())
    curves = {}
    for k in (known[int(place)] for place in picked):
        with suppress(Declined, InputError):
            curves[k] = _curve(found, k)
    if len(curves) < 2:
        raise Declined("fewer than two rows have a curve")
    from matplotlib import colormaps

    figure, axes = canvas()
    colors = colormaps["viridis"](np.linspace(0.85, 0, len(curves)))
    for color, (k, (times, distances, remark)) in zip(colors, curves.items(), strict=True):
        row = found.rows[k]
        label = ", ".join(f"{name} = {literal(row[name])}" for name in found.varied)
        label += f": τ = {row['upper']:,}{remark}"
        axes.plot(times / row["upper"], distances, color=color, label=label)
    if "eps" not in found.varied:
        axes.axhline(float(exact(found.settings.get("eps", 0.25))), color=GREY, linestyle=":")
    axes.set(xlabel="steps, as a share of τ", ylabel="d(t)", xlim=(0, 2.5), ylim=(0, 1.03))
    axes.legend(frameon=False, fontsize=8)
    return figure


def _curve(found: Sweep, k: int) -> tuple[Array, Array, str]:
    """The one that the row's bound followed, or else that of the listed chain."""
    if points := found.curves[k]:
        times, distances = np.array(points, float).T
        return times, distances, ""
    if found.chain is None or found.rows[k]["states"] is None:
        raise Declined("the states were not listed")
    steps, values, label = distances_of(enumerate_chain(found.chain(k), Budget(_SECONDS)), _FLOOR)
    return np.array(steps, float), np.array(values), label.removeprefix("d(t)")
