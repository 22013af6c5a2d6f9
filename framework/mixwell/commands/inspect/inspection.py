"""The quantities of a textbook, each computed when it is first asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budgeted
from mixwell.commands.inspect.summary import summarise
from mixwell.components import changes_to_input, describe_instance
from mixwell.compose.conditions import condition_of
from mixwell.errors import Declined, InputError
from mixwell.finite import cuts, mixing_time
from mixwell.finite.chain import FiniteChain, Sparse
from mixwell.finite.chances import Amount, Chances
from mixwell.finite.eigenvalues import all_eigenvalues, leading_eigenvectors
from mixwell.finite.hitting.cover import Cover, cover_time
from mixwell.finite.hitting.times import Approach, absorption, class_law
from mixwell.finite.horizon import hit_within, law_after
from mixwell.finite.mixing.curves import Curves, curves
from mixwell.finite.mixing.following import mixing_time_from
from mixwell.finite.naming import ByState, Name, Names
from mixwell.finite.reversal import Reversed
from mixwell.graph import Array
from mixwell.numbers import exact as fraction
from mixwell.problem import Problem, tolerance
from mixwell.results import Bracket, Displayed, Evidence, Instance
from mixwell.start import Start, as_start
from mixwell.values import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_CURVE_STEPS = 1_000_000
_EXACT_BALANCE_UP_TO = 5_000
_ALL_EIGENVALUES_UP_TO = 700
Observable = Callable[[Name], Amount] | Mapping[Name, Amount]


@attrs.frozen
class Questions:
    """What the printed and JSON forms hold besides the usual."""

    hitting: Name = None
    start: Name = None
    curves: int | None = None
    cover: bool = False
    time: int | None = None
    reverse: bool = False


@attrs.frozen
class Cut:
    """A set of `states` with this `mass` and `ratio` Q(S, S̄)/π(S). If `least`, the ratio is the
    conductance Φ. Otherwise only some sets were tried, and it bounds Φ from above."""

    ratio: Amount
    mass: Amount
    states: list[Name] = attrs.field(repr=False)
    least: bool


class Inspection(Budgeted, Displayed):
    """What `inspect` returns: a listed chain, whose quantities are each computed on first use."""

    def __init__(self, problem: Problem, exact: bool, asked: Questions) -> None:
        self.problem, self.exact, self.asked, self.budget = problem, exact, asked, problem.budget
        self.names, self._chances = Names(self.finite), Chances(self.finite, exact=exact)
        self.chain, self.eps = problem.timed or problem.chain, problem.eps
        structure = self.finite.structure
        self.states, self.period = len(self.finite), structure.period
        self.irreducible, self.mixes = structure.irreducible, structure.mixes
        self._approaches: dict[bytes, Approach] = {}

    @property
    def instance(self) -> Instance:
        chain = self.chain
        chain = chain.base if self.asked.reverse and isinstance(chain, Reversed) else chain
        instance = describe_instance(chain, self.problem.registry)
        reversal = ["this is about the chain's time reversal"] * self.asked.reverse
        return instance | {"notes": reversal + changes_to_input(self.chain)}

    @property
    def finite(self) -> FiniteChain:
        return self.problem.under(self.budget).finite

    @property
    def chances(self) -> Chances:
        return self._chances.under(self.budget)

    @cached_property
    def given_start(self) -> Start | None:
        """The `start` that `inspect` was given."""
        return None if self.asked.start is None else as_start(self.chain.space, self.asked.start)

    @property
    def matrix(self) -> Sparse:
        """The transition matrix, sparse and in floats, with its states in the order of `to_frame`."""
        return self.finite.matrix.copy()

    def to_frame(self) -> DataFrame:
        """A row for each state: its class, and its stationary probability within that class. Also the
        time to hit the target, and the law at the `time`, if `inspect` was asked for those."""
        columns = {"class": self.finite.structure.labels, "stationary": self._masses}
        if self.hitting is not None:
            columns["hitting"] = self.hitting.array
        if self.asked.time is not None and self.asked.start is not None:
            columns["law"] = self.law_at(self.asked.time, self.asked.start).array
        return data_frame(columns, index=np.fromiter(self.names.all, object)).rename_axis("state")

    def eigenvectors(self, count: int = 6, *, left: bool = False) -> tuple[Array, Array]:
        """The eigenvalues of largest real part, and their vectors as columns, in the order of
        `to_frame`. Each is scaled so that its largest entry is 1. They have no error bound."""
        return leading_eigenvectors(self.finite, count, left=left)

    def _listed(self, positions: Array) -> list[Name]:
        return [self.names[position] for position in positions.tolist()]

    @cached_property
    def classes(self) -> list[list[Name]]:
        """The communicating classes."""
        labels = self.finite.structure.labels
        groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        return list(map(self._listed, sorted(groups, key=lambda group: group[0])))

    @cached_property
    def closed_classes(self) -> list[list[Name]]:
        return list(map(self._listed, self.finite.structure.closed))

    @cached_property
    def laziness(self) -> Amount:
        """The least probability of holding."""
        chances = self.chances
        return _scalar(chances.by_state(chances.data * (chances.tails == chances.heads)).min())

    @cached_property
    def stationary_laws(self) -> list[ByState]:
        """The extreme stationary laws, one on each closed class. The others are their mixtures."""
        closed = self.finite.structure.closed
        seconds = 50 * rates.ARRAY_ROUND * sum(len(members) > 1 for members in closed)
        self.finite.budget.require(seconds, "finding every stationary law")
        return [
            ByState(self.names, class_law(self.chances, members), members) for members in closed
        ]

    @cached_property
    def _masses(self) -> Array:
        """Each recurrent state's probability within its class."""
        masses = self.chances.full(self.states)
        for law in self.stationary_laws:
            masses[law.members] = law.array
        return masses

    @property
    def stationary(self) -> ByState | None:
        """The stationary law, or None unless it is unique. See also `stationary_error`."""
        if len(self.finite.structure.closed) > 1:
            return None
        roughly = self.stationary_error is not None
        return ByState(
            self.names, self.finite.stationary.probabilities if roughly else self._masses
        )

    @property
    def stationary_error(self) -> float | None:
        """How far `stationary` may be off in total variation, if only that much is known of it.
        None if each mass has a small relative error."""
        if self.exact or len(self.finite.structure.closed) > 1 or self.finite.error > 1:
            return None
        law = self.finite.stationary
        return None if law.has_small_masses or law.distance_error > 1e-5 else law.distance_error

    @property
    def _law(self) -> Array:
        if len(self.finite.structure.closed) > 1:
            raise Declined("the chain has several stationary laws")
        return self._masses

    @cached_property
    def violation(self) -> tuple[Name, Name] | None:
        """States x and y with π(x) P(x, y) > π(y) P(y, x), or None if the chain is reversible."""
        if not self.exact and len(self.chances.heads) <= _EXACT_BALANCE_UP_TO and self.states < 200:
            with suppress(Declined):
                return Inspection(self.problem, True, self.asked).violation
        single = len(self.finite.structure.closed) == 1
        if not self.exact and single and self.finite.stationary.reversible:
            return None
        masses = self.finite.stationary.probabilities if single and not self.exact else self._masses
        tails, heads = self.chances.tails.astype(np.int64), self.chances.heads.astype(np.int64)
        flows, keys = masses[tails] * self.chances.data, tails * self.states + heads
        mirrored = heads * self.states + tails
        back = keys.searchsorted(mirrored).clip(max=len(keys) - 1)
        returning = flows[back] * (keys[back] == mirrored)
        excess = (flows - returning) / np.where(flows > 0, flows, 1)
        worst = int(excess.argmax())
        if excess[worst] <= (0 if self.exact or single else 1e-9):
            return None
        return self.names[int(tails[worst])], self.names[int(heads[worst])]

    @property
    def reversible(self) -> bool:
        """Whether π(x) P(x, y) is symmetric, for every stationary π."""
        return self.violation is None

    @cached_property
    def _eigenvalues(self) -> tuple[Array, Evidence]:
        return all_eigenvalues(self.finite)

    @property
    def eigenvalues(self) -> Array:
        """All the eigenvalues, by decreasing real part."""
        return self._eigenvalues[0]

    @cached_property
    def _gaps(self) -> tuple[float | None, float, Evidence]:
        if len(self.finite.structure.closed) > 1:
            return 0.0, 0.0, Evidence.PROVED
        gap: float | None
        if self.states <= _ALL_EIGENVALUES_UP_TO:
            values, evidence = self._eigenvalues
            gap = 1 - float(values[1:].real.max(initial=-1)) if self.states > 1 else 1.0
            absolute = 1 - float(np.abs(values[1:]).max(initial=0))
        else:
            spectrum, evidence = self.finite.spectrum, Evidence.ESTIMATE
            gap = 1 - spectrum.second if spectrum.symmetric else None
            absolute = 1 - spectrum.estimate if self.mixes else 0
        if self.mixes and absolute < 1e-13:
            raise Declined("the gap is too small for floating point")
        return gap, absolute if self.mixes else 0.0, evidence

    @property
    def gap(self) -> float | None:
        """1 − λ₂, by real parts. None for a large chain that is not reversible."""
        return self._gaps[0]

    @property
    def absolute_gap(self) -> float:
        """One minus the largest modulus of an eigenvalue other than the top one."""
        return self._gaps[1]

    @property
    def gap_evidence(self) -> Evidence:
        """How the gaps are known: an estimate if an iterative solver, which can miss one, was used."""
        sure = self._gaps[2] is Evidence.ESTIMATE or not condition_of(self.finite.chain)
        return self._gaps[2] if sure else Evidence.CONDITIONAL

    def _values(self, function: Observable) -> Array:
        read = function.__getitem__ if isinstance(function, Mapping) else function
        return np.array([(fraction if self.exact else float)(read(x)) for x in self.names.all])

    def variance(self, function: Observable) -> Amount:
        """The variance of a `function` of the state, under the stationary law."""
        values = self._values(function)
        return _scalar(self._law @ (values - self._law @ values) ** 2)

    def dirichlet_form(self, function: Observable) -> Amount:
        """½ Σ π(x) P(x, y) (f(x) − f(y))². Over the variance, it bounds the gap from above."""
        values, moves = self._values(function), self.chances
        squares = (values[moves.tails] - values[moves.heads]) ** 2
        return _scalar((self._law[moves.tails] * moves.data) @ squares / 2)

    @cached_property
    def conductance(self) -> Cut:
        found, moves, law = cuts.conductance(self.finite), self.chances, self._law
        ratio, mass = found.ratio, found.mass
        if self.exact:
            leaving = moves.into(np.flatnonzero(~moves.mask(found.members)))
            mass = law[found.members].sum()
            ratio = law[found.members] @ leaving[found.members] / min(mass, 1 - mass)
        return Cut(ratio, mass, self._listed(found.members), found.exact)

    def _start(self, start: Name) -> Array:
        vector = self.chances.full(self.states)
        for position, p in self.names.law(start).items():
            vector[position] = p
        return vector

    def curves(self, steps: int, start: Name = None, *, between: bool = True) -> Curves:
        """Distances from π at each time up to `steps`, from the worst start or the given one."""
        if isinstance(steps, float) or not 0 <= steps <= MOST_CURVE_STEPS:
            raise InputError(f"--curves takes from 0 to {MOST_CURVE_STEPS:,} steps")
        law = None if start is None else self._start(start)
        return curves(self.chances, self._law, steps, law, between=between)

    def law_at(self, time: int, start: Name) -> ByState:
        """The law after so many steps from a state or a law."""
        return ByState(self.names, law_after(self.chances, self._start(start), time))

    def hitting_chances(self, target: Name, time: int) -> ByState:
        """From each state, the chance of being at a state or in a set at some time up to this."""
        return ByState(self.names, hit_within(self.chances, self.names.locate_set(target), time))

    def mixing_time(self, eps: Amount | str | None = None, start: Name = None) -> Bracket:
        """The mixing time, from the worst start or from a given state or law."""
        eps = self.problem.eps if eps is None else tolerance(eps)
        if start is None:
            found = mixing_time(self.finite, eps)
        else:
            found = mixing_time_from(self.finite, eps, self.names.law(start))
        return Bracket(found.lower, found.upper)

    def approach(self, target: Name) -> Approach:
        targets = self.names.locate_set(target)
        if (key := targets.tobytes()) not in self._approaches:
            self._approaches = {key: Approach(self.chances, targets)}
        return self._approaches[key]

    def hitting_times(self, target: Name) -> ByState:
        """The mean time to a state or a set, from each state; infinite if it may never get there."""
        return ByState(self.names, self.approach(target).times())

    @property
    def hitting(self) -> ByState | None:
        """The hitting times of the target that `inspect` was given."""
        return None if self.asked.hitting is None else self.hitting_times(self.asked.hitting)

    def intervals(self, hitting: Name = None) -> dict[Name, tuple[float, float]]:
        """For a matrix that is fitted to observations: the least and the most that each state's
        stationary probability, or its mean time of `hitting` a target, can be in the chain that was
        observed. They all hold together with confidence 0.99."""
        from mixwell.commands.inspect.intervals import intervals_of
        from mixwell.finite.observed.fit import Observations

        return intervals_of(self, Observations.behind(self.chain, self.budget), hitting)

    def return_time(self, state: Name) -> Amount:
        """The mean time to come back to a `state`."""
        position = self.names.locate(state)
        if not any(position in members for members in self.finite.structure.closed):
            return math.inf
        error = self.stationary_error
        if error is not None and error < 1e-5 * self.finite.stationary.probabilities[position]:
            return _scalar(1 / self.finite.stationary.probabilities[position])
        if (mass := self._masses.item(position)) < 1e-300 and not self.exact:
            raise Declined("the return time is too large for floating point; try --exact")
        return _scalar(1 / mass)

    def commute_time(self, one: Name, other: Name) -> Amount:
        """The mean time to go from `one` state to the `other` and back."""
        legs = (one, other), (other, one)
        return sum(self.approach(end).times().item(self.names.locate(x)) for x, end in legs)

    def visits(self, start: Name, until: Name) -> ByState:
        """The mean number of visits to each state before hitting `until`, with time 0 counted."""
        return ByState(self.names, self.approach(until).visits(self._start(start)))

    def arrivals(self, start: Name, target: Name) -> ByState:
        """The law of the state at which the target set is first hit."""
        approach = self.approach(target)
        law = approach.arrivals(self._start(start))
        return ByState(self.names, law[approach.targets], approach.targets)

    @cached_property
    def absorption(self) -> list[ByState]:
        """For each of the `closed_classes`, the chance of ending in it from each state."""
        return [ByState(self.names, row) for row in absorption(self.chances)]

    @cached_property
    def cover_time(self) -> Cover:
        found = cover_time(self.chances, self.problem.seed)
        return attrs.evolve(found, start=self.names[found.start])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `mixwell inspect` prints."""
        return summarise(self)


def _scalar(value: Amount) -> Amount:
    return value if isinstance(value, Fraction) else float(value)
