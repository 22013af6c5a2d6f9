"""What `--statistic` names."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

import attrs
import numpy as np

from mixwell import rates
from mixwell.capabilities import Advice, Wording
from mixwell.components import did_you_mean
from mixwell.components.scripts import is_script, load_named
from mixwell.compose.local import unscheduled
from mixwell.compose.model import Model
from mixwell.compose.stated_targets import as_stated
from mixwell.compose.statistics import Statistic, energy_of
from mixwell.engine.running.batches import as_numbers, states_in, widened
from mixwell.engine.running.step_errors import explained
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.numbers import Ball
from mixwell.protocols import Chain, State, StateSpace
from mixwell.spaces import Assignments
from mixwell.spaces.listed import name_of

StatisticLike: TypeAlias = "str | Statistic | Callable[[State], float]"


def statistic_of(chain: Chain, given: StatisticLike) -> Statistic:
    """From a name that the chain offers, `file.py:function`, or a function of one state.

    The result takes a block of states as a sampler or a run gives it.

    >>> import mixwell
    >>> size = statistic_of(mixwell.create("independent-sets", graph="path:3"), "size")
    >>> size(np.array([[1, 0, 1]])).tolist(), size.low, size.high
    ([2.0], 0.0, 3.0)
    """
    if isinstance(given, str) and not is_script(given):
        return _on_numbers(_offered(chain, given), given)
    found = load_named(given) if isinstance(given, str) else given
    if isinstance(found, Statistic):
        return _on_numbers(found, given if isinstance(given, str) else found.name)
    name = given if isinstance(given, str) else getattr(given, "__name__", reprlib.repr(given))
    if not callable(found):
        raise InputError(f"a statistic is a name or a function of one state, and {name} is neither")
    labels = None
    # If it fails here, it will fail again with a proper message, or else this state never comes.
    with suppress(Exception):
        labels = _labels_of(found(name_of(chain.space, chain.space.member())))
    function = partial(_state_by_state, chain.space, found, name, labels)
    return Statistic(function, name=name, labels=labels, seconds=rates.PYTHON * len(labels or ()))


def _labels_of(value: Any) -> list[Hashable] | None:
    if hasattr(value, "keys"):
        return list(value.keys())
    return list(range(len(value))) if np.ndim(value) == 1 else None


def _marginals(space: Assignments) -> Statistic:
    """For each vertex and each of its values, whether the one has the other."""
    named, labels, cells = Wording.of(space).value_names(), [], []
    for column, vertex in enumerate(space.columns()):
        for value, word in (
            enumerate(named[column]) if named else zip(*[space.values] * 2, strict=True)
        ):
            labels.append(f"{vertex} = {word}")
            cells.append((column, value))
    function = partial(_have_values, space, *np.array(cells).T)
    return Statistic(function, 0, 1, labels=labels, seconds=rates.GATHER * len(labels))


def _have_values(space: Assignments, columns: Array, values: Array, block: Array) -> Array:
    return np.asarray(space.tabulate(block)[:, columns] == values)


def _offered(chain: Chain, name: str) -> Statistic:
    base = unscheduled(chain)
    offered = Advice.of(base).statistics()
    if name in offered:
        found = offered[name]
        return found if isinstance(found, Statistic) else Statistic(found)
    target = as_stated(base.target) if isinstance(base, Model) else None
    if name == "marginals" and isinstance(chain.space, Assignments):
        return _marginals(chain.space)
    if name == "energy" and target:
        return energy_of(target)
    names = {*offered, "energy"} if target else set(offered)
    names |= {"marginals"} if isinstance(chain.space, Assignments) else set()
    advice = did_you_mean(name, sorted(names)) if names else "this chain offers none by name"
    raise InputError(f"unknown --statistic {name!r}; {advice}; or give file.py:function")


def _on_numbers(statistic: Statistic, name: str) -> Statistic:
    return attrs.evolve(statistic, function=partial(_of_numbers, statistic.function), name=name)


def _of_numbers(function: Callable[[Array], Array], block: Array) -> Array:
    return function(widened(as_numbers(block)))


def _state_by_state(
    space: StateSpace,
    function: Callable[[State], Any],
    name: str,
    labels: list[Any] | None,
    block: Array,
) -> Array:
    found = np.empty((len(block), len(labels or "1")))
    for k, state in enumerate(name_of(space, one) for one in states_in(block)):
        try:
            value = function(state)
            if labels and len(value) != len(labels):
                raise TypeError(f"it gave {len(value):,} values, and elsewhere {len(labels):,}")
            for column, one in enumerate(map(value.__getitem__, labels) if labels else [value]):
                if not isinstance(one, Real | np.bool_ | Ball):
                    raise TypeError(f"it gave {reprlib.repr(one)}, which is not a number")
                found[k, column] = float(one)
        except Exception as error:
            where = reprlib.repr(state)
            raise InputError(
                f"the statistic {name} failed at {where}: {explained(error)}"
            ) from error
    return found if labels else found[:, 0]
