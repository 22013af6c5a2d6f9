"""The `draw` that writes down an update's tree, and the way back from a tree to draws."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import attrs

from mixwell.engine.draws.expand import FOREIGN_RANDOMNESS, branches
from mixwell.engine.primitives import position_chosen
from mixwell.errors import StepError, TooManyDraws
from mixwell.numbers import Number, identity_of, number
from mixwell.protocols import Draw, Item
from mixwell.sealed.trees import CHOICE, COIN, INTEGER, WEIGHTED, Branching, Case, Tree

# Trees are read by recursion.
_DEEPEST = 100
_EXACT_IN_FLOATS = 2**53


@attrs.define(eq=False)
class _Growing:
    """A node of the tree. Outcome k of its draw leads to `children[labels[k]]`."""

    draw: int | None = None
    given: tuple[Number, ...] = ()
    labels: Sequence[int] = ()
    children: dict[int, _Growing] = attrs.field(factory=dict)
    cells: Case = ()


class _Recorder:
    """Takes each outcome from `source`, and goes down the tree by it."""

    def __init__(self, source: Draw, root: _Growing) -> None:
        self.source, self.node, self.depth = source, root, 0

    def _go(self, draw: int, outcome: int, given: Sequence[Any], labels: Sequence[int]) -> None:
        node = self.node
        if node.draw is None:
            node.draw, node.given, node.labels = draw, tuple(map(number, given)), labels
        if node.draw != draw:
            raise StepError(FOREIGN_RANDOMNESS)
        if self.depth == _DEEPEST:
            raise TooManyDraws(f"one branch of the update makes over {_DEEPEST} draws")
        if outcome not in node.children:
            node.children[outcome] = _Growing()
        self.node, self.depth = node.children[outcome], self.depth + 1

    def integer(self, n: int) -> int:
        outcome = self.source.integer(n)
        self._go(INTEGER, outcome, (), range(n))
        return outcome

    def coin(self, p: Any) -> bool:
        outcome = self.source.coin(p)
        self._go(COIN, int(outcome), (1 - number(p), p) if self.node.draw is None else (), (0, 1))
        return outcome

    def weighted(self, weights: Sequence[Any]) -> int:
        outcome = self.source.weighted(weights)
        self._go(WEIGHTED, outcome, weights, range(len(weights)))
        return outcome

    def choice(self, items: Sequence[Item]) -> Item:
        whole: list[Any] = list(items)
        if set(map(type, whole)) != {int} or max(map(abs, whole)) > _EXACT_IN_FLOATS:
            return items[self.source.choice(()) if not whole else self.integer(len(items))]
        # Equal items have one future, so to draw a neighbour costs little at any degree.
        item = self.source.choice(list(dict.fromkeys(whole)))
        self._go(CHOICE, item, whole, whole)
        return item  # type: ignore[no-any-return]


def tree_of(update: Callable[[Draw], Case], known: dict[Hashable, Tree], most: float) -> Tree:
    """The tree of an update that has at most so many branches. `known` makes equal ones one."""
    root = _Growing()

    def follow_one(source: Draw) -> None:
        recorder = _Recorder(source, root)
        cells = update(recorder)
        recorder.node.cells = cells

    for _ in branches(follow_one, most):
        pass
    return _finished(root, known)


def _finished(node: _Growing, known: dict[Hashable, Tree]) -> Tree:
    if node.draw is None:
        return known.setdefault(node.cells, node.cells)
    children = {label: _finished(child, known) for label, child in node.children.items()}
    # An outcome of weight 0 is never drawn, so any tree may stand there.
    spare = next(iter(children.values()))
    following = tuple(children.get(label, spare) for label in node.labels)
    given = node.given if node.draw == CHOICE else tuple(map(identity_of, node.given))
    key = node.draw, given, following
    if key not in known:
        known[key] = Branching(node.draw, node.given, following)
    return known[key]


def follow(tree: Tree, draw: Draw) -> Case:
    """The cells' new values, by just the draws that the update made."""
    while isinstance(tree, Branching):
        if tree.draw == INTEGER:
            outcome = draw.integer(len(tree.following))
        elif tree.draw == COIN:
            outcome = int(draw.coin(tree.given[1]))
        elif tree.draw == WEIGHTED:
            outcome = draw.weighted(tree.given)
        else:
            outcome = position_chosen(draw, tree.given)
        tree = tree.following[outcome]
    return tree
