"""Doob's martingale, and Azuma's inequality."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import combinations, compress, product
from typing import TYPE_CHECKING

import numpy as np

from mixwell.distributions import as_law
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.numbers import exact, exp, upper
from mixwell.protocols import State

if TYPE_CHECKING:
    import networkx as nx

    from mixwell.finite.chances import Amount

MOST_OUTCOMES = 2**21


def azuma(deviation: Amount, steps: Iterable[Amount]) -> float:
    """Azuma's bound on P(|M_n − M_0| ≥ a), which is 2 exp(−a²/(2 Σ c²)) rounded up. Here a is the
    `deviation`, and `steps` has the most c that each increment can be.

    >>> round(azuma(30, [1] * 100), 4)
    0.0222
    """
    if (deviation := exact(deviation)) <= 0:
        return 1.0
    if not (squares := sum(exact(step) ** 2 for step in steps)):
        return 0.0
    return min(1.0, math.nextafter(float(upper(2 * exp(-(deviation**2) / (2 * squares)))), 2))


class Doob:
    """The Doob martingale: the mean of `function(outcomes)` as independent `inputs`, given by their
    laws, are revealed in turn.

    >>> heads = Doob(sum, [[0.5, 0.5]] * 4)
    >>> [str(value) for value in heads.path((1, 1, 0, 1))], str(heads.steps[0])
    (['2', '5/2', '3', '5/2', '3'], '1/2')
    """

    def __init__(
        self,
        function: Callable[[tuple[State, ...]], Amount],
        inputs: Sequence[Mapping[State, Amount] | Sequence[Amount]],
    ) -> None:
        self.laws = list(map(as_law, inputs))
        if math.prod(shape := list(map(len, self.laws))) > MOST_OUTCOMES:
            raise InputError(
                f"the inputs have over {MOST_OUTCOMES:,} outcomes; bound the increments yourself, "
                "and call azuma"
            )
        self._chances = [np.array(list(law.values()), object) for law in self.laws]
        values = [exact(function(outcomes)) for outcomes in product(*self.laws)]
        self._levels: list[Array] = [np.array(values, object).reshape(shape)]
        for chances in reversed(self._chances):
            self._levels.insert(0, np.asarray(self._levels[0] @ chances, object))

    @property
    def mean(self) -> Fraction:
        return Fraction(self._levels[0].item())

    def path(self, outcomes: Sequence[State]) -> list[Fraction]:
        """The martingale's values, from before the first of these outcomes to after the last."""
        pairs = list(zip(self.laws, outcomes, strict=False))
        if len(pairs) < len(outcomes) or not all(outcome in law for law, outcome in pairs):
            raise InputError(f"the inputs cannot come up as {outcomes!r}")
        at = [list(law).index(outcome) for law, outcome in pairs]
        return [self._levels[k].item(*at[:k]) for k in range(len(at) + 1)]

    @cached_property
    def steps(self) -> list[Fraction]:
        """The largest increment that each input can cause."""
        pairs = zip(self._levels, self._levels[1:], strict=False)
        return [np.abs(after - before[..., None]).max() for before, after in pairs]

    def azuma(self, deviation: Amount) -> float:
        """A bound on `tail`, from the `steps` alone."""
        return azuma(deviation, self.steps)

    def tail(self, deviation: Amount) -> Fraction:
        """P(|f − E f| ≥ deviation)."""
        far = np.asarray(np.abs(self._levels[-1] - self.mean) >= exact(deviation)).astype(object)
        return exact(reduce(np.matmul, reversed(self._chances), far))


def edge_exposure(
    function: Callable[[nx.Graph[int]], Amount], vertices: int, p: Amount = 0.5
) -> Doob:
    """The `Doob` martingale of a `function` of a networkx graph in G(n, p), on so many `vertices`.
    Its inputs are 0 or 1, for the edges (0, 1), (0, 2) and so on.

    >>> int(edge_exposure(lambda graph: graph.number_of_edges(), 4).mean)
    3
    """
    import networkx as nx

    pairs = list(combinations(range(min(vertices, 64)), 2))

    def of_edges(present: tuple[int, ...]) -> Amount:
        graph = nx.empty_graph(vertices)
        graph.add_edges_from(compress(pairs, present))
        return function(graph)

    return Doob(of_edges, [[1 - exact(p), p]] * len(pairs))
