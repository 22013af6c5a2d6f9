"""Puts cases to an author's update, and holds it to depending on nothing else."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from mixwell import limits
from mixwell.compose.all_graphs import NeedsGraph, looks_at
from mixwell.compose.changes import as_it_is, is_like, require_unchanged
from mixwell.compose.readings import Readings, global_randomness
from mixwell.engine.draws.trees import tree_of
from mixwell.engine.local.forests import count_cases, each_case, groups_of
from mixwell.engine.local.steppers import Stepper, seal_of
from mixwell.engine.running.step_errors import blaming_the_step, watching_steps
from mixwell.errors import Declined, Impure, MixwellError, StepError
from mixwell.graph import Graph
from mixwell.protocols import Chain, Draw
from mixwell.sealed.seal import Sealed
from mixwell.sealed.trees import Case, Tree
from mixwell.wrappers import Wrapper, chains_within

Author = TypeVar("Author")
Made = TypeVar("Made", bound=Stepper)
_CALLS_RANDOM = "calls a random generator; take all randomness from `draw`"
# So many cases are asked twice, for randomness that leaves no trace.
_ASKED_TWICE = 24
# A seal with at most so many cases and branches is filled as soon as it is made.
_CASES_AT_ONCE, _BRANCHES_AT_ONCE = 2**10, 2**13
_SETTINGS = "graph", "values", "region", "unordered", "reads_boundary"
_KEPT = "_stepper_by"
# Where wrappers keep what they have listed of a step.
_LISTED_ROWS = "_jumps", "_proposals"


class Asker:
    """A seal's `ask`. `run(kind, case, draw)` calls the `function`, and returns the cells' values.

    Once the function is seen to be `impure`, the `trees` are emptied and no case is answered.
    """

    def __init__(
        self,
        function: Callable[..., object],
        run: Callable[[int, Case, Draw], Sequence[Any]],
        values: Sequence[int],
        graph: Graph,
    ) -> None:
        self.function, self.run, self.values, self.graph = function, run, values, graph
        self.trees: dict[tuple[int, Case], Tree] = {}
        self.impure: str | None = None
        self._known: dict[Hashable, Tree] = {}
        self._readings: Readings | None = None
        self._stale = False
        self._branches, self._most_branches = 0, float(limits.BRANCHES_PER_STEP)

    def __getstate__(self) -> dict[str, object]:
        """A copy cannot tell what has changed, so its chain is sealed afresh."""
        return vars(self) | {"_readings": None, "_known": {}}

    def is_stale(self) -> bool:
        """Whether the author has changed something that the function reads, since it was asked."""
        if self.trees and self._readings is None:
            return True
        self._stale |= bool(self.trees and self._readings and self._readings.changed())
        return self._stale

    @watching_steps()
    def answers_as_before(self) -> bool:
        """Asks every case again, as what the function reads may lie too deep to be watched. Where
        there are many, it costs less to seal the chain afresh."""
        few = len(asked := list(self.trees.items())) <= _CASES_AT_ONCE
        try:
            return (
                all(self._tree(*key) == tree for key, tree in asked[: None if few else 1]) and few
            )
        except MixwellError as error:
            # Code that no longer runs states no other chain.
            return error.__cause__ is not None

    def __call__(self, kind: int, case: Case) -> Tree:
        if self.impure:
            raise Impure(self.impure)
        if self._readings is None:
            # The first run fills whatever the function computes only once.
            self._tree(kind, case)
            self._readings = Readings(self.function)
        randomness, tree = global_randomness(), self._tree(kind, case)
        written = self._readings.changed()
        if written or len(self.trees) < _ASKED_TWICE or randomness != global_randomness():
            randomness, again = global_randomness(), self._tree(kind, case)
            if randomness != global_randomness():
                self._refuse(_CALLS_RANDOM)
            if changing := self._readings.changed():
                self._refuse(f"changes `{changing[0]}` each time that it runs; keep no such state")
            if again != tree:
                self._refuse("does not do the same twice; take all randomness from `draw`")
            # What a second run leaves alone is a cache.
            self._readings.ignore(written)
        return tree

    def _refuse(self, fault: str) -> None:
        self.trees.clear()
        self.impure = f"the update {fault}"
        raise Impure(self.impure)

    def _tree(self, kind: int, case: Case) -> Tree:
        looks = looks_at(self.graph)
        with suppress(NeedsGraph), blaming_the_step():
            tree = tree_of(partial(self._cells, kind, case), self._known, self._most_branches)
        if looks_at(self.graph) > looks:
            self._refuse("reads its graph, so give --graph in place of --max-degree")
        return tree

    def _cells(self, kind: int, case: Case, draw: Draw) -> Case:
        self._branches += 1
        cells = self.run(kind, case, draw)
        for value in cells:
            if value not in self.values:
                raise Declined(
                    f"the update returns {value!r}, which is not among the chain's values"
                )
        return tuple(map(int, cells))

    @watching_steps()
    def begin(self, seal: Sealed) -> None:
        """Ask every case if there are few, and otherwise one. Whatever goes wrong is met again by
        the run or the proof that needs that case."""
        assert seal.cases is not None
        groups, self._most_branches = groups_of(seal)[0], _BRANCHES_AT_ONCE
        with suppress(MixwellError):
            if sum(count_cases(seal, places) for _, places in groups) > _CASES_AT_ONCE:
                seal.cases.tree(groups[0][0], (seal.values[0],) * groups[0][1])
                groups = []
            for kind, places in groups:
                for case in each_case(seal.values, places, unordered=seal.cases.unordered):
                    if self._branches < _BRANCHES_AT_ONCE:
                        seal.cases.tree(kind, case)
        self._most_branches = limits.BRANCHES_PER_STEP


def values_of(chain: Any) -> Sequence[int]:
    """A local chain's values as its update gets them, once they are seen to be the author's."""
    if isinstance(given := chain.values, range):
        return given
    values = tuple(map(int, given))
    if values != tuple(given) or len(set(values)) < len(values) or bool in map(type, given):
        raise StepError("values must be distinct whole numbers; write 0 and 1 for False and True")
    return values


def current_stepper(chain: Author, make: Callable[[Author], Made]) -> Made:
    """The stepper that `make` gave for the chain, made anew only if its seal has gone stale."""
    # A chain with two bases may use the step of each.
    kept = vars(chain).get(key := _KEPT + make.__name__)
    # A copy of a chain may have been given other options.
    if kept is None or kept[0] is not chain or _is_stale(kept[1].seal):
        stepper = make(chain)
        kept = vars(chain)[key] = chain, stepper, [*map(as_it_is, _settings(chain, stepper))]
    return kept[1]


def _settings(chain: object, stepper: Stepper) -> list[object]:
    return [getattr(chain, name, None) for name in _SETTINGS + ("kinds",) * bool(stepper.own)]


def take_in_changes(chain: Chain) -> None:
    """Before a command: drop each seal that its author's code and settings no longer give."""
    for part in chains_within(chain):
        require_unchanged(part)
        for name in _LISTED_ROWS if isinstance(part, Wrapper) else ():
            with suppress(AttributeError):
                object.__delattr__(part, name)
        for key in [name for name in getattr(part, "__dict__", ()) if name.startswith(_KEPT)]:
            _, stepper, settings = vars(part)[key]
            ask = stepper.seal.cases and stepper.seal.cases.ask
            holds = not isinstance(ask, Asker) or ask.answers_as_before()
            if not (holds and is_like(settings, _settings(part, stepper))):
                del vars(part)[key]


def _is_stale(seal: Sealed) -> bool:
    return bool(seal.cases and isinstance(ask := seal.cases.ask, Asker) and ask.is_stale())


def require_pure(chain: Chain) -> None:
    """Raises `Impure` if an update that the chain makes has been seen to be so."""
    for seal in filter(None, map(seal_of, chains_within(chain))):
        if seal.cases and isinstance(ask := seal.cases.ask, Asker) and ask.impure:
            raise Impure(ask.impure)


@contextmanager
def held_to_its_draws(chain: Chain) -> Iterator[None]:
    """For expanding any step: raises `Impure` if it took randomness from elsewhere meanwhile."""
    require_pure(chain)
    before = global_randomness()
    yield
    # Another thread may use the generators too.
    if before != global_randomness() and Readings(chain.step).reach_a_generator():
        raise Impure(f"the step {_CALLS_RANDOM}")
