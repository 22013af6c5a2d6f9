"""Random graphs that a seed fixes for good.

numpy promises a stable stream only from a bit generator's raw output, so nothing else is used.
"""

from __future__ import annotations

import numpy as np

from mixwell.graph import Array

# A switch succeeds about one time in four at worst, so this many misses in a row is a dead end.
_MISSES_BEFORE_RESTART = 100


def barabasi_edges(n: int, m: int, seed: int) -> tuple[Array, Array]:
    """From a star on m + 1 vertices, join each new vertex to m distinct ones picked by degree."""
    bits = np.random.PCG64(seed)
    # Block b holds both ends of the edges of vertex m + b, so a uniform entry is a pick by degree.
    ends = np.full((n - m, 2, m), -1, np.int32)
    ends[:, 0] = np.arange(m, n)[:, None]
    ends[0] = np.zeros(m), np.arange(1, m + 1)
    done = 1
    while done < n - m:
        stop = min(n - m, done + 1 + done // m)
        _attach(ends, np.arange(done, stop), bits)
        done = stop
    return ends[:, 0].ravel(), ends[:, 1].ravel()


def _attach(ends: Array, blocks: Array, bits: np.random.PCG64) -> None:
    """Fill in the blocks' targets. A pick that lands in an unfinished block waits for it."""
    pool, m = ends.reshape(-1), ends.shape[2]
    targets = np.full((len(blocks), m), -1, np.int32)
    picks = _below(np.repeat(2 * m * blocks, m), bits).reshape(-1, m)
    while len(blocks):
        targets = np.where(targets < 0, pool[picks], targets)
        ready = targets.min(axis=1) >= 0
        targets[ready] = np.sort(targets[ready], axis=1)
        rows, columns = np.nonzero((targets[:, 1:] == targets[:, :-1]) & ready[:, None])
        targets[rows, columns] = -1
        picks[rows, columns] = _below(2 * m * blocks[rows], bits)
        ready[rows] = False
        ends[blocks[ready], 1] = targets[ready]
        blocks, targets, picks = blocks[~ready], targets[~ready], picks[~ready]


def regular_edges(degree: int, n: int, seed: int) -> tuple[Array, Array]:
    """Pair half-edges at random and switch the loops and repeats away. Not exactly uniform."""
    if 2 * degree >= n:
        absent = np.tri(n, dtype=bool)
        tails, heads = regular_edges(n - 1 - degree, n, seed)
        absent[tails, heads] = True
        tails, heads = np.nonzero(~absent)
        return tails, heads
    bits = np.random.PCG64(seed)
    while True:
        stubs = np.argsort(bits.random_raw(n * degree), kind="stable") // max(degree, 1)
        keys = _keys(stubs[::2], stubs[1::2])
        misses = 0
        while misses < _MISSES_BEFORE_RESTART:
            keys.sort()
            faulty = _is_loop(keys)
            faulty[1:] |= keys[1:] == keys[:-1]
            if not faulty.any():
                return _ends(keys)
            misses = 0 if _switch(keys, np.flatnonzero(faulty), bits) else misses + 1


def _switch(keys: Array, faulty: Array, bits: np.random.PCG64) -> bool:
    """Trade ab and a random cd for ac and bd wherever that makes no new fault."""
    partners, flip = np.divmod(_below(np.full(len(faulty), 2 * len(keys)), bits), 2)
    (a, b), (c, d) = _ends(keys[faulty]), _ends(keys[partners])
    old = np.stack([faulty, partners])
    new = np.stack([_keys(a, np.where(flip, d, c)), _keys(b, np.where(flip, c, d))])
    present = keys[np.minimum(np.searchsorted(keys, new), len(keys) - 1)] == new
    allowed = ~(present | _is_loop(new)).any(axis=0)
    old, new = old[:, allowed], new[:, allowed]
    allowed = (_occurs_once(old) & _occurs_once(new)).all(axis=0)
    keys[old[:, allowed]] = new[:, allowed]
    return bool(allowed.any())


def _below(bounds: Array, bits: np.random.PCG64) -> Array:
    # The remainder's bias is below 2^-36 at the largest graph allowed.
    draws: Array = bits.random_raw(len(bounds)) % bounds.astype(np.uint64)
    return draws.astype(np.int64)


def _keys(first: Array, second: Array) -> Array:
    keys: Array = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    return keys


def _ends(keys: Array) -> tuple[Array, Array]:
    return keys >> 32, keys & 0xFFFFFFFF


def _is_loop(keys: Array) -> Array:
    loops: Array = np.equal(*_ends(keys))
    return loops


def _occurs_once(values: Array) -> Array:
    _, which, counts = np.unique(values.ravel(), return_inverse=True, return_counts=True)
    once: Array = counts[which] == 1
    return once.reshape(values.shape)
