"""The gap from those of a partition's blocks and of the chain between them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import numpy as np

import mixwell
from mixwell import Array, Assignments, Declined, InputError, Problem, Result, State, rates, show
from mixwell.numbers import ROUNDOFF
from mixwell_plugins.bounds.geometric import AFTER_THE_SHARP_ONES, briefly

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain, Flows


@mixwell.component
class Decomposition:
    """Split the states into blocks, and combine the gaps within and between them.

    With g the gap of the projection on the blocks, r the least gap of a restriction to one, and γ
    the largest chance of leaving a block in one step, gap ≥ min(g/3, g r/(3γ + g)) (Jerrum, Son,
    Tetali and Vigoda 2004). By default the blocks are the two sides of the bottleneck, each split
    into its connected parts.

    >>> cube = mixwell.create("hypercube", dimension=4)
    >>> report = mixwell.analyze(cube, bounds=[("decomposition", {"split_at": "0"})])
    >>> round(report.bounds[0].details["projection_gap"], 6)
    0.25
    """

    blocks: Callable[[State], Hashable] | None = None
    """The label of a state's block."""
    split_at: tuple[str, ...] = ()
    """Make a block for each way to give values to these vertices."""

    order = AFTER_THE_SHARP_ONES
    continuous = True

    def __attrs_post_init__(self) -> None:
        if self.blocks is not None and not callable(self.blocks):
            raise InputError("blocks must be a function of a state")
        if self.blocks is not None and self.split_at:
            raise InputError("give blocks or split_at, not both")

    def evaluate(self, problem: Problem) -> Result:
        finite = problem.mixing
        from mixwell.finite import Flows

        with briefly(problem) as brief:
            flows = Flows(brief.finite)
            # No partition could cost less than this, so do not even look for one.
            least = _seconds(math.isqrt(len(finite)))
            brief.budget.require(least, "finding the blocks' gaps", at_least=True)
            labels = self._labels(brief, flows)
            between, within, escape = _gaps(flows, labels)
            gap = min(between / 3, between * (within / (3 * escape + between))) / flows.slack
            details = {
                "blocks": int(labels.max()) + 1,
                "projection_gap": between,
                "restriction_gap": within,
                "escape": escape,
            }
            how = f"{details['blocks']:,} blocks, with gap {show(between)} between them"
            if math.isfinite(within):
                how += f" and {show(within)} within"
            return brief.from_gap(gap, how, details)

    def _labels(self, problem: Problem, flows: Flows) -> Array:
        """Each state's block, numbered from 0."""
        from mixwell.finite import conductance

        finite, label = flows.finite, self.blocks
        if self.split_at:
            label = _values_at(problem.chain.space, self.split_at)
        if label is None:
            return _parts(flows, np.isin(np.arange(len(finite)), conductance(finite).members))
        numbers: dict[Hashable, int] = {}
        labels = np.array([numbers.setdefault(label(x), len(numbers)) for x in finite.states])
        if len(numbers) == 1:
            raise Declined("all the states are in one block")
        _require_connected(finite, labels, _parts(flows, labels))
        return labels


def _values_at(space: object, vertices: tuple[str, ...]) -> Callable[[State], Hashable]:
    if not isinstance(space, Assignments):
        raise InputError("--split-at needs a chain whose states give a value to each vertex")
    sites = {str(name): site for site, name in enumerate(space.graph.names)}
    for vertex in vertices:
        if str(vertex) not in sites:
            raise InputError(f"--split-at: the graph has no vertex {vertex!r}")
    return lambda state: tuple(state[sites[str(vertex)]] for vertex in vertices)


def _parts(flows: Flows, labels: Array) -> Array:
    """The connected parts of the blocks."""
    from scipy.sparse.csgraph import connected_components

    inner = flows.matrix.copy()
    inner.data *= labels[flows.tails] == labels[flows.heads]
    inner.eliminate_zeros()
    return connected_components(inner, directed=False)[1]


def _require_connected(finite: FiniteChain, labels: Array, parts: Array) -> None:
    firsts = np.unique(labels, return_index=True)[1][labels]
    if len(strays := np.flatnonzero(parts != parts[firsts])):
        x, y = finite.pair_text(firsts[strays[0]], strays[0])
        raise Declined(
            f"a block has no gap: no moves within it join {x} and {y}",
            {"counterexample": {"from": x, "to": y}},
        )


def _seconds(size: int) -> float:
    calls = 10 * rates.ARRAY_ROUND if size > 1 else 0
    return rates.EIGENVALUES * size**3 + 30 * rates.CELL * size**2 + calls


def _gaps(flows: Flows, labels: Array) -> tuple[float, float, float]:
    """At most g, at most r, and at least γ."""
    from scipy.sparse import csr_array

    sizes, budget = np.bincount(labels).tolist(), flows.finite.budget
    seconds, widest = sum(map(_seconds, [len(sizes), *sizes])), max(len(sizes), *sizes)
    budget.require(seconds, "finding the blocks' gaps", memory=24 * widest**2)
    moves, masses, slack = flows.symmetric, flows.masses, flows.slack**3
    belongs = csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    between, within = _gap((belongs.T @ moves @ belongs).toarray(), masses @ belongs), math.inf
    with budget.task("finding the blocks' gaps") as progress:
        for done, block in enumerate(np.split(np.argsort(labels), np.cumsum(sizes)[:-1])):
            if len(block) > 1:
                within = min(within, _gap(moves[block][:, block].toarray(), masses[block]))
            progress(done / len(sizes))
    if min(between, within) <= 0:
        raise Declined("the gap between or within the blocks is too small for floating point")
    each = moves.tocoo()
    leaving = np.bincount(each.row, each.data * (labels[each.row] != labels[each.col]))
    return between / slack, within / slack, float((leaving / masses).max()) * slack


def _gap(flows: Array, masses: Array) -> float:
    """From the Laplacian, whose error is relative to the moves, however rare they all are."""
    np.fill_diagonal(flows, 0)
    leaving, roots = flows.sum(axis=1) / masses, np.sqrt(masses)
    flows /= -roots
    flows /= roots[:, None]
    np.fill_diagonal(flows, leaving)
    return float(np.linalg.eigvalsh(flows)[1] - 40 * (len(masses) + 4) * ROUNDOFF * leaving.max())
