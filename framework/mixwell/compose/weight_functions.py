"""Gibbs and Metropolis updates for a law that is known only through a function of the state."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from numbers import Integral, Real
from typing import Literal, get_args

import attrs
import numpy as np

from mixwell import limits
from mixwell.budget import check_clock
from mixwell.compose.local import LocalChain
from mixwell.compose.sites import SiteChain
from mixwell.engine.local.filter import accepts
from mixwell.engine.local.sites import Site
from mixwell.errors import InputError, OverBudget, StepError
from mixwell.graph import Array, Graph, check_size
from mixwell.numbers import (
    NO_WEIGHT,
    Ball,
    Logarithm,
    Number,
    exp,
    log,
    lower,
    number,
    surely_positive,
    to_arb,
)
from mixwell.protocols import Chain, Draw, State
from mixwell.sealed.seal import Scan
from mixwell.spaces import Assignments, first_row

Rule = Literal["heat-bath", "metropolis"]
_LARGEST_LOGARITHM = 1e50
_LARGEST_FLOAT_LOGARITHM = 1e4
_RANDOM_TRIES = 1_000
_MOST_SEARCHED = 2**20
# An update costs as much as reading this many entries, for each call of the function.
_READS_PER_CALL = 60


@attrs.frozen
class WeightFunction:
    """The user's function, which gives weights or their logarithms."""

    function: Callable[[State], Number | float]
    logarithmic: bool = False

    @property
    def source(self) -> str:
        return getattr(self.function, "__name__", "function")

    def _given(self, state: State) -> Number | float:
        try:
            value = self.function(state)
        except Exception as error:
            raise StepError(
                f"the weight of {reprlib.repr(state)} failed with {type(error).__name__}: {error}"
            ) from error
        if isinstance(value, np.bool_):
            value = bool(value)
        if isinstance(value, Ball):
            fits = self.logarithmic or surely_positive(value)
        elif type(value) in (float, int) or isinstance(value, Real):
            in_reach = -_LARGEST_LOGARITHM < value < _LARGEST_LOGARITHM or value == -math.inf
            fits = in_reach if self.logarithmic else 0 <= value < math.inf
        else:
            fits = False
        if not fits:
            kind = "a log-weight is −inf, or a number under 1e50 in size"
            kind = kind if self.logarithmic else "a weight is a finite number, and not negative"
            raise StepError(f"{kind}, but that of {reprlib.repr(state)} is {reprlib.repr(value)}")
        return value

    def __call__(self, state: State) -> Number:
        """The weight, exactly."""
        value = self._given(state)
        if not self.logarithmic:
            return number(value)
        return 0 if isinstance(value, Real) and value == -math.inf else exp(value)

    def logarithm(self, state: State) -> float | Fraction:
        """Of the weight. A large one is a fraction, as a float would lose its last places."""
        value = self._given(state)
        if self.logarithmic:
            rough = float(value)
        elif isinstance(value, float | int):
            rough = math.log(value) if value else -math.inf
        else:
            rough = log(number(value)) if isinstance(value, Ball) or value else -math.inf
        if not _LARGEST_FLOAT_LOGARITHM < abs(rough) < math.inf:
            return rough
        return lower(number(value) if self.logarithmic else Ball(to_arb(value).log()))


def relative_logarithms(logs: Sequence[float | Fraction]) -> Array:
    """In floats, less the largest, which is taken off before any is rounded."""
    if (largest := max(logs)) == -math.inf:
        return np.array(logs)
    return np.fromiter((one - largest for one in logs), float)


@attrs.frozen
class PositiveAssignments(Assignments):
    """Those to which the function gives some weight."""

    weigh: WeightFunction
    start: State = None

    def __contains__(self, state: State) -> bool:
        return super().__contains__(state) and self.weigh.logarithm(state) > -math.inf

    def member(self) -> State:
        return self._member

    @cached_property
    def _member(self) -> State:
        n, values = self.graph.n, self.values
        if self.start is not None:
            if self.start not in self:
                raise InputError("start= must give each site a value, and have a positive weight")
            return self.start
        rng = np.random.default_rng(0)
        for value in values[:_RANDOM_TRIES]:
            if (state := (value,) * n) in self:
                return state
        for _ in range(_RANDOM_TRIES):
            if (state := tuple(rng.choice(values, n).tolist())) in self:
                return state
        if len(values) ** n > _MOST_SEARCHED:
            raise InputError("no state of positive weight was found; give one as start=")
        if (found := first_row(self.blocks(), _MOST_SEARCHED, "a state")) is None:
            raise InputError("the function gives every state the weight 0")
        return found

    def extension(self) -> Assignments:
        return Assignments(self.graph, self.values)

    @property
    def is_listable(self) -> bool:
        return bool(len(self.values) ** self.graph.n <= limits.STATES)

    def blocks(self) -> Iterator[Array]:
        if not self.is_listable:
            raise OverBudget(f"there are over {limits.STATES:,} assignments, too many to list")
        for block in self.extension().blocks():
            check_clock()
            logs = np.fromiter(map(self.weigh.logarithm, map(tuple, block.tolist())), float)
            yield block[logs > -math.inf]


@attrs.frozen(eq=False)
class WeightChain(SiteChain):
    """The chain that `chain_from_weight` makes, in which every site is a neighbour of every other."""

    weigh: WeightFunction
    sites: int | tuple[Hashable, ...]
    values: tuple[int, ...] = attrs.field()
    rule: Rule
    start: State = attrs.field(default=None, repr=False)

    compiles = False

    @cached_property
    def graph(self) -> Graph:
        names = self.sites if isinstance(self.sites, tuple) else range(self.sites)
        return Graph.from_arcs(names, *np.triu_indices(len(names), 1))

    @cached_property
    def kinds(self) -> Array:
        return np.arange(self.graph.n)

    @cached_property
    def space(self) -> PositiveAssignments:
        return PositiveAssignments(self.graph, self.values, self.weigh, self.start)

    def reads(self) -> float:
        calls = len(self.values) if self.rule == "heat-bath" else 2
        return calls * (_READS_PER_CALL + self.graph.n / 4)

    def weight(self, state: State) -> Number:
        return self.weigh(state)

    @property
    def observed(self) -> Callable[[], State] | None:
        return None if self.start is None else self.space.member

    def reversibility(self) -> str:
        return "each update is in balance with the weights"

    def update(self, site: Site, draw: Draw) -> int:
        others = tuple(site.around)
        before, after = others[: site.kind], others[site.kind :]
        if self.rule == "heat-bath":
            proposals: Sequence[int] = self.values
        elif len(self.values) > 1:
            proposals = site.value, draw.choice([v for v in self.values if v != site.value])
        else:
            return site.value
        logs = [Logarithm.of(self.weigh((*before, value, *after))) for value in proposals]
        if float(near_most := max(logs, key=float)) < NO_WEIGHT:
            return site.value
        # Large logarithms that are far apart may round to one float.
        tied = [one for one in logs if float(one) == float(near_most)]
        most = max(tied, key=lambda one: log(exp(one - near_most))) if tied[1:] else near_most
        # Relative to the largest, so that they fit in floats.
        weights = [exp(one - most) for one in logs]
        if self.rule == "heat-bath":
            return proposals[draw.weighted(weights)]
        return proposals[accepts(weights[1], weights[0], draw)]


def chain_from_weight(
    weight: Callable[[State], Number | float] | None = None,
    *,
    log_weight: Callable[[State], Number | float] | None = None,
    sites: int | Iterable[Hashable],
    values: Iterable[int] = (0, 1),
    rule: Rule = "heat-bath",
    scan: Scan = "random",
    start: Iterable[int] | None = None,
) -> Chain:
    """A chain whose stationary law is proportional to `weight`, or to e^`log_weight`.

    A state is a tuple that gives each of the `sites`, a number or some names, one of the `values`.
    Those of weight 0 are left out; `start` is one that is not, where they are hard to find. The
    `rule` "heat-bath" is the Gibbs sampler, and "metropolis" proposes any other value for the site.
    The `scan` is "random", or "systematic" to make each step a sweep.

    >>> import mixwell
    >>> bits = chain_from_weight(lambda x: 1 + sum(x), sites=2)
    >>> mixwell.transitions(bits, (0, 0))[0, 1]
    Fraction(1, 3)
    """
    function = log_weight if weight is None else weight
    if not callable(function) or None not in (weight, log_weight):
        raise InputError("give chain_from_weight one function, as weight= or as log_weight=")
    if rule not in get_args(Rule):
        raise InputError(f"unknown rule {rule!r}; choose from {', '.join(get_args(Rule))}")
    names = tuple(sites) if isinstance(sites, Iterable) else range(sites)
    if not names or isinstance(sites, str):
        raise InputError("sites= is a number from 1 up, or a list of names")
    check_size(len(names), len(names) * (len(names) - 1) // 2)
    if len(set(names)) < len(names):
        raise InputError("each site needs a name of its own")
    given = list(values)
    whole = all(isinstance(value, Integral) for value in given)
    if not (given and whole and all(a < b for a, b in pairwise(given))):
        raise InputError("values= must be whole numbers, in increasing order")
    chain = WeightChain(
        WeightFunction(function, logarithmic=weight is None),
        names if isinstance(names, tuple) else len(names),
        tuple(map(int, given)),
        rule,
        None if start is None else tuple(np.asarray(list(start)).tolist()),
    )
    chain.space.member()
    return chain if scan == "random" else LocalChain(chain, scan=scan)
