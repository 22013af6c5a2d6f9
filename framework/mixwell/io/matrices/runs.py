"""Observed runs as numbers, and the moves in them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain

import attrs
import numpy as np

from mixwell.graph import Array, counted

_DENSE_KEYS = 2**22


@attrs.frozen(eq=False)
class ObservedRuns:
    """Runs of these `lengths`, end to end. `states` has positions in `labels`, and −1 where an
    observation is missing. A move is a pair of observations that are `lag` apart in one run."""

    labels: Sequence[Hashable]
    states: Array
    lengths: Array
    notes: tuple[str, ...] = ()
    lag: int = 1

    @classmethod
    def of(cls, runs: Sequence[Sequence[Hashable]], notes: Iterable[str] = ()) -> ObservedRuns:
        codes = {state: k for k, state in enumerate(dict.fromkeys(chain.from_iterable(runs)))}
        states = np.fromiter(map(codes.__getitem__, chain.from_iterable(runs)), np.int64)
        return cls(list(codes), states, np.array(list(map(len, runs)), int), tuple(notes))

    @classmethod
    def of_integers(cls, runs: Sequence[Array]) -> ObservedRuns:
        low, high = (int(end([end(run) for run in runs if len(run)])) for end in (np.min, np.max))
        if low < -1 or high >= _DENSE_KEYS:
            return (found := cls.of([run.tolist() for run in runs])).renamed(found.labels)
        states = np.concatenate(runs, dtype=np.min_scalar_type(-high - 3), casting="unsafe")
        states -= low
        # A few of the observations usually show that the numbers have no gaps.
        seen = np.bincount(states[::31], minlength=high - low + 1) > 0
        if not seen.all() and not (seen := np.bincount(states) > 0).all():
            states = (np.cumsum(seen) - 1)[states]
        return cls((np.flatnonzero(seen) + low).tolist(), states, np.array(list(map(len, runs))))

    @classmethod
    def joined(cls, parts: Sequence[ObservedRuns]) -> ObservedRuns:
        """One file may have only numbers for states, where another has words too."""
        labels = [label for part in parts for label in part.labels]
        firsts = np.cumsum([0, *(len(part.labels) for part in parts)])
        shifted = [np.where(p.states < 0, -1, p.states + firsts[k]) for k, p in enumerate(parts)]
        notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
        whole = cls(labels, np.concatenate(shifted), np.hstack([p.lengths for p in parts]), notes)
        numbers = {str(label): label for label in labels if isinstance(label, int)}
        return whole.renamed([numbers.get(str(label), label) for label in labels])

    def renamed(self, names: Sequence[Hashable], *, ordered: bool = True) -> ObservedRuns:
        """With a name for each label, or None if it marks a missing observation. Integers are
        `ordered`."""
        labels = [name for name in dict.fromkeys(names) if name is not None]
        if len(numbers := [x for x in labels if isinstance(x, int)]) == len(labels) and ordered:
            labels = [*sorted(numbers)]
        if labels == list(names):
            return attrs.evolve(self, labels=labels)
        position = {label: k for k, label in enumerate(labels)}
        codes = np.array([*(position.get(name, -1) for name in names), -1])
        return attrs.evolve(self, labels=labels, states=codes[self.states])

    @cached_property
    def times(self) -> Array:
        """Of each observation, from the start of its run."""
        starts = np.cumsum(self.lengths) - self.lengths
        return np.asarray(np.arange(len(self.states)) - np.repeat(starts, self.lengths))

    def thinned(self, lag: int) -> ObservedRuns:
        """Only the observations at multiples of the lag, so that no two moves overlap."""
        states = self.states if lag == 1 else self.states[self.times % lag == 0]
        return ObservedRuns(self.labels, states, -(-self.lengths // lag))

    def counts(self) -> tuple[Array, Array, Array]:
        """The distinct moves in order, as tails and heads, and how often each was seen."""
        side, tails, heads = len(self.labels) + 1, self.states[: -self.lag], self.states[self.lag :]

        def keys_at(part: slice | Array) -> Array:
            """The missing state is 0 here. Moves to or from it are counted, and then left out."""
            keys = np.multiply(tails[part], side, dtype=np.int32 if side < 2**15 else np.int64)
            keys += heads[part]
            return np.asarray(np.add(keys, side + 1, out=keys))

        # A run's first observations are paired with those of the run before.
        early = np.minimum(self.lengths, self.lag)
        skipped = np.repeat(np.cumsum(self.lengths - early) - (self.lengths - early), early)
        across = (skipped + np.arange(len(skipped)))[self.lag :] - self.lag
        if side**2 <= _DENSE_KEYS:
            # In pieces, as fresh memory for all the keys takes longer than counting them.
            tally, piece = -np.bincount(keys_at(across), minlength=side**2), max(2**16, side**2)
            for first in range(0, len(heads), piece):
                tally += np.bincount(keys_at(slice(first, first + piece)), minlength=side**2)
            tally = tally[keys := np.flatnonzero(tally)]
        else:
            keys, tally = np.unique(np.delete(keys_at(slice(None)), across), return_counts=True)
        tails, heads = np.divmod(keys, side)
        kept = (tails > 0) & (heads > 0)
        return tails[kept] - 1, heads[kept] - 1, tally[kept]

    def summary(self) -> str:
        least, most = int(self.lengths.min()), int(self.lengths.max())
        length = ("" if least == most else f"{least:,} to ") + counted(most, "observation")
        runs, states = counted(len(self.lengths), "run"), counted(len(self.labels), "state")
        return f"read {runs} of {length}, over {states}"
