"""An inspection as plain data. What nobody asked for is included if it is quick."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell.compose.conditions import is_fitted
from mixwell.errors import Declined, OverBudget
from mixwell.finite.chances import Amount
from mixwell.finite.naming import ByState, Name
from mixwell.graph import Array
from mixwell.io.plain import plain
from mixwell.spaces import describe, state_text

if TYPE_CHECKING:
    from mixwell.commands.inspect.inspection import Inspection

_SHARE_FOR_EXTRAS = 1 / 30
_SHARE_FOR_COVER = 1 / 6


def summarise(found: Inspection) -> dict[str, Any]:
    finite, asked, names = found.finite, found.asked, found.names
    space, structure, declined = finite.chain.space, finite.structure, dict[str, str]()
    brief = found.under(found.budget.share(_SHARE_FOR_EXTRAS))

    @cache
    def words() -> list[object]:
        return [plain(describe(space, state)) for state in finite.states]

    def word(name: Name) -> object:
        return describe(space, finite.states[names.locate(name)])

    def entries(values: ByState | None, key: str) -> ShownEntries | None:
        return None if values is None else ShownEntries(words, values, key)

    def laws(each: list[ByState]) -> list[ShownEntries | None]:
        return [entries(law, "probability") for law in each]

    def visits() -> ShownEntries | None:
        return entries(found.visits(asked.start, asked.hitting), "visits")

    def attempt(
        key: str, work: Callable[[], object], *, unasked: bool = False
    ) -> dict[str, object]:
        try:
            return {key: work()}
        except Declined as reason:
            declined[key] = str(reason)
            if unasked and isinstance(reason, OverBudget):
                advice = "; raise --budget" if "estimated_seconds" in reason.details else ""
                declined[key] = f"too slow to include unasked{advice}"
            return {key: None}

    def bottleneck() -> dict[str, object]:
        cut = brief.conductance
        states = list(map(word, cut.states[:100]))
        return {**attrs.asdict(cut, recurse=False), "size": len(cut.states), "states": states}

    def cover() -> dict[str, object]:
        time = found.under(found.budget.share(_SHARE_FOR_COVER)).cover_time
        return {**attrs.asdict(time), "start": word(time.start)}

    if found.exact:
        _ = found.chances.data
    if isinstance(asked.hitting, str | set):
        names.locate_set(asked.hitting)
    _ = found.given_start
    several = len(structure.closed) > 1
    body = {
        "instance": found.instance,
        "seed": found.problem.seed,
        "exact": found.exact,
        "states": found.states,
        "reachable_from": None if finite.whole else state_text(space, space.member()),
        "irreducible": found.irreducible,
        "period": found.period,
        "mixes": found.mixes,
        "classes": int(structure.labels.max()) + 1,
        "closed_classes": list(map(len, structure.closed)),
        **attempt("laziness", lambda: found.laziness),
        **attempt("reversible", lambda: found.reversible),
        **attempt("violation", lambda: found.violation and list(map(word, found.violation))),
        **attempt("absolute_gap", lambda: found.absolute_gap),
    }
    if body["absolute_gap"] is not None:
        body |= {"gap": found.gap, "gap_evidence": found.gap_evidence}
    body |= attempt("eigenvalues", lambda: _pairs(brief.eigenvalues), unasked=True)
    body |= attempt("conductance", bottleneck, unasked=True)
    body |= attempt("stationary", lambda: entries(found.stationary, "probability"))
    if body["stationary"] is not None and found.stationary_error is not None:
        body["stationary_error"] = found.stationary_error
    body["hitting"] = None
    if (stays := getattr(found, "holding_times", None)) is not None:
        body["holding"] = entries(stays, "time")
    if several:
        body |= attempt("stationary_laws", lambda: laws(found.stationary_laws))
        if sum(map(len, structure.closed)) < found.states:
            body |= attempt("absorption", lambda: laws(brief.absorption), unasked=True)
    if asked.hitting is not None:
        target = found.approach(asked.hitting)
        body["target"] = [describe(space, finite.states[k]) for k in target.targets.tolist()]
        body |= attempt("hitting", lambda: entries(found.hitting, "steps"))
        body["hitting_error"] = target.passage.error
        only = names[int(target.targets[0])] if len(target.targets) == 1 else None
        if only is not None:
            body |= attempt("return_time", lambda: found.return_time(only))
        if asked.start is not None:
            body |= attempt("visits", visits)
            if only is not None and len(names.law(asked.start)) == 1:
                origin = names[next(iter(names.law(asked.start)))]
                body |= attempt("commute_time", lambda: found.commute_time(origin, only))
    if asked.start is not None:
        body["start"] = [
            {"state": describe(space, finite.states[k]), "probability": float(p)}
            for k, p in names.law(asked.start).items()
        ]
        body |= attempt("mixing_time", lambda: attrs.asdict(found.mixing_time(start=asked.start)))
    if (time := asked.time) is not None:
        body["time"] = time
        if asked.start is not None:
            body |= attempt("law", lambda: entries(found.law_at(time, asked.start), "probability"))
        if asked.hitting is not None:
            body |= attempt(
                "hitting_chances",
                lambda: entries(found.hitting_chances(asked.hitting, time), "probability"),
            )
    if (steps := asked.curves) is not None:
        body |= attempt("curves", lambda: attrs.asdict(found.curves(steps, asked.start)))
    if asked.cover:
        body |= attempt("cover_time", cover)
    if is_fitted(found.chain):
        from mixwell.commands.inspect.intervals import fit_summary

        body["fit"] = fit_summary(found)
    return {**body, "declined": declined}


def _pairs(values: Array) -> list[float | list[float]]:
    """A complex eigenvalue is its real and imaginary parts."""
    return [[z.real, z.imag] if z.imag else z.real for z in values.tolist()]


@attrs.frozen(eq=False)
class ShownEntries:
    """A number for each state. A table shows a few, so states are put into words only on demand."""

    words: Callable[[], list[object]]
    numbers: ByState
    key: str

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def positions(self) -> Array:
        return np.arange(len(self)) if self.numbers.members is None else self.numbers.members

    def largest(self, count: int) -> list[tuple[str, Amount]]:
        """In their own order if there are no more than so many."""
        values, finite = self.numbers.array, self.numbers.names.finite
        order = np.arange(len(self)) if len(self) <= count else np.argsort(-values, kind="stable")
        return [(finite.text(self.positions[k]), values.item(k)) for k in order[:count]]

    def to_plain(self) -> list[dict[str, object]]:
        words, rows = self.words(), []
        for position, value in zip(
            self.positions.tolist(), self.numbers.array.tolist(), strict=True
        ):
            rows.append({"state": words[position], self.key: _float(value)})
            if type(value) is Fraction:
                rows[-1]["exact"] = str(value)
        return rows


def _float(value: Amount) -> float | None:
    return float(value) if value < 1e308 else None
