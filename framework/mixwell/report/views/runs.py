"""Samples, counts and sweeps."""

from __future__ import annotations

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING

from mixwell.graph import counted
from mixwell.numbers import show
from mixwell.report.sentences import evidence_text, instance_text
from mixwell.report.views.parts import Table, View

if TYPE_CHECKING:
    from mixwell.commands.count import Count
    from mixwell.commands.sample import Samples
    from mixwell.commands.sweep.command import Sweep
    from mixwell.commands.sweep.growth import Growth

_POOR_FIT = 0.25


def sample(drawn: Samples) -> View:
    if drawn.method in ("steps", "time"):
        answer = f"{counted(drawn.count, 'sample')}, {drawn.how}."
    else:
        within = (
            "" if drawn.eps is None else f", each within {show(drawn.eps)} of the stationary law"
        )
        samples = counted(drawn.count, f"{drawn.method} sample")
        answer = f"{samples}{within}, {drawn.how} ({evidence_text(drawn)})."
    written = "" if drawn.out is None else f"; written to {drawn.out}"
    return View(answer, [f"{instance_text(drawn.instance)}: seed {drawn.seed}{written}"])


def _power(logarithm: float, rounding: str | None = None, digits: int = 5) -> str:
    exact = Context(30, Emax=MAX_EMAX, Emin=MIN_EMIN).exp(Decimal(logarithm))
    return f"{Context(digits, rounding, Emax=MAX_EMAX, Emin=MIN_EMIN).plus(exact):g}"


def count(found: Count) -> View:
    (low, high), logarithm = found.log_interval, found.log_count
    digits = int(min(12, max(3, -math.log10(high - low + 1e-300))))
    if found.count is not None and (type(found.count) is int or len(str(found.count)) < 40):
        value = f"{found.count:,}" if type(found.count) is int else str(found.count)
    else:
        value = f"about {_power(logarithm, digits=digits)}"
    if found.confidence is not None:
        ends = _power(low, ROUND_FLOOR), _power(high, ROUND_CEILING)
        value += f", and from {ends[0]} to {ends[1]} with confidence {found.confidence:g}"
    lines = [
        f"Its natural logarithm is {logarithm:.{min(9, digits)}f}.",
        instance_text(found.instance)
        + ("" if found.confidence is None else f": seed {found.seed}"),
    ]
    return View(f"The count is {value} ({evidence_text(found)}, {found.how}).", lines)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def sweep(found: Sweep) -> View:
    # Each bound's own columns are left to the files, and the notes stand above the table.
    used = [c for c in found.columns if "." not in c and any(r[c] is not None for r in found.rows)]
    used = [column for column in used if column != "notes"]
    used.sort(key=lambda column: column == "note")
    numeric = [c for c in used[:-1] if all(not isinstance(row[c], str) for row in found.rows)]
    table = Table(used, [[_cell(row[column]) for column in used] for row in found.rows], numeric)
    answer = f"{counted(len(found.rows), 'row')} of {found.run}"
    if found.resumed:
        answer += f", {found.resumed:,} of them from an earlier run"
    if found.out is not None:
        answer += f", written to {found.out}"
    fits = list(map(_growth, found.growth))
    return View(answer + ".", [instance_text(found.instance)], [table, fits] if fits else [table])


def _growth(fit: Growth) -> str:
    where = "".join(f", at {name} = {value}" for name, value in fit.where.items())
    sizes = f"n = {fit.sizes[0]:,} to {fit.sizes[-1]:,}, from {fit.across}{where}"
    if fit.error > _POOR_FIT:
        return f"No power of n fits {fit.of} for {sizes}."
    return f"An estimate: {fit.of} ≈ {fit.formula}, to within {fit.error:.1%} for {sizes}."
