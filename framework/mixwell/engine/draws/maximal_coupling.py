"""Two draws tied by maximal couplings, which couples any chain with itself.

The leader draws freely and notes each law and outcome on a tape. The follower keeps the leader's
k-th outcome as often as its own k-th law allows, and otherwise draws from what is left of that
law. Both take their randomness from one ordinary `draw`, so the pair can be sampled or expanded.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from mixwell.engine.primitives import blank_tape, cells, reserve
from mixwell.numbers import ratio, smaller
from mixwell.protocols import Draw, Item

INDEXES_SAFELY = True

# The tape starts with two positions. Each draw then takes its kind, size and outcome, followed by
# its probabilities or items.
WRITE, READ, FIRST = 0, 1, 2
SIZE, OUTCOME, LAW = 1, 2, 3
INTEGER, COIN, WEIGHTED, CHOICE = 0, 1, 2, 3


def tie(draw: Draw) -> tuple[Draw, Draw]:
    """A draw for x and a draw for y that agree as often as they can. Run all of x's step first.

    `choice` is tied by value. A draw of y's whose partner is missing, or of another kind, is fresh.
    """
    tape = blank_tape(draw)
    tape[WRITE] = FIRST
    tape[READ] = FIRST
    return LeadingDraw(draw, tape), FollowingDraw(draw, tape)


class LeadingDraw(NamedTuple):
    source: Draw
    tape: Any

    def note(self, kind: int, size: int, outcome: Any) -> int:
        at = int(self.tape[WRITE])
        end = at + LAW + (0 if kind == INTEGER else size)
        reserve(self.tape, end)
        self.tape[WRITE] = end
        self.tape[at] = kind
        self.tape[at + SIZE] = size
        self.tape[at + OUTCOME] = outcome
        return at + LAW

    def integer(self, n: int) -> int:
        outcome = self.source.integer(n)
        self.note(INTEGER, n, outcome)
        return outcome

    def coin(self, p: Any) -> bool:
        outcome = self.source.coin(p)
        self.tape[self.note(COIN, 1, outcome)] = p
        return outcome

    def weighted(self, weights: Sequence[Any]) -> int:
        outcome = self.source.weighted(weights)
        law, share = self.note(WEIGHTED, len(weights), outcome), ratio(1, total_of(weights))
        for k in range(len(weights)):
            self.tape[law + k] = share * ratio(weights[k], 1)
        return outcome

    def choice(self, items: Sequence[Item]) -> Item:
        outcome = self.source.choice(items)
        law = self.note(CHOICE, len(items), outcome)
        for k in range(len(items)):
            self.tape[law + k] = items[k]
        return outcome


class FollowingDraw(NamedTuple):
    source: Draw
    tape: Any

    def partner(self, kind: int) -> int:
        """Where the leader's next draw is noted, or 0 if it is missing or of another kind."""
        at = int(self.tape[READ])
        if at == self.tape[WRITE]:
            return 0
        self.tape[READ] = at + LAW + (0 if self.tape[at] == INTEGER else self.tape[at + SIZE])
        return at if self.tape[at] == kind else 0

    def keeps(self, mine: Any, theirs: Any) -> bool:
        """Whether to take an outcome to which the two laws give these probabilities."""
        return self.source.coin(ratio(smaller(mine, theirs), theirs))

    def integer(self, n: int) -> int:
        at = self.partner(INTEGER)
        if at == 0:
            return self.source.integer(n)
        size, outcome = int(self.tape[at + SIZE]), int(self.tape[at + OUTCOME])
        if n <= size:
            return outcome if outcome < n else self.source.integer(n)
        return outcome if self.keeps(size, n) else size + self.source.integer(n - size)

    def coin(self, p: Any) -> bool:
        at = self.partner(COIN)
        if at == 0:
            return self.source.coin(p)
        mine, theirs = ratio(p, 1), ratio(self.tape[at + LAW], 1)
        if self.tape[at + OUTCOME]:
            return self.keeps(mine, theirs)
        return not self.keeps(1 - mine, 1 - theirs)

    def weighted(self, weights: Sequence[Any]) -> int:
        at = self.partner(WEIGHTED)
        if at == 0:
            return self.source.weighted(weights)
        size, outcome = int(self.tape[at + SIZE]), int(self.tape[at + OUTCOME])
        share = ratio(1, total_of(weights))
        if outcome < len(weights):
            mine = share * ratio(weights[outcome], 1)
            if self.keeps(mine, self.tape[at + LAW + outcome]):
                return outcome
        spare = int(self.tape[WRITE])
        reserve(self.tape, spare + len(weights))
        for k in range(len(weights)):
            mine = share * ratio(weights[k], 1)
            shared = smaller(mine, self.tape[at + LAW + k]) if k < size else 0
            self.tape[spare + k] = mine - shared
        return self.source.weighted(cells(self.tape, spare, len(weights)))

    def choice(self, items: Sequence[Item]) -> Item:
        at = self.partner(CHOICE)
        if at == 0:
            return self.source.choice(items)
        outcome = self.tape[at + OUTCOME]
        mine, theirs = self.shares(items, at, outcome)
        if self.keeps(mine, theirs):
            for k in range(len(items)):
                if items[k] == outcome:
                    return items[k]
        spare = int(self.tape[WRITE])
        reserve(self.tape, spare + len(items))
        for k in range(len(items)):
            mine, theirs = self.shares(items, at, items[k])
            self.tape[spare + k] = ratio(max(0, mine - theirs), mine)
        return items[self.source.weighted(cells(self.tape, spare, len(items)))]

    def shares(self, items: Sequence[Any], at: int, item: Any) -> tuple[int, int]:
        """The item's probability for the follower and for the leader, times both lengths."""
        size, mine, theirs = int(self.tape[at + SIZE]), 0, 0
        for k in range(len(items)):
            mine += items[k] == item
        for k in range(size):
            theirs += self.tape[at + LAW + k] == item
        return mine * size, theirs * len(items)


def total_of(weights: Sequence[Any]) -> Any:
    total = ratio(0, 1)
    for k in range(len(weights)):
        total += ratio(weights[k], 1)
    return total
