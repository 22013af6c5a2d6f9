"""Sums a product of tables one vertex at a time: exact counts and samples on narrow graphs."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import islice
from typing import Any

import attrs
import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from mixwell import limits, rates
from mixwell.budget import Budget
from mixwell.errors import Declined
from mixwell.graph import Array, Graph
from mixwell.numbers import ROUNDOFF, Ball, Number, exact, log, number
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.targets import Target

Factor = tuple[tuple[int, ...], Array]
_LARGEST_TABLE = 2**25
_MOST_AXES = 60
_LABEL = "summing out the vertices"


@attrs.frozen(eq=False)
class Elimination:
    """A plan for summing out a `target`: its `factors`, and an `order` that touches `cells` entries."""

    target: Target
    factors: list[Factor]
    order: list[int]
    cells: float

    @classmethod
    def of(cls, target: Target, budget: Budget) -> Elimination:
        graph = target.graph
        if (
            isinstance(target, Pairwise)
            and graph.m
            and len(target.values) > limits.TABULATED_VALUES
        ):
            raise Declined(f"it takes at most {limits.TABULATED_VALUES} values")
        budget.require(2.5 * rates.ARRAY_ROUND * (graph.n + graph.m), _LABEL)
        sizes, tables = np.full(graph.n, len(target.values)), 0
        if isinstance(target, Pairwise):
            tables = len(target.strengths.levels) + len(target.vertex_tables[0])
        else:
            for scopes, table in target.factors:
                sizes[scopes] = table.shape
        banded = reverse_cuthill_mckee(graph.adjacency(), True).tolist()
        orders = None, range(graph.n), banded
        cells, order = min(_tried(graph, sizes.tolist(), given) for given in orders)
        if cells == math.inf:
            raise Declined("the graph is too wide to sum out a vertex at a time")
        budget.require(15 * rates.CELL * cells + 50 * rates.FRACTION * tables, _LABEL)
        factors = [(tuple(s), table) for scopes, table in target.factors for s in scopes.tolist()]
        return cls(target, factors, order, cells)

    def _converted(self, convert: Callable[[Array], Array]) -> list[Factor]:
        tables = {id(table): table for _, table in self.factors}
        converted = {key: np.asarray(convert(table)) for key, table in tables.items()}
        return [(scope, converted[id(table)]) for scope, table in self.factors]

    def _logs(self) -> list[Factor]:
        each = cache(lambda entry: log(entry) if entry else -math.inf)
        return self._converted(
            np.vectorize(lambda e: log(e) if isinstance(e, Ball) else each(e), [float])
        )

    def _buckets(
        self, factors: list[Factor], times: np.ufunc, plus: np.ufunc, budget: Budget
    ) -> Iterator[list[Factor]]:
        """Each vertex's factors when its turn comes, with their axes in order; then the constants."""
        rank = {vertex: k for k, vertex in enumerate(self.order)}
        buckets: dict[int, list[Factor]] = {k: [] for k in range(len(rank) + 1)}

        def file(scope: Iterable[int], table: Array) -> None:
            ranks = [rank[vertex] for vertex in scope]
            axes = sorted(range(len(ranks)), key=ranks.__getitem__)
            ordered = tuple(self.order[ranks[axis]] for axis in axes)
            buckets[min(ranks, default=len(rank))].append((ordered, table.transpose(axes)))

        for factor in factors:
            file(*factor)
        with budget.task(_LABEL) as progress:
            for k in range(len(rank)):
                yield (bucket := sorted(buckets.pop(k), key=lambda factor: factor[1].size))
                union = sorted({v for scope, _ in bucket for v in scope}, key=rank.__getitem__)
                spread = (t[*(slice(None) if v in s else None for v in union)] for s, t in bucket)
                joint = reduce(times, spread)
                # The spare axis stops numpy from making a long whole number into a 64-bit one.
                file(union[1:], reduce(plus, joint[:, None])[0, ...])
                progress(k / len(rank))
        yield buckets[len(rank)]

    def total(self, budget: Budget) -> Number | tuple[float, float]:
        """The sum of the weights if fractions are quick, or else its logarithm and its error."""
        unit, distinct = self.target.constant, [table for _, table in self.target.factors]
        entries: list[Any] = [number(entry) for table in distinct for entry in table.flat]
        if not any(isinstance(entry, Ball) for entry in entries):
            scale = math.lcm(*(Fraction(entry).denominator for entry in entries))
            bits = len(self.factors) * (1 + int(max(entries) * scale).bit_length())
            if self.cells * (rates.PYTHON + rates.BIT * bits) < min(2, budget.seconds):
                whole = self._converted(np.vectorize(lambda e: int(exact(e) * scale), [object]))
                last = self._last(whole, np.multiply, np.add, budget)
                return unit * Fraction(math.prod(last), scale ** len(whole))
        logs = self._logs()
        found = math.fsum(self._last(logs, np.add, np.logaddexp, budget)) + log(unit)
        return found, self._rounding(logs) + 4 * ROUNDOFF * (abs(found) + abs(log(unit)))

    def _last(
        self, factors: list[Factor], times: np.ufunc, plus: np.ufunc, budget: Budget
    ) -> list[Any]:
        buckets = self._buckets(factors, times, plus, budget)
        return [table.item() for _, table in next(islice(buckets, len(self.order), None))]

    def _rounding(self, logs: list[Factor]) -> float:
        """No logarithm on the way is larger than `reach`, and each operation rounds one once."""
        count = len(self.target.values)
        reach = sum(float(np.abs(t[np.isfinite(t)]).max()) for _, t in logs)
        reach += len(self.order) * math.log(count) + 4
        return 4 * ROUNDOFF * reach * (len(logs) + len(self.order) * count)

    def log_buckets(self, budget: Budget) -> list[list[Factor]]:
        """For each vertex in order, the tables of logarithms that were summed over it, as their
        first axis. Each comes with its vertices."""
        budget.require(15 * rates.CELL * self.cells, _LABEL, memory=16 * self.cells)
        return list(self._buckets(self._logs(), np.add, np.logaddexp, budget))[:-1]


def _tried(graph: Graph, sizes: list[int], given: Iterable[int] | None) -> tuple[float, list[int]]:
    """The cells that an order touches, with the order: as given, or fewest neighbours first."""
    near = {vertex: set(graph.neighbors(vertex)) for vertex in range(graph.n)}
    queue = sorted((len(around), vertex) for vertex, around in near.items())

    def lightest() -> Iterator[int]:
        while queue:
            degree, vertex = heapq.heappop(queue)
            if vertex in near and len(near[vertex]) == degree:
                yield vertex

    cells, order = 0.0, []
    for vertex in lightest() if given is None else given:
        around = near.pop(vertex)
        table = sizes[vertex] * math.prod(sizes[other] for other in islice(around, _MOST_AXES))
        if table > _LARGEST_TABLE or len(around) >= _MOST_AXES:
            return math.inf, []
        cells += table
        order.append(vertex)
        for other in around:
            near[other] |= around
            near[other] -= {vertex, other}
            heapq.heappush(queue, (len(near[other]), other))
    return cells, order
