"""What an update does in one case: the draws that it makes, and the values that they lead to.

To keep the draws, and not just their law, lets a run take the path that the author's code would.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import attrs

from mixwell.errors import Declined
from mixwell.numbers import Number, between, is_possible, ratio, surely_positive
from mixwell.values import Array

Case: TypeAlias = tuple[int, ...]
"""The values at a move's cells, and then at the places that it reads."""
Law: TypeAlias = dict[Case, Number]
"""Of the cells' new values."""
INTEGER, COIN, WEIGHTED, CHOICE = range(4)


@attrs.frozen(eq=False)
class Branching:
    """One draw, and the tree `following` each outcome.

    It was `given` these weights, or for a coin 1 − p and p, or for a choice these whole numbers.
    """

    draw: int
    given: tuple[Number, ...]
    following: tuple[Tree, ...]

    @cached_property
    def law(self) -> Law:
        weighed: Sequence[tuple[Tree, Number]] = list(Counter(self.following).items())
        if self.draw in (COIN, WEIGHTED):
            pairs = zip(self.following, self.given, strict=True)
            weighed = [(tree, weight) for tree, weight in pairs if is_possible(weight)]
        total, found = sum(weight for _, weight in weighed), Law()
        for tree, weight in weighed:
            share = ratio(weight, total) if surely_positive(total) else between(0, 1)
            for cells, chance in law_of(tree).items():
                found[cells] = found.get(cells, 0) + share * chance
        return found if len(found) > 1 else dict.fromkeys(found, Fraction(1))


Tree: TypeAlias = Branching | Case
"""A draw, or at the end of a branch the cells' new values. Equal trees are one object."""


def law_of(tree: Tree) -> Law:
    return tree.law if isinstance(tree, Branching) else {tree: Fraction(1)}


@attrs.frozen(eq=False)
class CaseTrees:
    """An author's update as data. Moves of one kind that have as many places share their `trees`.

    Move m has the kind `kinds[m]`. Beside its cells it reads the vertices from `first_read[m]` up to
    `first_read[m + 1]` in `reads`, among which one may repeat. If `unordered`, it gets their values
    in increasing order. Each case is put to `ask` when it is first needed, and never again.
    """

    kinds: Array
    first_read: Array
    reads: Array
    unordered: bool
    trees: dict[tuple[int, Case], Tree]
    ask: Callable[[int, Case], Tree] | None = None

    def tree(self, kind: int, case: Case) -> Tree:
        if self.unordered:
            case = case[0], *sorted(case[1:])
        if (found := self.trees.get((kind, case))) is None:
            if self.ask is None:
                raise Declined(f"the seal lacks the case {str(case)[:200]}")
            found = self.trees[kind, case] = self.ask(kind, case)
        return found

    def law(self, kind: int, case: Case) -> Law:
        return law_of(self.tree(kind, case))
