"""The start that a user gives: a state or a law on states, as an object, as text or in a file."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell.capabilities import Listing, Wording
from mixwell.components import did_you_mean
from mixwell.compose.statistics import log_weights_of
from mixwell.distributions import as_law
from mixwell.errors import Declined, InputError, located
from mixwell.io.files import decode, extension, naming, quoted, read_bytes
from mixwell.io.text.cells import is_number, parse_numbers, tidy, whole_number
from mixwell.io.text.rows import Delimited, Row
from mixwell.io.writing import spreadsheet_text
from mixwell.numbers import log
from mixwell.protocols import State, StateSpace
from mixwell.sealed.pairwise import Pairwise
from mixwell.spaces import Assignments
from mixwell.spaces.listed import at_rest, brief_text, describe, each_state, name_of

if TYPE_CHECKING:
    from mixwell.finite import FiniteChain
    from mixwell.graph import Array
    from mixwell.sealed.targets import Target

_WHOLE = re.compile(r"[+-]?\d{1,18}")
_ALL = re.compile(r"all[ :=]([+-]?\d{1,18})")
_MOST_SEARCHED = 200_000


@attrs.frozen(eq=False)
class Start:
    """Where runs begin: the first state's `law`, on states as the step takes them, and a `text` for
    it."""

    law: Mapping[State, Fraction] = attrs.field(repr=False)
    text: str

    @classmethod
    def default(cls, space: StateSpace) -> Start:
        """The space's `member()`, from which runs begin unless they are given a start."""
        return cls({space.member(): Fraction(1)}, "the default start")

    def positions(self, finite: FiniteChain) -> dict[int, Fraction]:
        """The law, by position in a listed chain."""
        states, found = finite.states, None
        if states.array is not None:
            wanted = np.array(list(self.law))
            if wanted.dtype.kind == "i" and wanted.shape[1:] == states.array.shape[1:]:
                found = states.locate(wanted)
        positions: list[Any] = (
            [*map(states.positions.get, self.law)] if found is None else found.tolist()
        )
        if None in positions:
            state = brief_text(finite.chain.space, list(self.law)[positions.index(None)])
            raise InputError(f"the chain never reaches {state} from {finite.text(0)}")
        return dict(zip(positions, self.law.values(), strict=True))

    def rarity_in(self, finite: FiniteChain) -> float:
        """At least ln Σ ν²/π, which for one state x is ln(1/π(x))."""
        law = finite.stationary
        return self._rarity(law.log_error - law.logs[list(self.positions(finite))])

    def rarity_under(self, target: Target) -> float:
        """The same for a target, whose total is at most its greatest weight for each assignment."""
        logs = log_weights_of(target, with_constant=False)
        total = logs.most + target.graph.n * math.log(len(target.values))
        if isinstance(target, Pairwise):
            own = target.rough_vertex_logs[target.vertex_tables[1]]
            total = logs.most + float((np.logaddexp.reduce(own, axis=1) - own.max(axis=1)).sum())
        return self._rarity(
            total - logs(np.array(list(self.law))) + 4 * logs.error + 1e-9 * abs(total)
        )

    def _rarity(self, rarities: Array) -> float:
        terms = rarities + 2 * np.array([log(chance) for chance in self.law.values()])
        if not np.isfinite(terms).all():
            raise Declined("the start has no weight that floats can tell from 0")
        return float(np.logaddexp.reduce(terms) + 1e-7 * (1 + np.abs(terms).max()))


def as_start(space: StateSpace, given: Any) -> Start:
    """From a state, a mapping or Series from states to probabilities, or a file of either."""
    if isinstance(given, Start):
        return given
    names = StateNames(space)
    with located("--start"):
        if isinstance(given, os.PathLike) or names.is_file(given):
            with naming(path := Path(given).expanduser()):
                law = names.law(_pairs_in(path, names))
        elif hasattr(given, "items") and not names.is_assignment(given):
            law = names.law(list(given.items()))
        else:
            law = {names.state(given): Fraction(1)}
    if len(law) > 1:
        return Start(law, f"the given law on {len(law):,} states")
    text = brief_text(space, *law)
    return Start(law, text if text.startswith("a state") else f"the state {text}")


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;:()\[\]{}'\"]+", text))


class StateNames:
    """Finds states by what their user calls them."""

    def __init__(self, space: StateSpace) -> None:
        self.space, self.member, self.wording = space, space.member(), Wording.of(space)
        self.columns = [*map(str, self.wording.columns())] if self.wording.columns else []

    def is_file(self, given: object) -> bool:
        """A state's own name comes before a file of that name."""
        if not (isinstance(given, str) and os.path.isfile(os.path.expanduser(given))):
            return False
        return isinstance(self.member, tuple) or self._labelled(given) is None

    def is_assignment(self, given: Any) -> bool:
        """Whether it maps each vertex to its value, which is how such a state is shown."""
        if not isinstance(self.space, Assignments) or len(given) != len(self.columns):
            return False
        return {str(key) for key, _ in given.items()} == set(self.columns)

    def law(self, pairs: Sequence[tuple[Any, Any]]) -> dict[State, Fraction]:
        law: dict[State, Any] = {}
        for name, chance in pairs:
            if (state := self.state(name)) in law:
                raise InputError(f"{brief_text(self.space, state)} is given twice")
            law[state] = chance
        return as_law(law)

    def state(self, name: Any) -> State:
        if hasattr(name, "items"):
            name = self.under(*zip(*[(str(k), str(v)) for k, v in name.items()], strict=True))
        name = at_rest(name)
        state = self._labelled(name) if not isinstance(self.member, tuple) else None
        if state is None and isinstance(name, str):
            state = self._typed(name.strip())
        elif state is None and not self._has_labels:
            state = name
        if state is not None and self._is_like_a_member(state) and state in self.space:
            return state
        example = brief_text(self.space, self.member)
        looks_like_a_file = isinstance(name, str) and re.search(r"\.[a-z]{3,4}$", name)
        what = "neither a file nor" if looks_like_a_file else "not"
        raise InputError(f"{quoted(name)} is {what} a state of this chain; one is {example}")

    def _is_like_a_member(self, state: State) -> bool:
        """A space that cannot list itself may admit anything at all."""
        kinds = tuple, str, (int, float, Fraction)
        alike = all(isinstance(state, kind) == isinstance(self.member, kind) for kind in kinds)
        return isinstance(state, Hashable) and (alike or Listing.of(self.space).possible)

    @cached_property
    def _has_labels(self) -> bool:
        return type(self.member) is int and self.wording.describe is not None

    @cached_property
    def _labels(self) -> dict[Hashable, State]:
        return {name_of(self.space, x): x for x in each_state(Listing.of(self.space))}

    @cached_property
    def _label_texts(self) -> dict[str, State]:
        return {tidy(str(label)): state for label, state in self._labels.items()}

    def _labelled(self, name: Any) -> State:
        if not isinstance(name, Hashable):
            return None
        if type(name) is int and name in self.space and name_of(self.space, name) == name:
            return name
        if name in self._labels or not isinstance(name, str):
            return self._labels.get(name)
        return self._label_texts.get(tidy(name))

    def _typed(self, text: str) -> State:
        if text == "default":
            return self.member
        if not isinstance(self.member, tuple):
            if (number := whole_number(text)) is None:
                return None if self._has_labels else self._described(text) or text
            return self._labelled(number) if self._has_labels else number
        if every := _ALL.fullmatch(text):
            return (int(every[1]),) * len(self.member)
        words = _words(text)
        numbers = tuple(map(int, words)) if all(map(_WHOLE.fullmatch, words)) else None
        # Where a state is shown as a list of vertices or edges, its numbers are their names.
        shown = describe(self.space, self.member)
        if numbers and numbers in self.space and not isinstance(shown, list):
            return numbers
        return self._described(text) or numbers

    @cached_property
    def _descriptions(self) -> dict[tuple[str, ...], list[State]]:
        found: dict[tuple[str, ...], list[State]] = {}
        if Listing.of(self.space).least_log_size() < np.log(_MOST_SEARCHED):
            for state in islice(each_state(Listing.of(self.space)), _MOST_SEARCHED):
                found.setdefault(_words(str(describe(self.space, state))), []).append(state)
        return found

    def _described(self, text: str) -> State:
        first, *others = self._descriptions.get(_words(text), [None])
        if others:
            raise InputError(f"{quoted(text)} could mean several states")
        return first

    def under(self, header: Sequence[str], cells: Sequence[str]) -> State:
        """The state with a value for each vertex, under the vertices' names in any order."""
        spelt = {spreadsheet_text(name): name for name in self.columns}
        header = [spelt.get(name, name) for name in header]
        if others := set(header) - set(self.columns):
            raise InputError(f"it names {quoted(min(others))}, which is not one of the vertices")
        if sorted(header) != sorted(self.columns) or len(cells) != len(header):
            raise InputError("it must name each vertex once, and give each a value")
        values = list(map(dict(zip(header, cells, strict=True)).__getitem__, self.columns))
        if known := self.wording.value_names():
            return tuple(map(_numbered, values, known))
        if None in (numbers := tuple(map(whole_number, (v.removeprefix("+") for v in values)))):
            raise InputError(f"{quoted(values[numbers.index(None)])} is not a whole number")
        return numbers


def _numbered(value: str, names: Sequence[Hashable]) -> int:
    """`sample` may have put an apostrophe before the name, for a spreadsheet's sake."""
    for number, name in enumerate(names):
        if value in (str(name), spreadsheet_text(name)):
            return number
    raise InputError(f"it has the value {quoted(value)}; {did_you_mean(value, map(str, names))}")


def _pairs_in(path: Path, names: StateNames) -> list[tuple[Any, Any]]:
    """The names of states in a file, with their probabilities. One state alone has 1."""
    text = decode(read_bytes(path))
    if extension(path) == ".json":
        try:
            found = json.loads(text)
        except ValueError as error:
            raise InputError(f"it is not JSON ({error})") from None
        is_law = isinstance(found, dict) and not names.is_assignment(found)
        return list(found.items()) if is_law else [(found, 1)]
    table = Delimited.of(text)
    if not (rows := list(table.rows())):
        raise InputError("it is empty")
    sites = len(names.member) if isinstance(names.member, tuple) else 1
    titles, widths = rows[0].cells, {len(row.cells) for row in rows}
    by_vertex = isinstance(names.space, Assignments)
    whole = sites > 1 and sum(len(_words(cell)) for row in rows for cell in row.cells) == sites
    if whole or widths == {1} == {len(rows)}:
        return [(" ".join(cell for row in rows for cell in row.cells), 1)]
    headed = by_vertex and len(rows) == 2 and set(titles) & set(names.columns)
    if headed and (_WHOLE.fullmatch(titles[-1]) or titles[-1] in names.columns):
        return [(names.under(titles, rows[1].cells), 1)]
    named = [tidy(title).lower() for title in titles]
    if {"state", "probability"} <= set(named) and len(widths) == 1:
        picked = named.index("state"), named.index("probability")
        rows, widths = [Row(row.line, [row.cells[k] for k in picked], 2) for row in rows], {2}
    if widths not in ({2}, {sites + 1}):
        raise InputError("give one state, or on each line a state and then its probability")
    # pandas writes a Series without names under the header ",0".
    titled = not (titles[0] and is_number(titles[-1]))
    body: list[Row] = rows[titled:]
    chances = parse_numbers(
        np.arange(len(body)),
        [row.cells[-1] for row in body],
        lambda k: f"line {body[k].line}",
        table.separator,
    )
    if titled and by_vertex and widths == {sites + 1}:
        states = [names.under(titles[:-1], row.cells[:-1]) for row in body]
    else:
        states = [" ".join(row.cells[:-1]) for row in body]
    return list(zip(states, chances.sequence(), strict=True))
