"""An inspection of a chain in continuous time."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from scipy.sparse import csr_array, diags_array

from mixwell.commands.inspect.inspection import Cut, Inspection, Observable
from mixwell.continuous import as_time
from mixwell.errors import Declined
from mixwell.finite.chain import Sparse
from mixwell.finite.chances import Amount
from mixwell.finite.flowing import flow
from mixwell.finite.hitting.cover import Cover
from mixwell.finite.mixing.curves import Curves, curves
from mixwell.finite.mixing.ticks import time_to_mix
from mixwell.finite.naming import ByState, Name
from mixwell.graph import Array
from mixwell.problem import tolerance
from mixwell.results import Bracket, Instance
from mixwell.sampling.at_limits import with_limits

CURVE_POINTS = 20


class TimedInspection(Inspection):
    """Its times are in the chain's own unit. Gaps, eigenvalues and flows are rates: they are those
    of the generator. `visits` is the time spent in each state, and `curves` has 20 equal intervals."""

    @cached_property
    def instance(self) -> Instance:
        return with_limits(super().instance, self.problem)

    @property
    def _rings(self) -> Any:
        assert self.problem.timed is not None
        return self.problem.timed.rings if self.exact else float(self.problem.timed.rings)

    @cached_property
    def holding_times(self) -> ByState:
        """The mean stay in each state."""
        moves = self.chances
        leaving = moves.by_state(moves.data * (moves.tails != moves.heads)) * self._rings
        return ByState(self.names, np.array([1 / out if out else np.inf for out in leaving]))

    @property
    def matrix(self) -> Sparse:
        """The generator."""
        moves = csr_array(self.finite.matrix - diags_array(self.finite.matrix.diagonal()))
        return csr_array(moves - diags_array(moves.sum(axis=1))) * float(self._rings)

    def eigenvectors(self, count: int = 6, *, left: bool = False) -> tuple[Array, Array]:
        values, vectors = super().eigenvectors(count, left=left)
        return (values - 1) * float(self._rings), vectors

    @property
    def laziness(self) -> Amount:
        raise Declined("a chain in continuous time has holding_times instead")

    @property
    def eigenvalues(self) -> Array:
        return np.asarray((super().eigenvalues.round(15) - 1) * float(self._rings))

    @property
    def gap(self) -> float | None:
        return (gap := super().gap) and gap * float(self._rings)

    @property
    def absolute_gap(self) -> float:
        if (gap := self.gap) is None:
            raise Declined("the chain is large, and not reversible")
        return gap

    def dirichlet_form(self, function: Observable) -> Amount:
        return super().dirichlet_form(function) * self._rings  # type: ignore[no-any-return]

    @cached_property
    def conductance(self) -> Cut:
        cut = super().conductance
        return attrs.evolve(cut, ratio=cut.ratio * self._rings)

    def _flow(self, matrix: Sparse, time: Any, *, forward: bool, vectors: int = 1) -> Any:
        if self.exact:
            raise Declined("a chance at a time is irrational, so leave out --exact")
        rings = as_time(time, "--time") * self._rings
        return flow(matrix, rings, self.budget, forward=forward, vectors=vectors)

    def curves(self, steps: Any, start: Name = None, *, between: bool = True) -> Curves:
        law, interval = None if start is None else self._start(start), as_time(steps) / CURVE_POINTS
        vectors = CURVE_POINTS * (self.states if start is None else 1)
        move = self._flow(self.finite.matrix, interval, forward=True, vectors=vectors)
        return curves(
            self.chances,
            self._law,
            CURVE_POINTS,
            law,
            between=between,
            push=lambda laws: move(laws.T).T,
        )

    def law_at(self, time: Any, start: Name) -> ByState:
        return ByState(
            self.names, self._flow(self.finite.matrix, time, forward=True)(self._start(start))
        )

    def hitting_chances(self, target: Name, time: Any) -> ByState:
        hit = self.chances.mask(self.names.locate_set(target)).astype(float)
        stopped = csr_array(diags_array(1 - hit) @ self.finite.matrix)
        return ByState(self.names, self._flow(stopped, time, forward=False)(hit).clip(hit, 1))

    def mixing_time(self, eps: Amount | str | None = None, start: Name = None) -> Bracket:
        law = None if start is None else self.names.law(start)
        found, ticks = time_to_mix(self.finite, self.eps if eps is None else tolerance(eps), law)
        return Bracket(*ticks.ends(found.lower, found.upper, Fraction(self._rings)))

    def hitting_times(self, target: Name) -> ByState:
        return ByState(self.names, super().hitting_times(target).array / self._rings)

    def return_time(self, state: Name) -> Amount:
        """The mean time from one arrival at the state to the next."""
        return super().return_time(state) * self.holding_times.array.item(self.names.locate(state))  # type: ignore[no-any-return]

    def commute_time(self, one: Name, other: Name) -> Amount:
        return super().commute_time(one, other) / self._rings  # type: ignore[no-any-return]

    def visits(self, start: Name, until: Name) -> ByState:
        return ByState(self.names, super().visits(start, until).array / self._rings)

    @cached_property
    def cover_time(self) -> Cover:
        found = super().cover_time
        lengths = {
            key: getattr(found, key) for key in ("lower", "upper", "estimate", "standard_error")
        }
        return attrs.evolve(found, **{key: n and n / self._rings for key, n in lengths.items()})

    @cached_property
    def summary(self) -> dict[str, Any]:
        body = super().summary
        for key in "period", "laziness", "absolute_gap":
            body.pop(key)
        body["declined"].pop("laziness")
        if "absolute_gap" in body["declined"]:
            body["declined"]["gap"] = body["declined"].pop("absolute_gap")
        for key in "hitting", "visits":
            if body.get(key) is not None:
                body[key] = attrs.evolve(body[key], key="time")
        if body.get("curves"):
            body["curves"]["times"] = np.linspace(
                0, as_time(self.asked.curves or 0), CURVE_POINTS + 1
            ).tolist()
        return body
