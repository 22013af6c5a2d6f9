"""What a component may add to its protocol. Each addition unlocks or speeds up something.

A component inherits from none of these. It defines whichever members it likes, and `of` collects
them into a typed record, with defaults for the rest.

>>> import mixwell
>>> Listing.of(mixwell.Listed("ab")).states is None, Listing.of(mixwell.Reachable(0)).states is None
(False, True)
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

import attrs

if TYPE_CHECKING:
    from fractions import Fraction

    from numpy.typing import DTypeLike

    from mixwell.graph import Array
    from mixwell.numbers import Number
    from mixwell.problem import Problem
    from mixwell.proofs import Argument
    from mixwell.protocols import Chain, State, StateSpace
    from mixwell.results import Result

# A member whose default is None is a method, unless it has this mark.
_VALUE = {"is_value": True}


class _Addition:
    __slots__ = ()

    @classmethod
    def of(cls, component: object) -> Self:
        """The members that the component, or its class, has. An option is never one of them."""
        kind, found = component if isinstance(component, type) else type(component), {}
        for name, is_method in _members(cls, kind):  # type: ignore[arg-type]
            value = getattr(component, name, None)
            if value is not None and callable(value) == is_method:
                found[name] = value
        return cls(**found)


@cache
def _members(addition: type, kind: type) -> list[tuple[str, bool]]:
    members = (member for member in attrs.fields(addition) if member.name not in _options(kind))
    return [(member.name, _is_method(member)) for member in members]


def _is_method(member: attrs.Attribute[object]) -> bool:
    if member.default is None:
        return member.metadata != _VALUE
    return callable(member.default)


def _options(kind: type) -> frozenset[str]:
    if attrs.has(kind):
        return frozenset(field.name for field in attrs.fields(kind) if field.init)
    if dataclasses.is_dataclass(kind):
        return frozenset(field.name for field in dataclasses.fields(kind))
    return frozenset()


@attrs.frozen
class Listing(_Addition):
    """How a space lists itself. If it cannot, results cover the states that `member()` reaches."""

    states: Callable[[], Iterable[State]] | None = None
    """Every state, once."""
    blocks: Callable[[], Iterator[Array]] | None = None
    """The same as whole numbers, a state to a row. A long search yields empty blocks as it goes."""
    least_log_size: Callable[[], float] = lambda: 0.0
    """A lower bound on ln(number of states), so that hopeless work is refused at once."""
    dtype: DTypeLike | None = attrs.field(default=None, metadata=_VALUE)
    """A type of integer that holds every entry of every state."""

    @property
    def possible(self) -> bool:
        return self.states is not None or self.blocks is not None


@attrs.frozen
class Wording(_Addition):
    """How a space shows its states in the user's own words."""

    describe: Callable[[State], object] | None = None
    """Text, a number, or a list or mapping of them."""
    columns: Callable[[], Sequence[Hashable]] | None = None
    """The names of the columns, if samples are best shown as a table."""
    tabulate: Callable[[Array], Array] = lambda block: block
    """From states, one a row, to whole numbers in those columns."""
    value_names: Callable[[], Sequence[Sequence[Hashable]] | None] = lambda: None
    """For each column, what its numbers 0, 1, 2 … are called, if they have names."""


@attrs.frozen
class Shape(_Addition):
    """What a space knows of its own form."""

    symmetries: Callable[[], Iterable[Callable[[State], State]]] | None = None
    """Bijections, each checked before use. They take a block if there are blocks, else a state."""
    extension: Callable[[], StateSpace] | None = None
    """A larger space, on which the chain's step is defined too."""


@attrs.frozen
class Weights(_Addition):
    """The stationary law of a chain that is no `Model`, up to a factor."""

    weight: Callable[[State], Number] | None = None
    """`count` adds it up. Nothing else uses it until it is seen to be stationary."""


@attrs.frozen
class Order(_Addition):
    """A partial order that a chain keeps, when all its copies draw from the same uniform numbers.

    It is checked on every pair of states if there are few, and otherwise results are conditional.
    """

    extremes: Callable[[], tuple[State, State]] | None = None
    """The bottom and the top."""
    precedes: Callable[[State, State], bool] | None = None
    """Whether x ≼ y."""


@attrs.frozen
class InfluenceFormula(_Addition):
    """A formula for the influences of an update that has too many cases to try. A result that needs
    it is conditional."""

    influence: Callable[[int, int], tuple[Number, Number]] | None = None
    """For a degree and a kind: the most that the update's law moves, in total variation, when the
    vertex's own value changes, and when one neighbour's does."""


@attrs.frozen
class Projections(_Addition):
    """Summaries of a chain's state that move by a law of their own.

    They are checked on every state if there are few, and otherwise results are conditional.
    """

    block_of: Callable[[State, State], Hashable] | None = None
    """For a start and a state: the state's block in a lumping, which has the start alone in one."""
    distinct_starts: Callable[[], Iterable[State]] | None = None
    """One state from each class of symmetric states."""
    eigenfunction: Callable[[State], Number | float] | None = None
    """A number whose mean one step multiplies by about the same factor from every state."""


@attrs.frozen
class Advice(_Addition):
    """What a chain tells its user, or suggests to a bound. No guarantee rests on any of it."""

    notes: Callable[[], Iterable[str]] | None = None
    """What it read from its input, and what it changed or set aside."""
    remedy: Callable[[], str] = lambda: "add moves that join the classes"
    """What to do if it turns out reducible."""
    fit_interval: Callable[[Problem], Result | None] = lambda problem: None
    """If it is fitted to observations, an estimate of τ for the chain that was observed."""
    default_coupling: str | None = attrs.field(default=None, metadata=_VALUE)
    default_metric: str | None = attrs.field(default=None, metadata=_VALUE)
    canonical_path: Callable[[State, State], Iterable[State]] | None = None
    """The states on a way from x to y, both included."""
    extremes: Callable[[], Iterable[State]] = tuple
    """States that lie far apart, for runs to start from."""
    resemblance: Callable[[State, Array], Array] | None = None
    """For a start and some states, one a row: how much of the start is left in each."""
    statistics: Callable[[], Mapping[str, Callable[[Array], Array]]] = dict
    """By name, functions from states, one a row, to a number for each. Make one a
    `Statistic` to give it a range."""
    reads: Callable[[], float | None] | None = None
    """Roughly, the entries that one step looks at, if they are many. Runs are costed by it."""
    textbook_limits: Callable[..., Mapping[str, tuple[float | Fraction, str, str]]] | None = None
    """Static. Given the other options: each one's limit, "least" or "most", and the condition."""
    awkward_cases: Callable[[], Mapping[str, Mapping[str, object]]] = dict
    """Static. By name, the options of small instances on which the kit tries every bound."""


@attrs.frozen
class NullModel(_Addition):
    """What `pvalue` asks of a chain whose stationary law is a null hypothesis."""

    observed: Callable[[], State] | None = None
    """The state that the chain's input shows."""
    neutral: Callable[[], State] | None = None
    """A state that says nothing of the data but what all states share. By default, `member()`."""
    reversibility: Callable[[], str] | None = None
    """A proof of detailed balance, in one line. It is taken as a bound's theorem is, and only for
    the installed chain that defines it."""


@attrs.frozen
class Pairing(_Addition):
    """Where a coupling is valid, and how it is run."""

    all_pairs: bool = False
    """It couples every pair, and not only the adjacent ones."""
    sees_laziness: bool = False
    """It is given the lazy chain, and not the one inside."""


@attrs.frozen
class Shortcuts(_Addition):
    """What a metric can do quicker than a search would."""

    distances: Callable[[Sequence[State]], tuple[Array, int]] | None = None
    """A square array of whole numbers, and the denominator that makes them distances."""
    geodesic: Callable[[State, State], Sequence[State] | None] | None = None
    """From x to y, both included, through adjacent pairs; None to have mixwell search."""


@attrs.frozen
class Planning(_Addition):
    """When an installed component is tried, if the user named none."""

    order: int = 0
    """Lower ones come first."""
    cost: Callable[[Problem], float] | None = None
    """A bound's seconds on one core, roughly, so that it is skipped if over the budget."""
    from_start: Callable[[Problem], Result] | None = None
    """A bound's result for the problem's `start`. If there is one, this is called as well as
    `evaluate`, and makes the row "NAME/start"."""
    continuous: bool = False
    """A bound that is tried in continuous time too. Its result must then have a `transfer`."""
    simulates: bool = False
    """It spends whatever budget it is given on runs."""
    suits: Callable[[Chain], bool] | None = None
    """Static. Whether a coupling or metric serves a chain that has no default of its own."""
    argue: Callable[[Problem], Argument] | None = None
    """A bound's proof, in the form that a certificate holds. `prove` tries each such bound."""
    uses_choices: bool = False
    """`prove` tries it if the user names a coupling or a metric, and only then."""
    accepts_choices: bool = False
    """`prove` tries it whether or not the user names them."""
    any_graph: bool = False
    """`prove` tries it under --max-degree, where the chain has no one graph."""
    delegates: bool = False
    """A sampler or counter that hands on another chain, and so serves whatever algorithm is named."""
