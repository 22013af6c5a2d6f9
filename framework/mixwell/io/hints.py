"""What a user says about a file after its name, as in `contacts.txt:columns=time,source,target`."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import attrs

from mixwell.errors import InputError
from mixwell.io.files import quoted

ROLES = ("source", "target", "weight", "time", "id", "state", "-")


@attrs.frozen
class Hints:
    """The hints after a file's name.

    `index` picks one of several graphs, counting from 1. `header` says whether the first full row
    is a header, or is None. `columns` has the role of each column, or is empty. `words` holds the
    hints that have no value, so that `"bipartite" in hints` asks for one.
    """

    format: str | None = None
    index: int | None = None
    header: bool | None = None
    columns: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    def __contains__(self, word: str) -> bool:
        return word in self.words

    @property
    def exact_names(self) -> bool:
        """Whether names that look like slips, such as ann beside Ann, are meant."""
        return "exact-names" in self

    def column(self, role: str) -> int | None:
        """The position of the column that has this role."""
        return self.columns.index(role) if role in self.columns else None


NO_HINTS = Hints()


def parse_hints(given: Iterable[str], formats: Collection[str], words: Collection[str]) -> Hints:
    """`formats` and `words` are those that mean something for this kind of file."""
    hints = Hints()
    for hint in map(str.lower, given):
        if hint in words:
            hints = attrs.evolve(hints, words=(*hints.words, hint))
        elif hint in formats:
            hints = attrs.evolve(hints, format=hint)
        elif hint in ("header", "no-header"):
            hints = attrs.evolve(hints, header=hint == "header")
        elif hint.isascii() and hint.isdigit() and len(hint) < 19:
            hints = attrs.evolve(hints, index=int(hint))
        elif hint.replace(" ", "").startswith("columns="):
            hints = attrs.evolve(hints, columns=_roles(hint.partition("=")[2]))
        else:
            raise InputError(
                f"{quoted(hint)} is not a sheet, header, no-header, columns=A,B,C, "
                f"{', '.join(words)} or one of the formats {', '.join(formats)}"
            )
    return hints


def _roles(text: str) -> tuple[str, ...]:
    roles = tuple(role.strip() for role in text.split(","))
    for role in roles:
        if role not in ROLES:
            raise InputError(
                f"{quoted(role)} is not the role of a column; after :columns= give each column, in "
                f"order, one of {', '.join(ROLES[:-1])}, or - to set it aside"
            )
        if role != "-" and roles.count(role) > 1:
            raise InputError(f":columns= gives the role {role} twice; write - for one of them")
    ends = ("source" in roles) + ("target" in roles)
    if ends != (0 if "state" in roles else 2):
        raise InputError(":columns= needs a source and a target, or else a state")
    return roles
