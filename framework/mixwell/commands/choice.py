"""Tries the installed samplers or counters in turn, and gathers the reasons of those that decline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

import attrs

from mixwell.budget import BUDGETS_FOR_A_COMMAND, Budget
from mixwell.components import did_you_mean
from mixwell.errors import Declined, InputError, MixwellError, OverBudget
from mixwell.registry import Entry, Registry


class _Answer(Protocol):
    @property
    def condition(self) -> str | None: ...


Found = TypeVar("Found")
Answer = TypeVar("Answer", bound=_Answer)


def successes(
    ways: Iterable[tuple[str, Callable[[], Found]]], refusals: dict[str, Declined]
) -> Iterator[Found]:
    """What each way finds. Those that decline are entered in `refusals`, by name."""
    for name, way in ways:
        try:
            found = way()
        except Declined as reason:
            refusals[name] = reason
        except MixwellError:
            raise
        except Exception as error:
            # One faulty plugin must not cost the user every other answer.
            refusals[name] = Declined(f"it failed with {type(error).__name__}: {error}")
        else:
            refusals.pop(name, None)
            yield found


def candidates(
    registry: Registry, kind: str, method: str | None, algorithms: Sequence[str]
) -> list[Entry]:
    """Those of that `method` and among the `algorithms`, where either is given."""
    entries = [
        entry
        for entry in registry.in_order(kind)
        if method in (None, entry.method) or entry.planning.delegates
    ]
    names = [entry.name for entry in entries]
    if unknown := [name for name in algorithms if name not in names]:
        among = f" for --method {method}" if method else ""
        raise InputError(
            f"unknown --algorithm {unknown[0]!r}{among}; {did_you_mean(unknown[0], names)}"
        )
    named = [entry for entry in entries if entry.name in algorithms]
    # One that delegates may lead to a named one, on another chain.
    if any(not entry.planning.delegates for entry in named):
        return [entry for entry in entries if entry in named or entry.planning.delegates]
    return named or entries


def passed_on(algorithms: Sequence[str], entry: Entry) -> tuple[str, ...]:
    """The user's choice, as it stands for the one that was tried and whichever it asks in turn."""
    return tuple(
        name for name in algorithms if not (entry.planning.delegates and name == entry.name)
    )


def credited(found: Found, component: object, registry: Registry) -> Found:
    """A plan or a total, whose `how` names the component's package if that is an outside one."""
    result: Any = found
    if package := registry.outside_package(component):
        result = attrs.evolve(result, how=f"{result.how}, on the word of the package {package}")
    return result  # type: ignore[no-any-return]


def first_answer(
    entries: Sequence[Entry],
    attempt: Callable[[Entry, Budget], Answer],
    budget: Budget,
    rounds: Sequence[float],
) -> Answer:
    """The first with no condition, or else the first with one.

    Each is given the seconds of each round in turn, for as long as it only lacks time. One that
    simulates is tried once, in the second round, with the whole budget.
    """
    refusals: dict[str, Declined] = {}

    def clocked(entry: Entry, share: Budget) -> Answer:
        with share.clock(entry.name, BUDGETS_FOR_A_COMMAND):
            return attempt(entry, share)

    def ways() -> Iterator[tuple[str, Callable[[], Answer]]]:
        for number, seconds in enumerate(rounds):
            for entry in entries:
                if entry.planning.simulates:
                    if number == 1:
                        yield entry.name, partial(clocked, entry, budget)
                elif number == 0 or isinstance(refusals.get(entry.name), OverBudget):
                    yield entry.name, partial(clocked, entry, budget.at_most(seconds))

    conditional = []
    for found in successes(ways(), refusals):
        if found.condition is None:
            return found
        conditional.append(found)
    if conditional:
        return conditional[0]
    shown = {name: reason for name, reason in refusals.items() if reason.applies} or refusals
    reasons = {name: str(reason) for name, reason in shown.items()}
    why = "; ".join(f"{name}: {reason}" for name, reason in reasons.items())
    raise Declined(why or "none is installed", {"reasons": reasons})
