"""Checks that a weighted Hamming distance contracts under a single-site chain.

If x and y differ only at v, picking u makes them differ there with probability at most R[u, v],
under a maximal coupling of the two updates. So Σ_u w_u R[u, v] ≤ load × w_v for all v gives
β = 1 − (1 − load)/n, on all assignments.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

from mixwell.components import fields_of
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.steppers import (
    SiteStepper,
    stepper_of,
)
from mixwell.graph import Array, Graph
from mixwell.numbers import show
from mixwell.proofs.checker.fields import (
    MOST_CLASSES,
    Facts,
    Rejected,
    fraction,
    items,
    need,
    wholes,
)
from mixwell.proofs.checker.influences import OPTIONAL_WORK, QUICK_WORK, Influences
from mixwell.protocols import Chain
from mixwell.spaces import Assignments

_FINEST = 2**64
_CHUNK = 2**18
# A sum of up to 10⁹ positive floats is within this share of its true value.
_FLOAT_DOUBT = 1e-6


def check_weights(proof: Mapping[str, object], whole_chain: Chain, claimed: Fraction) -> Facts:
    author, moving = split_laziness(whole_chain)
    if not isinstance(chain := stepper_of(author), SiteStepper):
        raise Rejected("the chain does not update one uniformly picked vertex at a time")
    graph, space = chain.graph, chain.space
    need(
        isinstance(space, Assignments)
        and (space.graph.n, len(space.values)) == (graph.n, len(chain.values)),
        "the chain's space is not made of assignments of its values to its graph",
    )
    listed = wholes(proof["weights"], "the weights")
    need(len(listed) == graph.n, f"there must be a weight for each of the {graph.n:,} vertices")
    need(0 < min(listed) <= max(listed) < _FINEST, "every weight must be positive, and below 2⁶⁴")
    found, allowed = Influences(chain, author), 1 - (1 - claimed) * graph.n / moving
    weights = np.array(listed, np.uint64)
    if stated := "influences" in proof:
        _adopt_tables(proof, found, _edges_unless_stored(author, graph))
    heavy = _overloaded(graph, found, weights, allowed)
    for work in () if stated else (QUICK_WORK, OPTIONAL_WORK):
        if found.sharpen({u for v in heavy for u in (v, *graph.neighbors(v))}, work):
            heavy = _overloaded(graph, found, weights, allowed)
    # Those sums were rounded up, so each is made again in fractions before it counts as too much.
    for v in heavy:
        total = sum(found.between(u, v) * listed[u] for u in (v, *graph.neighbors(v)))
        load = Fraction(total, listed[v])
        if load > allowed:
            raise Rejected(
                f"the weighted influences of vertex {graph.names[v]} add up to {show(load, up=True)}, "
                f"but β = {show(claimed)} needs at most {show(allowed)}",
                {"counterexample": {"vertex": graph.names[v]}},
            )
    return {
        "kind": "weights",
        "spread": Fraction(sum(listed), min(listed)),
        "load": allowed,
        "moving": moving,
        "vertices": graph.n,
        "lightest": min(listed),
        "heaviest": max(listed),
        "strongest": max((value for table in found.tables for value in table[1:]), default=0),
        **{how: found.sources.count(how) for how in ("derived", "from_tables", "by_formula")},
        "condition": found.condition,
        "classes": _classes(found, weights),
        "tables": {
            "influences": [list(map(str, table)) for table in found.tables],
            "table_of": proof["table_of"] if stated else found.group_of.tolist(),
            "edges": _edges_unless_stored(author, graph),
        },
    }


def _edges_unless_stored(chain: Chain, graph: Graph) -> list[list[int]] | None:
    given = fields_of(chain).get("graph")
    if isinstance(given, Graph) and given.digest == graph.digest:
        return None
    return graph.edges().tolist()  # type: ignore[no-any-return]


def _adopt_tables(proof: Mapping[str, object], found: Influences, edges: object) -> None:
    tables = [items(table, "a table") for table in items(proof["influences"], "the influences")]
    need(proof.get("table_of") == found.group_of.tolist(), "a vertex has another's table")
    need(proof.get("edges") == edges, "the edges are not the chain's")
    found.adopt([[fraction(entry, "an influence") for entry in table] for table in tables])


def _classes(found: Influences, weights: Array) -> list[dict[str, object]]:
    """Vertices of one degree and kind, with the commonest first."""
    sizes, rows = np.bincount(found.group_of), []
    for group in np.argsort(-sizes, kind="stable")[:MOST_CLASSES].tolist():
        table, some = found.tables[group], weights[found.group_of == group]
        rows.append(
            {
                "degree": found.groups[group][0],
                "vertices": len(some),
                "lightest": int(some.min()),
                "heaviest": int(some.max()),
                "own": table[0],
                "neighbor": max(table[1:], default=Fraction(0)),
            }
        )
    return rows


def _overloaded(graph: Graph, found: Influences, weights: Array, allowed: Fraction) -> list[int]:
    """Floats clear the vertices that are well within their load, and whole numbers the rest."""
    distinct = {id(value): value for table in found.tables for value in table}
    denominators = {value.denominator for value in distinct.values()}
    unit = min(_FINEST, math.lcm(*denominators)) if max(denominators) <= _FINEST else _FINEST
    units = {key: math.ceil(value * unit) for key, value in distinct.items()}
    flat = np.array([units[id(value)] for table in found.tables for value in table], object)
    sizes = np.array(list(map(len, found.tables)))
    first, last = (np.cumsum(sizes) - sizes)[found.group_of], (np.cumsum(sizes) - 1)[found.group_of]
    entries = np.arange(len(graph.indices)) + np.repeat(
        first + 1 - graph.indptr[:-1], graph.degrees
    )
    np.minimum(entries, np.repeat(last, graph.degrees), out=entries)
    floats, rough_weights = flat.astype(float) / unit, weights.astype(float)
    across = csr_array((floats[entries], graph.indices, graph.indptr), (graph.n, graph.n))
    rough = across.T @ rough_weights + floats[first] * rough_weights
    unsure = rough * (1 + _FLOAT_DOUBT) >= rough_weights * float(max(allowed, Fraction(0)))
    arcs, whole = np.flatnonzero(unsure[graph.indices]), weights.astype(object)
    loads = np.zeros(graph.n, object)
    loads[unsure] = flat[first[unsure]] * whole[unsure]
    for at in np.split(arcs, range(_CHUNK, len(arcs), _CHUNK)):
        u = np.searchsorted(graph.indptr, at, "right") - 1
        np.add.at(loads, graph.indices[at], flat[entries[at]] * whole[u])
    over = loads[unsure] * allowed.denominator > whole[unsure] * (allowed.numerator * unit)
    return np.flatnonzero(unsure)[over].tolist()  # type: ignore[no-any-return]
