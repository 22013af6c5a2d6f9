"""The chain that a projection of another makes on its blocks."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from itertools import islice

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import Budget
from mixwell.capabilities import Listing
from mixwell.engine.draws.expand import Row, branches, transitions
from mixwell.errors import Declined, InputError, OverBudget
from mixwell.numbers import Ball, Number, lower, show, to_ball, upper
from mixwell.protocols import Chain, Draw, State
from mixwell.spaces import Listed, pair_text
from mixwell.spaces.listed import at_rest, each_state

_SAMPLED_STATES, _LONGEST_RUN = 200, 64
# Balls cannot show equality. A difference this small is far inside the rounding that is allowed for.
_CLOSE = Fraction(1, 10**50)


def agree(one: Number, other: Number) -> bool:
    """Whether two probabilities are equal, or as nearly as balls can show."""
    if isinstance(one, Ball) or isinstance(other, Ball):
        return upper(abs(to_ball(one) - other)) <= _CLOSE * lower(one)
    return one == other


@attrs.frozen(eq=False, init=False)
class Lumped:
    """The chain `base` on the blocks of `project`, built from a member of each, from `start` outwards.

    All members of a block must have the same chance of stepping into each block. Two that do not
    raise `Declined`. Every state is checked if the budget allows. Otherwise a sample is, and
    `condition` says what the results rest on.

    >>> import mixwell
    >>> ones = Lumped(mixwell.create("hypercube", dimension=4), sum)
    >>> ones.condition, mixwell.transitions(ones, 1)[2]
    (None, Fraction(3, 8))
    """

    base: Chain
    project: Callable[[State], Hashable]
    members: dict[Hashable, State] = attrs.field(init=False, repr=False)
    """The state that stands for each block. The start comes first."""
    checked: dict[State, Hashable] = attrs.field(init=False, repr=False)
    """The block of each state that was checked."""
    condition: str | None = attrs.field(init=False)
    space: Listed = attrs.field(init=False, repr=False)
    _rows: dict[Hashable, Row] = attrs.field(init=False, repr=False)

    def __init__(
        self,
        base: Chain,
        project: Callable[[State], Hashable],
        start: State = None,
        budget: Budget | None = None,
    ) -> None:
        if not (isinstance(base, Chain) and callable(project)):
            raise InputError("Lumped takes a chain, and a function from its states to their blocks")
        start = base.space.member() if start is None else at_rest(start)
        if start not in base.space:
            raise InputError(f"{str(start)[:200]} is not a state of this chain")
        found = _Survey(base, project, start, budget or Budget())
        condition = None
        if not found.check_every_state():
            found.check_a_sample()
            condition = (
                "all members of a block move alike between blocks, which was checked on only "
                f"{len(found.checked):,} states"
            )
        parts = {
            "base": base,
            "project": project,
            "members": found.members,
            "checked": found.checked,
            "condition": condition,
            "space": Listed(found.members),
            "_rows": found.rows,
        }
        for name, value in parts.items():
            object.__setattr__(self, name, value)

    def step(self, block: State, draw: Draw) -> State:
        row = self._rows[block]
        return list(row)[draw.weighted(list(row.values()))]

    def notes(self) -> Iterator[str]:
        if self.condition:
            yield f"this is a lumping only if {self.condition}"


class _Survey:
    """Finds the blocks, and holds each state that it checks against its block's member."""

    def __init__(
        self, base: Chain, project: Callable[[State], Hashable], start: State, budget: Budget
    ) -> None:
        self.base, self.project, self.start, self.budget = base, project, start, budget
        self.members: dict[Hashable, State] = {}
        self.rows: dict[Hashable, Row] = {}
        self.checked: dict[State, Hashable] = {}
        each = (
            rates.BRANCH + rates.CALL + rates.PYTHON * (len(start) if type(start) is tuple else 1)
        )
        width = sum(1 for _ in branches(lambda draw: base.step(start, draw), budget.seconds / each))
        self.affordable = max(1, int(budget.seconds / (width * each)))
        with budget.task("finding the blocks"):
            self.check(start)

    def check(self, state: State) -> None:
        """It goes on to a member of each new block that it meets."""
        pending = [state]
        self.members.setdefault(self._block(state), state)
        for x in pending:
            if x in self.checked:
                continue
            row: Row = {}
            for y, chance in transitions(self.base, x).items():
                if (block := self._block(y)) not in self.members:
                    self.members[block] = y
                    pending.append(y)
                row[block] = row.get(block, 0) + chance
            if len(self.members) > self.affordable:
                raise OverBudget(
                    f"over {self.affordable:,} blocks, too many for the budget of "
                    f"{self.budget.seconds:g} s"
                )
            block = self.checked[x] = self._block(x)
            self._compare(x, row, self.members[block], self.rows.setdefault(block, row))

    def _block(self, state: State) -> Hashable:
        if not isinstance(block := at_rest(self.project(state)), Hashable):
            raise InputError(f"a block must be hashable, not a {type(block).__name__}")
        return block

    def _compare(self, state: State, row: Row, member: State, expected: Row) -> None:
        for block in expected | row:
            here, there = row.get(block, 0), expected.get(block, 0)
            if not (here is there or agree(here, there)):
                x, y = pair_text(self.base.space, member, state)
                raise Declined(
                    f"it is no lumping: {x} and {y} share a block, but step into the block "
                    f"{block!r} with the chances {show(there)} and {show(here)}",
                    {"counterexample": {"x": x, "y": y}},
                )

    def check_every_state(self) -> bool:
        """False if they are too many."""
        listing = Listing.of(self.base.space)
        if listing.least_log_size() > math.log(self.affordable):
            return False
        with self.budget.task("checking the lumping"):
            states = list(islice(self._states(listing), self.affordable + 1))
            if len(states) > self.affordable:
                return False
            for state in states:
                self.check(state)
        return True

    def _states(self, listing: Listing) -> Iterator[State]:
        if listing.states or listing.blocks:
            yield from each_state(listing)
        else:
            reached = list(dict.fromkeys([self.start, self.base.space.member()]))
            seen = set(reached)
            yield from list(reached)
            for state in reached:
                for following in transitions(self.base, state):
                    if following not in seen:
                        seen.add(following)
                        reached.append(following)
                        yield following

    def check_a_sample(self) -> None:
        """Short runs from the members, so that rare blocks are looked at too."""
        from mixwell.engine.running.simulate import state_after

        rng, members = np.random.default_rng(0), list(self.members.values())
        with self.budget.task("checking the lumping"):
            for seed in range(min(_SAMPLED_STATES, self.affordable)):
                start, steps = members[rng.integers(len(members))], 1 + seed % _LONGEST_RUN
                self.check(state_after(self.base, start, steps, seed, compiled=False))
