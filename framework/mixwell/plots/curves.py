"""Pictures with axes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from scipy.sparse import csc_array, eye_array

from mixwell import rates
from mixwell.budget import Budget
from mixwell.continuous import timed
from mixwell.errors import Declined
from mixwell.finite import FiniteChain, enumerate_chain
from mixwell.finite.eigenvalues import all_eigenvalues
from mixwell.finite.flowing import flow
from mixwell.finite.orbits import true_symmetries
from mixwell.graph import Array
from mixwell.plots.canvas import BLUE, GREEN, GREY, ORANGE, PURPLE, canvas, literal
from mixwell.results import GIVEN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mixwell.commands.inspect.inspection import Inspection
    from mixwell.commands.proof import Proof
    from mixwell.commands.sweep.command import Sweep
    from mixwell.results import Report
    from mixwell.start import Start

_SECONDS = 3.0
_DENSE_UP_TO, _POINTS_PER_DOUBLING, _POINTS_IN_TIME = 1_200, 32, 90
_COLORS = {
    "proved": BLUE,
    "numerical": GREEN,
    "statistical": ORANGE,
    "conditional": GREY,
    "estimate": PURPLE,
}
_SWEPT = {
    "analyze": ["upper", "lower"],
    "inspect": ["absolute_gap"],
    "count": ["log_count"],
    "expect": ["mean", "low", "high"],
    "pvalue": ["p_value"],
}


def _finite(result: Report | Inspection) -> FiniteChain:
    if result.states is None:
        raise Declined("the states were not listed")
    clocked = timed(result.chain)
    return enumerate_chain(clocked.discrete if clocked else result.chain, Budget(_SECONDS))


def _distances_in_time(
    result: Report | Inspection, rings: float
) -> tuple[list[Any], list[float], str]:
    """Up to a few times τ, or what is known of it."""
    finite, known, start = _finite(result), result.mixing_time, result.given_start
    known = known(start=result.asked.start) if callable(known) else result.from_start or known  # type: ignore[union-attr]
    if not (horizon := 3 * (known.lower or known.upper or 0)):
        raise Declined("no time is known")
    starts = np.argsort(finite.stationary.logs, kind="stable")
    starts = starts if len(starts) <= _DENSE_UP_TO / 2 else starts[:4]
    laws, times = (
        np.equal.outer(range(len(finite)), starts) * 1.0,
        np.linspace(0, horizon, _POINTS_IN_TIME),
    )
    label = "d(t)" if len(starts) == len(finite) else "d(t), from some starts"
    if start is not None:
        given, label = start.positions(finite), f"d(t) from {literal(start.text)}"
        laws = np.bincount(list(given), list(map(float, given.values())), len(finite))[
            :, None
        ].astype(float)
    move = flow(
        finite.matrix,
        rings * times[1],
        finite.budget,
        forward=True,
        vectors=len(times) * laws.shape[1],
    )
    found = [float(_apart(finite, laws := move(laws) if t else laws).max()) for t in times]
    return times.tolist(), found, label


def distances_of(
    finite: FiniteChain, floor: float, start: Start | None = None
) -> tuple[list[int], list[float], str]:
    """d(t) until it is below the floor, at ever longer intervals, and the curve's label."""
    law, times, found = finite.stationary.probabilities, [], []
    follow, label = _by_squaring if len(law) <= _DENSE_UP_TO else _by_stepping, "d(t)"
    if start is None:
        starts = np.arange(len(law)) if len(law) <= 100 else np.unique(true_symmetries(finite)[0])
        # The rarest states come first, as they are the likeliest to be the worst.
        starts = starts[np.argsort(law[starts], kind="stable")]
        laws = csc_array(eye_array(len(law)))[:, starts]
    else:
        starts, label, given = (
            np.zeros(1),
            f"d(t) from {literal(start.text)}",
            start.positions(finite),
        )
        laws = csc_array(
            (list(map(float, given.values())), list(given), [0, len(given)]), (len(law), 1)
        )
    for t, distances in follow(finite, laws):
        times.append(t)
        found.append(float(distances.max()))
        if len(distances) < len(starts):
            label = "d(t), from some starts"
        if found[-1] <= floor or (t >= 30 and not finite.structure.mixes):
            return times, found, label
    return times, found, f"{label}, cut short"


def _apart(finite: FiniteChain, laws: Array) -> Array:
    # Arithmetic on numbers near the smallest float is very slow.
    laws[laws < 1e-100] = 0
    return np.asarray(np.abs(laws - finite.stationary.probabilities[:, None]).sum(axis=0) / 2)


def _by_squaring(finite: FiniteChain, starts: csc_array[Any]) -> Iterator[tuple[int, Array]]:
    """The stride doubles whenever the time has, until rounding would show."""
    size, forward, t, stride = len(finite), finite.matrix.T.toarray(), 0, 1
    laws, each = starts.toarray(), 2 * rates.DENSE * size**2 * starts.shape[1]
    points = min(_POINTS_PER_DOUBLING, max(4, int(_SECONDS / 16 / each)))
    while t < 1e13:
        yield t, _apart(finite, laws)
        if t >= 2 * points * stride:
            forward[forward < 1e-100] = 0
            forward, stride = forward @ forward, 2 * stride
        laws, t = forward @ laws, t + stride


def _by_stepping(finite: FiniteChain, starts: csc_array[Any]) -> Iterator[tuple[int, Array]]:
    """Whenever a share of the time is spent, the nearer half of the starts is dropped."""
    each = rates.SPARSE / 2 * (finite.matrix.nnz + 4 * len(finite))
    laws = starts[:, : max(4, min(64, int(_SECONDS / 200 / each)))].toarray(order="C")
    t, spent, share = 0, 0.0, _SECONDS / laws.shape[1].bit_length()
    while True:
        yield t, (distances := _apart(finite, laws))
        if spent > share:
            if len(distances) == 1:
                return
            farthest = np.argsort(-distances.round(9), kind="stable")[: len(distances) // 2]
            laws, spent = laws[:, np.sort(farthest)].copy(), 0
        for _ in range(stride := max(1, t // _POINTS_PER_DOUBLING)):
            laws = finite.transposed @ laws
        t, spent = t + stride, spent + stride * (each * laws.shape[1] + rates.ARRAY_ROUND / 4)


def distance(result: Report | Inspection) -> Figure:
    """A figure of d(t), for a report or an inspection, from its start if it has one. Every bound is
    marked beneath it."""
    rows, start = getattr(result, "bounds", ()), result.given_start
    if start is not None:
        # Of the worst start's bounds, only the upper ones say anything of this start.
        rows = [row if row.start == GIVEN else attrs.evolve(row, lower=None) for row in rows]
    rows = [row for row in rows if (row.lower, row.upper) != (None, None)]
    eps, curve, clocked = float(result.eps), None, timed(result.chain)
    with suppress(Declined):
        curve = (
            _distances_in_time(result, float(clocked.rings))
            if clocked
            else distances_of(_finite(result), eps / 30, start)
        )
    for row in rows:
        if curve is None and start is None and "curve" in row.details:
            times, values = zip(*row.details["curve"], strict=True)
            label = "d(t)" if row.lower == row.upper else "d(t), from some starts"
            curve = list(times), list(values), label
    heights = [] if curve is None else [2.3]
    if rows:
        heights.append(0.3 + 0.2 * len(rows))
    if not heights:
        raise Declined("there is no curve and no bound to show")
    layout = {"nrows": len(heights), "sharex": True, "squeeze": False, "height_ratios": heights}
    figure, axes = canvas(sum(heights) + 0.7, **layout)
    top, bottom = axes[0, 0], axes[-1, 0]
    if curve is not None:
        top.plot(*curve[:2], color="black")
        top.axhline(eps, color=GREY, linestyle=":")
        top.annotate(
            f"ε = {eps:.3g}", (1, eps), xycoords=("axes fraction", "data"), ha="right", va="bottom"
        )
        top.set(ylabel=curve[2], ylim=(0, 1.03))
    for place, row in enumerate(rows):
        color = _COLORS[str(row.evidence)]
        ends = {
            mark: float(min(n, 1e300))
            for mark, n in ((">", row.lower), ("<", row.upper))
            if n is not None
        }
        bottom.plot(list(ends.values()), [-place] * len(ends), color=color, label=str(row.evidence))
        for mark, steps in ends.items():
            bottom.plot(steps, -place, "o" if row.lower == row.upper else mark, color=color)
    if rows:
        bottom.set_yticks(-np.arange(len(rows)), [literal(row.name) for row in rows], fontsize=8)
        bottom.set_ylim(0.4 - len(rows), 0.6)
        bottom.grid(color="#eeeeee")
        keys = dict(zip(*bottom.get_legend_handles_labels()[::-1], strict=True))
        figure.legend(
            keys.values(), keys, loc="outside upper center", ncols=4, frameon=False, fontsize=8
        )
    unit, one = (
        ("time", max(bottom.dataLim.x1 / 1e9, curve[0][1] if curve else 0))
        if clocked
        else ("steps", 1)
    )
    bottom.set_xscale("symlog", linthresh=one or 1, linscale=0.3)
    least = min(n for row in rows for n in (row.lower, row.upper) if n is not None) if rows else 0
    bottom.set_xlim(0 if curve else float(min(least, 1e300)) / 2, 1.5 * bottom.dataLim.x1 + one)
    bottom.set_xlabel(f"{unit}  (▶ τ is at least this, ◀ at most this)" if rows else unit)
    return figure


def spectrum(result: Report | Inspection) -> Figure:
    """A figure of the eigenvalues of a report's or an inspection's chain, in order or in the unit
    disc."""
    values = all_eigenvalues(_finite(result))[0]
    figure, axes = canvas()
    turn = np.exp(2j * np.pi * np.linspace(0, 1, 200))
    if clocked := timed(result.chain):
        values, turn = (values - 1) * float(clocked.rings), (turn - 1) * float(clocked.rate)
    if np.iscomplexobj(values):
        axes.plot(turn.real, turn.imag, color=GREY, linewidth=0.7)
        axes.plot(values.real, values.imag, ".", color=BLUE)
        axes.set(xlabel="real part", ylabel="imaginary part", aspect="equal")
    else:
        axes.plot(np.arange(1, len(values) + 1), values, ".", color=BLUE)
        axes.axhline(0, color=GREY, linewidth=0.7)
        axes.set(xlabel="rank", ylabel="eigenvalue")
        axes.locator_params(axis="x", integer=True)
    return figure


def contraction(result: Report | Proof) -> Figure:
    """A figure of how many adjacent pairs contract at each rate, for a report or a proof."""
    sources = (
        [row.details for row in result.bounds] if hasattr(result, "bounds") else [result.facts]
    )
    if not (counts := next((one["pair_rates"] for one in sources if one.get("pair_rates")), None)):
        raise Declined("no coupling was checked pair by pair")
    ratios, pairs = np.array(counts).T
    figure, axes = canvas()
    axes.vlines(ratios, 0, pairs, np.where(ratios < 1, BLUE, ORANGE), linewidth=4)
    axes.axvline(1, color=GREY, linestyle=":")
    axes.set(xlabel="mean distance after, over distance before", ylabel="adjacent pairs", ylim=0)
    return figure


def survival(report: Report) -> Figure:
    """A figure of the tails of the meeting times that a `report`'s bounds found."""
    tails = {
        row.name: row.details.get("survival") or row.details.get("tail") for row in report.bounds
    }
    if not any(tails.values()):
        raise Declined("no bound followed a coupling until it met")
    figure, axes = canvas()
    for name, tail in tails.items():
        if tail:
            points = np.array(
                [(0, 1), *tail] if np.ndim(tail) == 2 else list(enumerate(tail)), float
            )
            axes.step(*points.T, where="post", label=literal(name))
    axes.axhline(float(report.eps), color=GREY, linestyle=":")
    axes.set(
        xlabel="time" if timed(report.chain) else "steps",
        ylabel="still apart",
        ylim=(0, 1.03),
        xlim=0,
    )
    axes.legend(frameon=False)
    return figure


def sweep(found: Sweep) -> Figure:
    """A figure of a sweep's answers by its last varied option, with a line for each of the others."""
    *others, across = found.varied
    lines: dict[str, list[tuple[float | str, float]]] = {}
    columns = [found.unit] if found.run == "prove" else _SWEPT[found.run]
    numeric = all(isinstance(row[across], int | float) for row in found.rows)
    for row, column in ((row, column) for column in columns for row in found.rows):
        label = ", ".join([column, *(f"{other} = {literal(row[other])}" for other in others)])
        height = math.nan if row.get(column) is None else float(min(row[column], 1e300))
        lines.setdefault(label, []).append(
            (row[across] if numeric else literal(row[across]), height)
        )
    heights = [y for line in lines.values() for _, y in line if not math.isnan(y)]
    if not heights:
        raise Declined("no row has an answer")
    figure, axes = canvas()
    for k, (label, line) in enumerate(lines.items()):
        color = k % (len(lines) // len(columns)) % 10
        style = f"C{color}{'.--' if label.startswith(('low', 'high')) else 'o-'}"
        axes.plot(*zip(*line, strict=True), style, label=label)
    if min(heights) > 0 and max(heights) > 50 * min(heights):
        axes.set_yscale("log")
    axes.set(xlabel=across, ylabel=found.unit if found.run in ("analyze", "prove") else columns[0])
    axes.tick_params(axis="x", labelrotation=0 if numeric else 30)
    if len(lines) <= 12:
        axes.legend(frameon=False, fontsize=8)
    return figure
