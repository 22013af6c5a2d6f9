"""Sorts a chain's regions into shapes of patch, so that each shape is studied once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget, check_clock
from mixwell.checker.claims import Term
from mixwell.engine.running.state_rows import multipliers
from mixwell.errors import Declined
from mixwell.graph import Array
from mixwell.sealed.regions import Regions

CELL, FURTHER = -2, -1
_MOST_BRANCHES = 100


@attrs.frozen(slots=False, cache_hash=True)
class PatchShape:
    """The order of the places does not matter in a term whose label is among the `unordered`."""

    cells: int
    size: int
    terms: tuple[Term, ...]
    unordered: frozenset[int] = frozenset()

    def _term(self, label: int, places: Iterable[int]) -> Term:
        return label, tuple(sorted(places) if label in self.unordered else places)

    @cached_property
    def _terms_at(self) -> list[list[Term]]:
        found: list[list[Term]] = [[] for _ in range(self.size)]
        for term in self.terms:
            for place in term[1]:
                found[place].append(term)
        return found

    def _seen_from(self, place: int, names: Sequence[int]) -> tuple[Term, ...]:
        """The terms that have the place, with −1 for it and these names for the others."""
        terms = self._terms_at[place]
        return tuple(
            sorted(self._term(a, [-1 if p == place else names[p] for p in on]) for a, on in terms)
        )

    def twins(self, places: list[int]) -> list[list[int]]:
        """Classes of these places, whose values may be exchanged without changing any weight."""
        classes: dict[object, list[int]] = {}
        for place in places:
            own = self._seen_from(place, range(self.size))
            classes.setdefault((place < self.cells, own), []).append(place)
        return list(classes.values())

    def _refined(self, colors: list[int], marked: int | None = None) -> list[int]:
        """Gives the `marked` place a colour of its own, and splits colours by what they are beside."""
        colors = [hash((color, place == marked)) for place, color in enumerate(colors)]
        while True:
            check_clock()
            finer = [hash((c, self._seen_from(p, colors))) for p, c in enumerate(colors)]
            if len(set(finer)) <= len(set(colors)):
                return finer
            colors = finer

    @cached_property
    def fingerprints(self) -> list[int]:
        """Places that some isomorphism relates have the same one."""
        return self._refined([place < self.cells for place in range(self.size)])

    def isomorphisms(
        self, other: PatchShape, pinned: tuple[int, int] | None = None
    ) -> Iterator[list[int]]:
        """Some ways to send these places to the other's, no two alike on the cells. One place may be
        `pinned` to its image. The search is short, as one that is missed only costs more cases."""
        pending = [(self.fingerprints, other.fingerprints, pinned)]
        sent: set[tuple[int, ...]] = set()
        for _ in range(_MOST_BRANCHES):
            if not pending:
                return
            mine, theirs, marks = pending.pop()
            if marks:
                mine, theirs = self._refined(mine, marks[0]), other._refined(theirs, marks[1])
            if sorted(mine) != sorted(theirs):
                continue
            counts = Counter(mine)
            unsure = next((p for p, color in enumerate(mine) if counts[color] > 1), self.size)
            if unsure >= self.cells:
                images = _in_turn(mine, theirs)
                if (on_cells := tuple(images[: self.cells])) in sent:
                    continue
                if self._is_sent(other, images, pinned):
                    sent.add(on_cells)
                    yield images
                    continue
            if unsure < self.size:
                rivals = [p for p, color in enumerate(theirs) if color == mine[unsure]]
                pending += [(mine, theirs, (unsure, rival)) for rival in reversed(rivals)]

    def _is_sent(
        self, other: PatchShape, images: list[int], pinned: tuple[int, int] | None
    ) -> bool:
        """Colours only suggest the images, so all is checked."""
        cells = sorted(images[: self.cells]) == list(range(other.cells))
        pins = pinned is None or images[pinned[0]] == pinned[1]
        return cells and pins and self._renamed(images) == other._renamed(range(other.size))

    def _renamed(self, images: Sequence[int]) -> Counter[Term]:
        return Counter(self._term(label, [images[p] for p in on]) for label, on in self.terms)


def _in_turn(mine: list[int], theirs: list[int]) -> list[int]:
    """Sends the k-th place of each colour to the other's k-th."""
    images = np.empty(len(mine), int)
    images[np.argsort(mine, kind="stable")] = np.argsort(theirs, kind="stable")
    return images.tolist()


@attrs.frozen(eq=False)
class ShapedRegions:
    """Those `regions` that have one shape. `vertices` has a row of places for each."""

    shape: PatchShape
    regions: Array
    vertices: Array


def shapes_of(
    regions: Regions, owners: Array, labels: Array, vertices: Array, budget: Budget
) -> list[ShapedRegions]:
    """Two regions have one shape if they mention their vertices in the same pattern.

    The k-th mention is of `vertices[k]`, by the region `owners[k]`. It begins a term with the label
    `labels[k]`, or is `FURTHER` in the term before.
    """
    order = np.argsort(owners := np.r_[regions.owners, owners], kind="stable")
    labels = np.r_[np.full(len(regions.members), CELL), labels][order]
    owners, vertices = owners[order], np.r_[regions.members, vertices][order]
    starts = np.searchsorted(owners, np.arange(len(regions) + 1))
    _, firsts, inverse = np.unique(owners * regions.graph.n + vertices, True, True)
    fresh = np.zeros(len(owners), bool)
    fresh[firsts] = True
    seen = np.cumsum(fresh)
    places = seen[firsts[inverse]] - seen[starts[owners]]
    codes, offsets = (labels - CELL) << 32 | places, np.arange(len(owners)) - starts[owners]
    scrambled = (codes + 1) * np.int64(0x2545F4914F6CDD1D)
    hashes = np.add.reduceat(
        (scrambled ^ scrambled >> 29) * multipliers(offsets.max() + 1)[offsets], starts[:-1]
    )
    _, examples, shape_of = np.unique(hashes, True, True)
    lengths, example_of = np.diff(starts), examples[shape_of]
    if (lengths != lengths[example_of]).any() or (
        codes != codes[starts[example_of][owners] + offsets]
    ).any():
        raise Declined("two shapes of patch could not be told apart")
    require_studying(len(examples), budget)
    members = np.split(np.argsort(shape_of, kind="stable"), np.cumsum(np.bincount(shape_of))[:-1])
    found = []
    for some in sorted(members, key=lambda some: some[0]):
        mentions = slice(starts[some[0]], starts[some[0] + 1])
        columns = np.flatnonzero(fresh[mentions])
        shape = _shape(labels[mentions].tolist(), places[mentions].tolist())
        found.append(ShapedRegions(shape, some, vertices[starts[some, None] + columns]))
    return found


def _shape(labels: list[int], places: list[int]) -> PatchShape:
    terms: list[Term] = []
    for label, place in zip(labels, places, strict=True):
        if label == FURTHER:
            terms[-1] = terms[-1][0], (*terms[-1][1], place)
        elif label != CELL:
            terms.append((label, (place,)))
    return PatchShape(labels.count(CELL), max(places) + 1, tuple(terms))


def merged(
    shapes: list[ShapedRegions], unordered: frozenset[int], budget: Budget
) -> list[ShapedRegions]:
    """For an update that does not care how places are numbered: isomorphic shapes as one."""
    kept: dict[object, list[list[ShapedRegions]]] = {}
    with budget.task("comparing shapes of patch") as progress:
        for done, one in enumerate(shapes):
            shape = attrs.evolve(one.shape, unordered=unordered)
            rivals = kept.setdefault(tuple(sorted(shape.fingerprints)), [])
            for alike in rivals:
                if images := next(alike[0].shape.isomorphisms(shape), None):
                    alike.append(attrs.evolve(one, vertices=one.vertices[:, images]))
                    break
            else:
                rivals.append([attrs.evolve(one, shape=shape)])
            progress(done / len(shapes))
    return [
        ShapedRegions(
            alike[0].shape,
            np.concatenate([one.regions for one in alike]),
            np.concatenate([one.vertices for one in alike]),
        )
        for rivals in kept.values()
        for alike in rivals
    ]


def require_sorting(mentions: float, budget: Budget) -> None:
    """Decline unless patches that mention so many vertices in all can be sorted by shape."""
    budget.require(2.5 * rates.SORT * mentions, "sorting the patches", memory=100 * mentions)


def require_studying(shapes: int, budget: Budget) -> None:
    seconds = 10 * rates.ARRAY_ROUND * shapes
    budget.require(seconds, f"studying {shapes:,} shapes of patch", at_least=True)
