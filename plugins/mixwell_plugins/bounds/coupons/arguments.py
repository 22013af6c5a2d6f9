"""Lower bounds for single-site chains, from the vertices that have not been picked yet.

Each argument finds a statistic whose means under two laws lie Δ apart, with standard deviations σ
and σ′. The laws are then at least Δ²/(Δ² + (σ + σ′)²) apart. The same holds if the statistic only
dominates, and is dominated by, variables with those moments.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

import mixwell
from mixwell import Array, Budget, Chain, rates
from mixwell.numbers import to_arb
from mixwell.proofs import Influences, Patches, best_weights
from mixwell_plugins.bounds.coupons.chances import UNIT, UpdateChances, above, below

if TYPE_CHECKING:
    from flint import arb

# Products of two such numbers can be summed over any graph within 64 bits.
_BITS = 18
_ONE = 2**_BITS
_MOST_CLASSES = 200
# Order and balance are checked to 1e-66. With at least this much contraction, a chain that far from
# an exactly monotone or reversible one has means that differ from its by less than `_DRIFT`.
_LEAST_CONTRACTION = Fraction(1, 10**6)
_DRIFT = Fraction(1, 10**15)


@attrs.frozen
class Unmixed:
    """τ ≥ `steps`, by the named `argument`, from a statistic of this many `vertices`."""

    steps: int
    argument: str
    vertices: int


def coupon_bounds(chain: Chain, eps: Fraction, budget: Budget) -> list[Unmixed]:
    """Every argument that applies."""
    base, moving = mixwell.split_laziness(chain)
    sites = UpdateChances(Patches(base, budget))
    graph = sites.chain.graph
    pick = moving / graph.n
    starts = list(_starts(sites))
    found = [_by_last_updates(_classes(sites, start), pick, eps) for start in starts]
    apart = max(int(np.count_nonzero(start != starts[0])) for start in starts)
    if 2 * eps < 1 and apart:
        found.append(_by_two_starts(apart, pick, eps))
    if graph.m:
        found += _by_contraction(sites, pick, eps)
    return found


def traced_bounds(chain: Chain, eps: Fraction, budget: Budget) -> list[Unmixed]:
    """For a plain step whose moves each change one cell. Only those cells count that are picked
    with the commonest chance, as the others can be left out of a statistic."""
    base, moving = mixwell.split_laziness(chain)
    seal, start, moves = (
        mixwell.traced_seal(base, budget),
        [*base.space.member()],
        defaultdict(list),
    )
    ranges = seal.ranges
    assert ranges is not None
    for move in seal.moves:
        if move.changes > 1 or isinstance(move.chance, mixwell.Ball):
            raise mixwell.NotApplicable("it is for moves of one cell, picked with rational chances")
        for cell in move.places[: move.changes]:
            moves[cell].append(move)
    picks = {cell: mixwell.exact(sum(move.chance for move in some)) for cell, some in moves.items()}
    pick = max(tally := Counter(picks.values()), key=tally.__getitem__, default=0)
    cells, known = [cell for cell in picks if picks[cell] == pick], dict[object, list[int]]()

    # Any state that the step can reach is a start, and rare values give it away soonest.
    for cell in cells:
        law = (move := moves[cell][0]).law(tuple(start[k] for k in move.places))
        start[cell] = min((below(p), *value) for value, p in law.items() if below(p))[1]

    def chances(move: Any) -> list[int]:
        kind = move.plan, ranges.likeness(move.places), (first := start[move.places[0]])
        if kind not in known:
            size = math.prod(len(ranges.values[cell]) for cell in move.places)
            budget.require((1 + len(known)) * size * rates.FRACTION / 4, "expanding the moves")
            laws = [move.law(case).get((first,), 0) for case in ranges.cases(move.places)]
            known[kind] = [min(map(below, laws)), max(map(above, laws))]
        return known[kind]

    ends = ([end for move in moves[cell] for end in chances(move)] for cell in cells)
    found = [_by_last_updates(Counter((min(e), max(e)) for e in ends), pick * moving, eps)]
    # The least and the greatest values make states, unless they were only grown from a start.
    apart = sum(len(ranges.values[cell]) > 1 for cell in cells)
    if 2 * eps < 1 and apart and seal.grown_from is None and ranges.total is None:
        found.append(_by_two_starts(apart, pick * moving, eps))
    return found


def _apart(gap: arb, variance: arb, other_variance: arb, eps: Fraction) -> bool:
    """Whether the distance is surely more than ε."""
    spread = variance.abs_upper().sqrt() + other_variance.abs_upper().sqrt()
    return bool(gap > spread * to_arb(eps / (1 - eps)).sqrt())


def _first_failure(holds: Callable[[int], bool]) -> int:
    """One more than a late time at which `holds` is true, or 0. As d never rises, any will do."""
    if not holds(0):
        return 0
    low, high = 0, 1
    while holds(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return high


def _starts(sites: UpdateChances) -> Iterator[Array]:
    """States of the space, as positions among the values, that hold values which are rarely drawn."""
    space, graph, values = sites.chain.space, sites.chain.graph, np.array(sites.chain.values)
    order = np.argsort(values)
    member = order[np.searchsorted(values, space.member(), sorter=order)]
    yield member

    def allowed(start: Array) -> bool:
        return tuple(values[start].tolist()) in space

    rarest = (sites.count - 1 - sites.highs[:, ::-1].argmin(axis=1))[sites.group_of]
    if not np.array_equal(shifted := (member + 1) % sites.count, rarest) and allowed(shifted):
        yield shifted
    if allowed(rarest):
        yield rarest
        return
    # Change only the vertices that come before all their neighbours, and fit beside them.
    rank, linked = graph.degrees + np.random.default_rng(0).random(graph.n), graph.degrees > 0
    changed = ~linked
    changed[linked] = rank[linked] < np.minimum.reduceat(
        rank[graph.indices], graph.indptr[:-1][linked]
    )
    mine = np.flatnonzero(changed).repeat(graph.degrees[changed])
    theirs = graph.indices[changed.repeat(graph.degrees)]
    fits = space.compatible(values[rarest[mine]], values[member[theirs]])
    changed[mine[~np.broadcast_to(fits, mine.shape)]] = False
    if allowed(start := np.where(changed, rarest, member)):
        yield start


def _classes(sites: UpdateChances, start: Array) -> Counter[tuple[int, int]]:
    """The vertices, by the least and the greatest chance that an update gives them this value."""
    cells, counts = np.unique(sites.group_of * sites.count + start, return_counts=True)
    classes = Counter[tuple[int, int]]()
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        classes[int(sites.lows.flat[cell]), int(sites.highs.flat[cell])] += count
    return classes


def _by_last_updates(classes: Counter[tuple[int, int]], pick: Fraction, eps: Fraction) -> Unmixed:
    """Count the vertices that hold their first value.

    Whatever came before, a vertex's last update restores it with a chance between `low` and `high`.
    Under π every vertex has had one; at time t, the others have kept the value for certain.
    """
    common = [one for one in classes.most_common() if one[0][1] < UNIT][:_MOST_CLASSES]
    chances = [(to_arb(low) / UNIT, to_arb(high) / UNIT, count) for (low, high), count in common]

    def holds(t: int) -> bool:
        unpicked, gap = to_arb(1 - pick) ** t, to_arb(0)
        now = later = gap
        for low, high, count in chances:
            if (mean := low + unpicked * (1 - low)) > high:
                weight = ((mean - high) / (mean * (1 - mean) + high * (1 - high) + 1e-30)).mid()
                gap += count * weight * (mean - high)
                now += count * weight**2 * mean * (1 - mean)
                later += count * weight**2 * high * (1 - high)
        return _apart(gap, now, later, eps)

    return Unmixed(_first_failure(holds), "last updates", sum(count for _, count in common))


def _by_two_starts(apart: int, pick: Fraction, eps: Fraction) -> Unmixed:
    """Until half of the vertices where two starts differ are picked, a majority tells which it was."""

    def holds(t: int) -> bool:
        unpicked = to_arb(1 - pick) ** t
        variance = apart * unpicked * (1 - unpicked)
        return _apart(apart * (2 * unpicked - 1), variance, variance, 2 * eps)

    return Unmixed(_first_failure(holds), "two starts", apart)


def _by_contraction(sites: UpdateChances, pick: Fraction, eps: Fraction) -> Iterator[Unmixed]:
    """Contraction in weighted Hamming distance bounds the variance of a weighted count, at any time
    and under π. Order or reversibility then shows that its mean forgets the start only slowly."""
    chain, reversible = sites.chain, sites.reversible()
    monotone = sites.monotone() and (chain.values[0],) * chain.graph.n in chain.space
    if not (reversible or monotone) or (influences := sites.influences) is None:
        return
    # No weights give a load below the least sum of the influences on one vertex.
    if (influences.across(np.array(influences.table, float)) @ np.ones(chain.graph.n)).min() >= 1:
        return
    found = best_weights(influences, eps, sites.budget)
    if 1 - found.load < _LEAST_CONTRACTION:
        return
    shift = max(0, int(found.weights.max()).bit_length() - _BITS)
    weights, squares = found.weights >> shift, int(np.square(-(-found.weights >> shift)).sum())
    variance = to_arb(pick * squares / (1 - (1 - pick * (1 - found.load)) ** 2))
    least, most = _away_from_first(sites, influences)

    def holds(terms: list[tuple[int, Fraction]], stride: int, t: int) -> bool:
        gap = sum(size * to_arb(rate) ** (stride * t) for size, rate in terms) / _ONE
        return _apart(gap - to_arb(_DRIFT), variance, variance, eps)

    if monotone:
        terms = [(int(weights @ least), 1 - pick)]
        yield Unmixed(_first_failure(partial(holds, terms, 1)), "monotone", chain.graph.n)
    if reversible:
        # The chance that two independent draws from π differ at the vertex.
        differ = 2 * np.minimum(least * (_ONE - least), most * (_ONE - most)) >> _BITS
        likeliest = np.minimum(
            -(-sites.highs.max(axis=1) // (UNIT // _ONE)), -(-_ONE // sites.least_choices())
        )
        differ = np.maximum(differ, _ONE - likeliest[sites.group_of])
        sizes = np.zeros(len(influences.table), np.int64)
        np.add.at(sizes, influences.own, weights * differ)
        by_rate = Counter[Fraction]()
        for own in np.flatnonzero(sizes).tolist():
            by_rate[max(Fraction(0), 1 - pick * (1 + influences.table[own]))] += int(sizes[own])
        terms = [(size, rate) for rate, size in by_rate.most_common(_MOST_CLASSES)]
        # Jensen's inequality needs an even power, as eigenvalues may be negative.
        pairs = _first_failure(partial(holds, terms, 2))
        yield Unmixed(max(0, 2 * pairs - 1), "reversible", chain.graph.n)


def _away_from_first(sites: UpdateChances, influences: Influences) -> tuple[Array, Array]:
    """Bounds, times `_ONE`, on the chance under π that a vertex does not hold the first value.

    Each neighbour that is away moves the update from its plain law by at most its influence.
    """

    def away(chances: Array, *, up: bool) -> Array:
        rounded: Array = (UNIT - chances + up * (UNIT // _ONE - 1)) // (UNIT // _ONE)
        return rounded[sites.group_of]

    table = np.array([math.ceil(value * _ONE) for value in influences.table], np.int64)
    across = influences.across(table)
    least, most = away(sites.highs[:, 0], up=False), away(sites.lows[:, 0], up=True)
    for _ in range(2):
        pull = -(-(across @ most + table[influences.own] * most) >> _BITS)
        most = np.minimum(most, away(sites.plain[:, 0], up=True) + pull)
    return np.maximum(least, away(sites.plain[:, 1], up=False) - pull), most
