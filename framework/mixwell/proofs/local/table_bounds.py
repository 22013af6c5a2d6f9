"""Influences of a derived update at any degree, read from its target's tables.

If a neighbour's value changes each of a vertex's weights by a factor between 1/K and K, then a
heat-bath law moves by at most (K − 1)/(K + 1), and each Metropolis acceptance by at most 1 − 1/K².
Two common shapes of target have sharper bounds, which take the degree into account.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise, permutations

import numpy as np

from mixwell.graph import Array
from mixwell.numbers import Ball, Logarithm, Number, exp, lower, to_arb, to_ball, upper
from mixwell.proofs.local.cases import gap_between, variation
from mixwell.proofs.local.patches import Patches
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.seal import Sealed
from mixwell.sealed.targets import Target
from mixwell.values import MANY

# Many couplings are rounded up to 8 bits after the leading one, and to this share of the largest.
_DROPPED_BITS, _NEGLIGIBLE = 52 - 8, 2.0**-30


def _contrast(table: Array) -> Fraction | Ball | None:
    """At least the ratio of any two entries, or None if one is zero."""
    if not (least := min(map(lower, table.flat))):
        return None
    contrast = max(map(upper, table.flat)) / least
    return to_ball(contrast) if any(isinstance(entry, Ball) for entry in table.flat) else contrast


def _sizes_above(levels: Sequence[Fraction]) -> tuple[list[Fraction], Array]:
    """Few numbers, and for each level the position of one that is at least its size."""
    if len(levels) <= MANY:
        return list(map(abs, levels)), np.arange(len(levels), dtype=np.int32)
    sizes = np.abs(np.asarray(levels, float))
    sizes = np.maximum(sizes, max(sizes.max() * _NEGLIGIBLE, 1e-300))
    # Positive floats are ordered as their bits are. Going up two units covers their own rounding.
    cells = ((sizes.view(np.int64) + 2) >> _DROPPED_BITS) + 1
    used = np.bincount(cells - (least := cells.min())) > 0
    tops = ((np.flatnonzero(used) + least) << _DROPPED_BITS).view(float)
    return list(map(Fraction, tops.tolist())), (np.cumsum(used, dtype=np.int32) - 1)[cells - least]


def _contrasts(target: Target) -> tuple[Sequence[Fraction | Ball | None], Array, Array]:
    """Values of K, the one for each entry of `graph.indices`, and the vertices that meet a zero."""
    graph = target.graph
    if isinstance(target, Pairwise):
        alike, strengths = target.alike, target.strengths
        contrast = _contrast(target.edge_table if alike is None else np.array([1, alike], object))
        hard = (graph.degrees > 0) & (target.safe_position is None)
        if strengths.edges is None:
            return [contrast], np.zeros(len(graph.indices), np.int32), hard
        assert contrast is not None
        sizes, level_of = _sizes_above(strengths.levels)
        contrasts = [exp(Logarithm.of(contrast) * size) for size in sizes]
        return contrasts, level_of[strengths.edges], hard
    each, shared, hard = list[Fraction | Ball | None](), defaultdict(list), np.zeros(graph.n, bool)
    for scopes, table in target.factors:
        for scope in scopes.tolist():
            for pair in permutations(scope, 2):
                shared[pair].append(len(each))
        each.append(_contrast(table))
        hard[scopes] |= each[-1] is None
    numbers: dict[tuple[int, ...], int] = {}
    levels = [numbers.setdefault(tuple(shared[pair]), len(numbers)) for pair in sorted(shared)]
    contrasts = []
    for key in numbers:
        finite = [contrast for k in key if (contrast := each[k]) is not None]
        contrasts.append(math.prod(finite) if len(finite) == len(key) else None)
    return contrasts, np.array(levels, np.int32), hard


def general_bounds(seal: Sealed) -> tuple[list[Number], Array, Array]:
    """Numbers, the position of each vertex's influence on itself, and that of each neighbour's."""
    assert seal.target is not None
    contrasts, levels, hard = _contrasts(seal.target)
    if seal.rule == "metropolis":
        # Whatever the present value, a proposal of the heaviest one is accepted.
        own = Fraction(1) if seal.flips else 1 - Fraction(1, len(seal.values))
        across = [1 if k is None else 1 - 1 / k**2 for k in contrasts]
    else:
        own, across = Fraction(0), [1 if k is None else 1 - 2 / (k + 1) for k in contrasts]
    # Where every weight may be zero the vertex may hold, and then anything may change its law.
    edges = np.add(levels, 2, dtype=np.int32)
    edges[np.repeat(hard, seal.graph.degrees)] = 1
    return [own, 1, *across], hard.astype(np.int32), edges


def has_sharp_bounds(seal: Sealed) -> bool:
    target = seal.target
    if not (isinstance(target, Pairwise) and target.exchangeable):
        return False
    if len(target.values) == 2:
        return True
    plain_rule = seal.rule != "metropolis" or not (target.is_soft or seal.flips)
    return target.alike is not None and plain_rule


def sharp_bounds(seal: Sealed, patches: Patches, group: int) -> list[Number] | None:
    """The influence of the vertex itself and of any one neighbour, given `has_sharp_bounds`."""
    target, degree, count = seal.target, int(patches.degrees[group]), len(seal.values)
    assert isinstance(target, Pairwise)
    if count == 2:
        return _two_valued(seal, target, patches, group)
    assert target.alike is not None
    if not degree or count == 1:
        return [0, 0]
    if seal.rule == "metropolis":
        return [Fraction(min(degree, count), count), Fraction(1, count)]
    return _alike(target.alike, count, degree)


def _alike(gain: Number, count: int, degree: int) -> list[Number] | None:
    """If the other neighbours leave no value likelier than M, one neighbour moves a heat-bath law by
    at most M |B − 1| / (1 + M (B − 1)), where B is the weight of an edge with equal ends."""
    if lower(gain) >= 1:
        rarity = 1 + (count - 1) * exp(Logarithm.of(gain) * (1 - degree))
    elif upper(gain) <= 1:
        rarity = count + (degree - 1) * (gain - Fraction(1))
    else:
        return None
    if not lower(rarity + gain - 1) > 0 or lower(rarity) < 1:
        return None
    excess = gap_between(gain, Fraction(1))
    general = excess / (gain + Fraction(1))
    return [0, min(general, excess / (rarity + gain - Fraction(1)), key=upper)]


def _two_valued(
    seal: Sealed, target: Pairwise, patches: Patches, group: int
) -> list[Number] | None:
    """The log-odds are linear in the number of high neighbours. So the law moves most where they
    change sign, or at an end, and the update is run at just those counts."""
    (low, high), degree = target.values, int(patches.degrees[group])
    simple, counts = target.is_soft and seal.rule != "metropolis", set[int]()
    if target.is_soft:
        if (even := _even_counts(target, int(patches.kinds[group]), degree)) is None:
            return None
        counts |= {k + step for k in even for step in ((0, 1) if simple else (-1, 0, 1, 2))}
    if not simple:
        counts |= {0, 1, degree - 1, degree}
    laws = {
        k: [
            patches.law(group, (own, *[high] * k, *[low] * (degree - k)))
            for own in ([low] if simple else [low, high])
        ]
        for k in sorted(counts)
        if 0 <= k <= degree
    }
    own = [variation(*pair) for pair in laws.values() if not simple]
    steps = [(laws[k], laws[after]) for k, after in pairwise(laws) if after == k + 1]
    across = [moved for before, after in steps for moved in map(variation, before, after)]
    return [max(own, key=upper, default=0), max(across, key=upper, default=0)]


def _even_counts(target: Pairwise, kind: int, degree: int) -> range | None:
    """Each k for which the log-odds may be nearest to 0 between k high neighbours and one more."""
    (both_low, mixed), (_, both_high) = (map(Logarithm.of, row) for row in target.edge_table)
    low, high = map(Logarithm.of, target.vertex_tables[0][kind])
    slope = to_arb(exp(both_high + both_low - mixed * 2)).log()
    if slope.is_zero():
        return range(1)
    root = -to_arb(exp(high - low + (mixed - both_low) * degree)).log() / slope
    if not root.is_finite():
        return None
    ends = (math.floor(end(Ball(root))) for end in (lower, upper))
    first, last = (max(0, min(degree - 1, end)) for end in ends)
    return range(first, last + 1) if last - first < 3 else None
