"""What a component may add to its protocol. Each addition unlocks or speeds up something."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard, TypeVar, runtime_checkable

import attrs

if TYPE_CHECKING:
    from fractions import Fraction

    from mixwell.graph import Array
    from mixwell.numbers import Number
    from mixwell.problem import Problem
    from mixwell.protocols import State, StateSpace

Declared = TypeVar("Declared")


@runtime_checkable
class Enumerable(Protocol):
    """A space that lists itself. Without this, results cover the states that `member()` reaches."""

    def states(self) -> Iterable[State]:
        """Every state, once."""


@runtime_checkable
class BlockEnumerable(Protocol):
    """A space of whole numbers, or of tuples of them, that lists itself in bulk."""

    def blocks(self) -> Iterator[Array]:
        """Every state once, along the first axis. A long search yields empty blocks as it goes."""


@runtime_checkable
class Sized(Protocol):
    """A space that knows roughly how large it is, so that hopeless work is refused at once."""

    def least_log_size(self) -> float:
        """A lower bound on the natural logarithm of the number of states."""


@runtime_checkable
class Symmetric(Protocol):
    """A space that suggests symmetries. Each is checked against the chain before it is used."""

    def symmetries(self) -> Iterable[Callable[[Any], Any]]:
        """Bijections of the space. Each takes a block if the space has them, else one state."""


@runtime_checkable
class Extensible(Protocol):
    """A space inside a larger one, on which the chain's step is defined too."""

    def extension(self) -> StateSpace: ...


@runtime_checkable
class Describing(Protocol):
    """A space that shows its states in the user's own words."""

    def describe(self, state: State) -> object:
        """Text, a number, or a list or mapping of them."""


@runtime_checkable
class Targeted(Protocol):
    """A chain that declares its stationary law."""

    def weight(self, state: State) -> Number:
        """Proportional to the state's stationary probability."""


@runtime_checkable
class Advising(Protocol):
    """A chain that knows how to join its closed classes."""

    def remedy(self) -> str: ...


@runtime_checkable
class Annotated(Protocol):
    """A chain that says what it read from its input, and what it changed or set aside."""

    def notes(self) -> Iterable[str]: ...


@runtime_checkable
class InfluenceFormula(Protocol):
    """A `SiteChain` with a closed form for its influences, for degrees too high to enumerate."""

    def influence(self, degree: int, kind: int) -> tuple[Number, Number]:
        """The most, in total variation, that a site's update changes over all assignments: when
        its own value changes, and when one neighbour's does."""


@attrs.frozen
class Interaction:
    """Value c has the weight `activities[c]` × the product of `table[c][s]` over the neighbours'
    values s. Both are indexed by position in the chain's `values`, and the table is symmetric."""

    activities: Sequence[Number]
    table: Sequence[Sequence[Number]]
    heat_bath: bool = True
    """The update draws in proportion to these weights, and holds if all are zero. If False, it is
    only in detailed balance with them."""


@runtime_checkable
class Pairwise(Protocol):
    """A `SiteChain` whose target is a product of weights on vertices and edges."""

    def interaction(self) -> Interaction | None:
        """None if there is none with these options."""


@runtime_checkable
class Tabular(Protocol):
    """A space whose samples are best shown with a column for each vertex."""

    def columns(self) -> Sequence[Any]:
        """The columns' names."""

    def tabulate(self, block: Array) -> Array:
        """From states, one a row, to whole numbers in those columns."""


@runtime_checkable
class TextbookLimited(Protocol):
    """A chain that knows where the textbook's theorem stops, for `threshold` to compare with."""

    @staticmethod
    def textbook_limits(**options: Any) -> Mapping[str, tuple[float | Fraction, str, str]]:
        """Given the other options: for each option the limit, "least" or "most", and the condition."""


@runtime_checkable
class BulkDistances(Protocol):
    """A metric that measures many pairs at once."""

    def distances(self, states: Sequence[State]) -> tuple[Array, int]:
        """A square array of whole numbers, and the denominator that makes them distances."""


@runtime_checkable
class Geodesic(Protocol):
    """A metric that can show a shortest path."""

    def geodesic(self, x: State, y: State) -> Sequence[State] | None:
        """From x to y, both included, through adjacent pairs; None to have mixwell search."""


@runtime_checkable
class Costed(Protocol):
    """A bound that can say beforehand what it costs, so that the runner can skip it."""

    def cost(self, problem: Problem) -> float:
        """Seconds on one core, roughly."""


# Overriding these leaves the step, and so every other declaration, as it was.
_NOT_THE_STEP = {
    *(
        "attraction",
        "extremes",
        "precedes",
        "influence",
        "interaction",
        "stand_in",
        "from_stand_in",
    ),
    *("cooling", "factors", "total_weight", "textbook_limits", "remedy", "notes", "resemblance"),
    *("compiles", "default_coupling", "default_metric", "canonical_path", "_abc_impl"),
}


def declares(chain: object, capability: Callable[..., Declared]) -> TypeGuard[Declared]:
    """Whether the chain has the capability, and it was written for this very step.

    What a class says of its own step is not said of a subclass that overrides any part of it.
    """
    if not isinstance(chain, capability):  # type: ignore[arg-type]
        return False
    members = {name for name in vars(capability) if not name.startswith("_")}
    fields = {field.name for field in getattr(chain, "__attrs_attrs__", ())}
    overridden: set[str] = set()
    for owner in type(chain).__mro__:
        if not members.isdisjoint(vars(owner)):
            return not any(hasattr(owner, name) for name in overridden - fields - _NOT_THE_STEP)
        overridden |= {name for name in vars(owner) if not name.startswith("__")}
    return True
