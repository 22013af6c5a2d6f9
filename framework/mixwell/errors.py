"""The ways in which mixwell says no."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class MixwellError(Exception):
    """Base of every error that mixwell raises on purpose. Its text is one line for the user."""


class InputError(MixwellError, ValueError):
    """The error when a file, name or option is wrong, ambiguous or past a limit."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put an option's or a line's name in front of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


class StepError(MixwellError):
    """The error when a chain's or coupling's step breaks a law of its protocol."""


class EndlessStep(StepError):
    """One call of a step has run for longer than any step may."""


class ContradictionError(MixwellError):
    """The error when two results cannot both be true. Neither is then reported."""


class Declined(MixwellError):
    """The error when something cannot be done, such as a bound whose hypothesis fails. Its text is
    the `reason`, and `details` holds the counterexample, if there is one."""

    def __init__(self, reason: str, details: Mapping[str, object] | None = None) -> None:
        super().__init__(reason)
        self.details: dict[str, Any] = dict(details or {})

    @property
    def applies(self) -> bool:
        """False if the refusal is not worth a line, unless the component was named."""
        return bool(self.details.get("applies", True))


class NotApplicable(Declined):
    """A `Declined` that says that a component is for other chains, or is not needed here."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, {"applies": False})


class OverBudget(Declined):
    """A `Declined` that says that the work would take more time or memory than is allowed."""


class TooManyDraws(OverBudget):
    """One branch of a step goes on drawing past the limit, so no budget would list its moves."""


class Impure(Declined):
    """An update depends on something other than its arguments, so no one chain is meant."""


class WorkersLost(Declined):
    """A process that was doing the work, or its scheduler, has gone."""


class Undecided(Declined):
    """Two irrational numbers are too close to tell apart."""


class CompileError(StepError):
    """numba cannot compile a step."""


class Unfaithful(CompileError):
    """Compiled, a step might not do what it does in Python."""
