"""What passes from a chain to those that wrap it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import attrs
from typing_extensions import TypeIs

from mixwell.capabilities import Advice, NullModel
from mixwell.graph import Array
from mixwell.protocols import Chain, State


class Wrapper:
    """Base for a chain on the states of its `base`. What that says of those states still holds."""

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def base(self) -> Chain: ...

    @property
    def observed(self) -> Callable[[], State] | None:
        return NullModel.of(self.base).observed

    @property
    def neutral(self) -> Callable[[], State] | None:
        return NullModel.of(self.base).neutral

    def statistics(self) -> Mapping[str, Callable[[Array], Array]]:
        return Advice.of(self.base).statistics()


def chains_within(chain: Chain) -> list[Chain]:
    """The chain, and each that it holds at any depth, in a wrapper of ours or of its author's."""
    found = {id(chain): chain}
    pending = [chain]
    while pending:
        for part in _parts(pending.pop()):
            if id(part) not in found:
                found[id(part)] = part
                pending.append(part)
    return list(found.values())


def _parts(chain: Chain) -> Iterator[Chain]:
    held: Iterable[object] = getattr(chain, "__dict__", {}).values()
    if attrs.has(kind := type(chain)):
        held = [getattr(chain, field.name, None) for field in attrs.fields(kind)]
    for value in held:
        if _is_chain(value):
            yield value
        elif isinstance(value, tuple | list) and value and _is_chain(value[0]):
            yield from filter(_is_chain, value)


def _is_chain(value: object) -> TypeIs[Chain]:
    """No property is run to find that out."""
    names = set(getattr(value, "__dict__", ()))
    return all(name in names or hasattr(type(value), name) for name in ("space", "step"))
