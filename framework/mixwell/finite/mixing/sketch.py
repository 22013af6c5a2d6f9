"""The distance from every start at once, from a block of random vectors.

If g has independent standard Cauchy entries, then (Pᵗg)(x) − π·g is Cauchy with the scale 2 d_x(t),
and so is within that scale half of the time. Only the slowest start has to fail the test.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import attrs
import numpy as np

from mixwell.errors import Declined, OverBudget
from mixwell.finite.chain import FiniteChain
from mixwell.finite.mixing.blocks import LANES, BlockProduct
from mixwell.finite.mixing.following import follow_rows, steps_within
from mixwell.finite.mixing.worst_start import Mixing
from mixwell.graph import Array
from mixwell.numbers import ROUNDOFF

FEWEST_VECTORS, MOST_VECTORS = 32, 512
# The pilot, the slowest starts and the test may each take this share of the budget.
_SHARE = 1 / 2
# An attempt spends this share of the risk that is left.
_SPENT, _ATTEMPTS = 4 / 5, 3
_TESTED_TIMES, _PILOT_STRIDES = 16, 8
# Rounding may raise a value's chance to pass from ½ to these, in singles and in doubles.
_CHANCE_IN_SINGLES, _CHANCE_IN_DOUBLES = 0.54, 0.6
_PILOT_IN_SINGLES_FROM = 5e-4
_DRAWN_AT_ONCE, _RANKED = 2**16, 4096
_DRAW_SECONDS, _SPARE_SECONDS = 3e-8, 5.0


@attrs.frozen
class Sketch:
    """What `sketch` returns: τ ≤ `upper`, but for the risk, by a test with so many `vectors`; if
    None, `shortfall` says why. The start `worst`, which was followed exactly, needs `lower`
    steps."""

    lower: int
    upper: int | None
    worst: int
    vectors: int
    shortfall: str | None = None


def sketch(
    finite: FiniteChain,
    eps: Fraction,
    risk: float,
    seed: int,
    *,
    vectors: int | None = None,
    rows: int = LANES,
    at_least: int = 0,
) -> Sketch:
    """A `Sketch` of τ(ε) from the worst start, whose upper end is wrong with at most the chance
    `risk`. It tests with random `vectors`, by default as many as are affordable.

    So many `rows` that look slowest are followed exactly, before the test and again after it.
    `at_least` is a guess at τ from below, by which hopeless work is refused at once.
    """
    if not finite.structure.mixes:
        raise Declined("the chain never mixes")
    require_sketch(finite, at_least)
    if (radius := float(eps) * (1 - 4 * ROUNDOFF) - finite.stationary.distance_error) <= 0:
        raise Declined("the stationary law is not known to within ε")
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(12,)))
    horizon, suspects = _pilot(finite, radius, rng, rows)
    followed, known = suspects[:rows], Mixing(0, 0, 0, 0, None)
    if rows:
        known = follow_rows(finite, followed, eps, 2 * horizon + 8)
    try:
        for _ in range(_ATTEMPTS):
            if (first := known.upper) is None:
                break
            times = np.unique(np.linspace(first, max(first, horizon), _TESTED_TIMES).astype(int))
            last = int(times[-1])
            require_sketch(finite, last / 2)
            product = _narrowest(finite, radius, last)
            count = vectors or _affordable(finite, product, last)
            failing = failing_rows(finite, product, times, radius, count, _SPENT * risk, rng)
            # Going back in time, the rows that have failed so far may be left out if they are few.
            passed, left_out = None, followed[:0]
            for t, fails in zip(times[::-1].tolist(), failing, strict=True):
                if len(more := np.union1d(left_out, np.setdiff1d(fails, followed))) > rows:
                    break
                passed, left_out = t, more
            if len(left_out):
                known = _slower(known, follow_rows(finite, left_out, eps, 2 * last + 8))
            if passed is not None and known.upper is not None:
                return Sketch(known.lower, max(passed, known.upper), known.worst, count)
            risk, horizon = (1 - _SPENT) * risk, math.ceil(1.5 * last) + 1
    except Declined as reason:
        return Sketch(known.lower, None, known.worst, 0, str(reason))
    return Sketch(known.lower, None, known.worst, 0, known.shortfall or "no test was passed")


def require_sketch(finite: FiniteChain, steps: float) -> None:
    """Raise `OverBudget` unless so many steps can be sketched."""
    seconds = finite.product().seconds(steps) / _SHARE
    finite.budget.require(seconds, "sketching every start", memory=450 * len(finite))


def _slower(one: Mixing, other: Mixing) -> Mixing:
    upper = None if one.upper is None or other.upper is None else max(one.upper, other.upper)
    return attrs.evolve(one if one.lower > other.lower else other, upper=upper)


def _affordable(finite: FiniteChain, product: BlockProduct, steps: int) -> int:
    each = product.seconds(steps) / product.lanes + _DRAW_SECONDS * len(finite)
    blocks = int(min(_SHARE * finite.budget.seconds, _SPARE_SECONDS) / each / FEWEST_VECTORS)
    # Past a few blocks little is gained, so more are used only if they cost next to nothing.
    most = MOST_VECTORS if MOST_VECTORS * each < 1 else MOST_VECTORS // 4
    return min(most, FEWEST_VECTORS * max(1, blocks))


def _drawn(product: BlockProduct, law: Array, rng: np.random.Generator) -> Array:
    """A block of standard Cauchy vectors, each less its mean under the law."""
    angles, block = np.empty((product.size, product.lanes)), product.blank()
    for part in np.array_split(angles, math.ceil(angles.size / _DRAWN_AT_ONCE)):
        rng.random(out=part)
        np.tan(np.pi * (part - 0.5), out=part)
    np.subtract(angles, np.einsum("x,xj->j", law, angles), out=block, casting="same_kind")
    return block


def passing_chance(product: BlockProduct, steps: int, radius: float) -> float:
    """At least the chance that a computed value is within 2 × radius, from a start that is further.

    For any λ, but for a chance of 2/(πλ) no entry of g passes λN, and then the drawn entries are
    within a relative 10⁻¹⁵λN of true Cauchy ones. So the value's error is at most ΓW, where Γ is
    the sum of the relative errors, and W a mean of the N numbers |g(y)| with fixed weights q.
    But for a chance of 2/(πλ), no q(y)|g(y)| passes λ. Cut off there, W has a mean of at most
    (2/π) ln(1 + λN) and a variance of at most 2λ/π, and Chebyshev's inequality does the rest.
    """
    size, scale = product.size, np.geomspace(4, 1e6, 60)
    # The vector and its mean are both rounded at every step.
    relative = 2 * math.expm1(min(1, (steps + 1) * product.drift)) + 2 * (size + 2) * ROUNDOFF
    error = (relative + 2e-15 * scale * size) * (scale + 1 + 2 / math.pi * np.log1p(scale * size))
    # Beyond its scale, the size of a Cauchy variable has a density of at most 1/π.
    return float((0.5 + (6 / scale + error / (2 * radius)) / math.pi).min())


def _narrowest(finite: FiniteChain, radius: float, steps: int) -> BlockProduct:
    if passing_chance(product := finite.product(np.float32), steps, radius) <= _CHANCE_IN_SINGLES:
        return product
    if passing_chance(product := finite.product(), steps, radius) <= _CHANCE_IN_DOUBLES:
        return product
    raise Declined("rounding errors are too large beside ε")


def _allowed_beyond(vectors: int, chance: float, risk: float) -> int:
    """The most values of a row that may be too large, so that a far row passes only at this risk."""
    from scipy.special import bdtr

    return int(np.count_nonzero(bdtr(np.arange(vectors), vectors, 1 - chance) <= risk * 0.999)) - 1


def failing_rows(
    finite: FiniteChain,
    product: BlockProduct,
    times: Array,
    radius: float,
    vectors: int,
    risk: float,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """For each of the times, from the last to the first, the rows that fail the test.

    A row that is further than `radius` from the computed stationary law is among them, but for the
    risk. Distances fall with time. So to go back until the first failure takes that risk only once.
    """
    blocks, last = -(-vectors // product.lanes), int(times[-1])
    chance = passing_chance(product, last, radius)
    allowed = _allowed_beyond(blocks * product.lanes, chance, risk)
    beyond, spare = np.zeros((len(times), len(finite)), np.uint16), product.blank()
    product.expect(blocks * last)
    with finite.budget.task("testing every start") as progress:
        for done in range(blocks):
            block, now = _drawn(product, finite.stationary.probabilities, rng), 0
            for counts, t in zip(beyond, times.tolist(), strict=True):
                for stop in np.linspace(now, t, 2 + (t - now) // 64).astype(int).tolist()[1:]:
                    (block, spare), now = product.advance(block, spare, stop - now), stop
                    progress((done + now / max(1, last)) / blocks)
                product.count_beyond(block, 2 * radius, counts)
    return (np.flatnonzero(counts > allowed) for counts in beyond[::-1])


def _pilot(
    finite: FiniteChain, radius: float, rng: np.random.Generator, rows: int
) -> tuple[int, Array]:
    """A time at which the test should pass with ease, and the starts that look slowest, in order."""
    product = finite.product(np.float32 if radius > _PILOT_IN_SINGLES_FROM else np.float64)
    limit = steps_within(product, _SHARE * finite.budget.seconds)
    block, spare = _drawn(product, finite.stationary.probabilities, rng), product.blank()
    t, sizes, suspects = 0, list[tuple[int, float]](), np.arange(0)
    with finite.budget.task("sketching every start") as progress:
        while True:
            product.expect(4 * t + 32)
            beyond = np.zeros(len(finite), np.uint16)
            product.count_beyond(block, radius, beyond)
            failing = np.flatnonzero(beyond > product.lanes // 4)
            if len(failing) > rows or not sizes:
                suspects, size = _largest(block, beyond)
                sizes.append((t, size))
            if len(failing) <= rows // 2:
                return t, suspects
            if t >= limit:
                break
            stride = min(1 + t // _PILOT_STRIDES, limit - t)
            (block, spare), t = product.advance(block, spare, stride), t + stride
            progress(t / limit)
    # The values fall about geometrically in the end, which tells roughly how far off that is.
    (then, before), (now, size) = max(s for s in sizes if 2 * s[0] <= t), sizes[-1]
    if size < radius / 2:
        return t, suspects
    if size < 0.95 * before:
        more = (now - then) * math.log(4 * size / radius) / math.log(before / size)
        require_sketch(finite, 1.25 * (t + 1 + more))
    raise OverBudget(f"to sketch every start beyond {t:,} steps is over the budget; raise --budget")


def _largest(block: Array, beyond: Array) -> tuple[Array, float]:
    """The rows whose values are largest, by their geometric mean, and that of the first of them."""
    spread = np.arange(0, len(block), 1 + len(block) // _RANKED)
    most = np.flatnonzero(beyond >= max(1, int(beyond.max()) - 2))
    rows = np.union1d(spread, most[:: 1 + len(most) // (16 * _RANKED)])
    logs = np.log(np.abs(block[rows]) + 1e-30).mean(axis=1)
    return rows[np.argsort(-logs, kind="stable")[:LANES]], math.exp(logs.max())
