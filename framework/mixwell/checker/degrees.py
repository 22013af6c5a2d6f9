"""Checks one theorem for all graphs of bounded degree, whose moves redraw a vertex or a star.

With unit weights, the condition at a vertex involves only its degree and those of its neighbours.
Edges among the neighbours can only rule cases out.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from mixwell.checker.claims import Adviser, ByDegrees, Limit, need
from mixwell.checker.influences import require_at_site
from mixwell.checker.moves import sealed_move
from mixwell.checker.sites import SiteLaws
from mixwell.numbers import show
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.seal import Sealed


def degree_gains(
    own: Sequence[Fraction], neighbor: Sequence[Fraction], redraws_neighbors: bool
) -> list[Fraction]:
    """By degree, a k for which a disagreement shrinks on average by k/n in each step.

    A star holds its leaves, so each of them may heal the disagreement too.
    """
    each = int(redraws_neighbors) - max(neighbor)
    return [1 - cost + degree * each for degree, cost in enumerate(own)]


def check_degrees(
    seal: Sealed, proof: ByDegrees, gain: Fraction, adviser: Adviser
) -> dict[str, Any]:
    assert seal.max_degree is not None
    degrees = list(range(seal.max_degree + 1))
    need(len(proof.own) == len(proof.neighbor) == len(degrees), "each degree must have its costs")
    need(min(*proof.own, *proof.neighbor) >= 0, "a cost is negative")
    need(seal.graph.degrees[: len(degrees)].tolist() == degrees, "a degree has no star")
    costs = list(zip(degrees, proof.own, proof.neighbor, strict=True))
    if seal.regions is None:
        laws = SiteLaws(seal, adviser)
        alike = seal.cases or (isinstance(seal.target, Pairwise) and seal.target.exchangeable)
        need(alike and len(set(laws.kinds.tolist())) == 1, "the vertices are not all alike")
        cases = [require_at_site(laws, d, both, in_space=True) for d, *both in costs]
    else:
        cases = [_require_at_star(seal, *one, adviser) for one in costs]
    least = min(degree_gains(proof.own, proof.neighbor, seal.regions is not None))
    need(
        gain <= least, f"a move shrinks a disagreement only by {show(least)}/n, not {show(gain)}/n"
    )
    return {"cases": cases}


def _require_at_star(
    seal: Sealed, degree: int, own: Fraction, neighbor: Fraction, adviser: Adviser
) -> int:
    regions, size = seal.regions, degree + 1
    assert regions is not None
    need(seal.cases and not len(seal.cases.reads), "a star's update must not read its boundary")
    assert seal.cases is not None
    star = [degree, *seal.graph.neighbors(degree)]
    is_star = len(regions) == seal.graph.n and star == regions.cells(degree).tolist()
    need(is_star, "the regions are not the stars")
    move = sealed_move(seal, int(seal.cases.kinds[degree]), size, size, ())
    move.allowed, move.exposed = seal.allowed, range(1, size)
    move.edges = [(0, leaf) for leaf in move.exposed]
    move.require_closed()
    limits = (Limit(cost, [Fraction(1)] * size) for cost in [own, *[neighbor] * degree])
    where = f"a cost at degree {degree}"
    return sum(move.require(place, limit, adviser, where) for place, limit in enumerate(limits))
