"""Classes of starts that the chain cannot tell apart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mixwell.capabilities import Shape
from mixwell.finite.structure import tails_of
from mixwell.graph import Array
from mixwell.spaces.automorphisms import join_orbits

if TYPE_CHECKING:
    from mixwell.finite.chain import FiniteChain

_ENTRIES_CHECKED = 60_000_000
_MOST_TRIES = 200


def true_symmetries(finite: FiniteChain) -> tuple[Array, list[Array]]:
    """Each state's orbit, labelled by its least member, and the permutations that generate them.

    A suggestion counts only if it maps every move to one with the very same float.
    """
    orbit, kept = np.arange(len(finite)), []
    moves = finite.matrix.copy()
    # Holds are sums of many branches in varying order, and follow from the moves anyway.
    moves.data[tails_of(moves) == moves.indices] = 0
    moves.eliminate_zeros()
    tries = min(_MOST_TRIES, max(8, _ENTRIES_CHECKED // (moves.nnz + 1)))
    for _, permutation in zip(range(tries), _suggestions(finite), strict=False):
        if np.array_equal(orbit, orbit[permutation]):
            continue
        image = moves[permutation]
        if not np.array_equal(image.indptr, moves.indptr):
            continue
        image.indices = np.argsort(permutation).astype(image.indices.dtype)[image.indices]
        image.has_sorted_indices = False
        image.sort_indices()
        if np.array_equal(image.indices, moves.indices) and np.array_equal(image.data, moves.data):
            orbit = join_orbits(orbit, permutation)
            kept.append(permutation)
    return orbit, kept


def _suggestions(finite: FiniteChain) -> Iterator[Array]:
    space, states = finite.chain.space, finite.states
    symmetries = Shape.of(space).symmetries
    if not (finite.whole and symmetries):
        return
    for symmetry in symmetries():
        if states.array is None:
            found: Array | None = np.array([states.positions.get(symmetry(x), -1) for x in states])
        else:
            found = states.locate(symmetry(states.array))
        if found is not None and np.array_equal(np.sort(found), np.arange(len(states))):
            yield found
