"""Signs that a list of links could mean something else. Each leads to a question, never a guess."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.graph.arcs import Arcs
from mixwell.io.files import quoted
from mixwell.io.text.cells import is_number
from mixwell.io.text.link_layout import named_ends, names_weight
from mixwell.io.text.links import Links

# Years, dates such as 20240131, and Unix time in seconds down to nanoseconds.
_TIMES = [(1900, 2100), (19000101, 21001231)]
_TIMES += [(10**8 * unit, 5 * 10**9 * unit) for unit in (1, 10**3, 10**6, 10**9)]
_TIME_UNIT = re.compile(
    r"(?:milli)?sec(?:ond)?s?|(?:minute|hour|day|week|month|step|frame|round)s?"
)
# With fewer distinct numbers than this, a pattern among them may be chance.
_MANY = 8
_TWO_SIDES = ("add :bipartite to the file's name", "pass bipartite=True to as_graph")
_WHICH_END = re.compile(
    r"(?:^|\b)(?:[abijuvxy]|from|to|source|target|src|dst|first|second|left|right|other|id|name"
    r"|node|vertex|neighbou?r)\b|[\d\W]"
)


def with_doubts(
    links: Links,
    header: Sequence[str],
    roles: list[str],
    *,
    ends_known: bool = False,
    one_set: bool = False,
    frame: bool = False,
) -> Links:
    """Asks which columns are the ends, and marks the doubts that only some uses need settled.

    `roles` has the role that each column was given, and `header` its name or "". The source may
    have shown the ends (`ends_known`), or that they name `one_set` of vertices.
    The advice for a `frame` is that for a DataFrame.
    """
    if not names_weight(links.weight_name) and (numbers := _as_floats(links)) is not None:
        links = attrs.evolve(links, maybe_times=_may_be_times(links, numbers))
        if not ends_known and not named_ends(header):
            _check_ends(links, numbers, roles, frame)
    if one_set or named_ends(header):
        return links
    ends = [header[roles.index(role)] for role in ("source", "target")]
    if not (sign := _sign_of_sides(links, *ends)):
        return links
    one = _advice(roles, frame, links.maybe_times)
    question = f"{sign}; {_TWO_SIDES[frame]} if they are two sides, or {one} if they name one set"
    if "-" in roles:
        question += ", with source and target moved if other columns are the ends"
    if links.weights and len(links.tails) == len(np.unique(links.tails)):
        table = "pass biadjacency=True" if frame else "add :biadjacency"
        question += f", or {table} if this is a table with a row for each name"
    return attrs.evolve(links, maybe_sides=question)


def _as_floats(links: Links) -> Array | None:
    with suppress(OverflowError):
        return np.asarray(links.weights.distinct, float) if links.weights else None
    return None


def _advice(roles: list[str], frame: bool, maybe_times: bool = False) -> str:
    named = f"name the columns {', '.join(roles)}" if frame else f"add :columns={','.join(roles)}"
    return named + (" (with time in place of weight, for times)" if maybe_times else "")


def _may_be_times(links: Links, numbers: Array) -> bool:
    """Times that count from 0 show in that a log is in order, or meets the same pairs again."""
    if any(first <= numbers.min() and numbers.max() <= last for first, last in _TIMES):
        return True
    if _TIME_UNIT.fullmatch(links.weight_name.casefold()):
        return True
    if len(numbers) < 3 or numbers.min() < 0:
        return False
    assert links.weights
    arcs = Arcs(links.tails, links.heads)
    in_order = bool((np.diff(numbers[links.weights.codes]) >= 0).all())
    if len(numbers) < _MANY and not in_order:
        return False
    return (in_order and len(numbers) >= _MANY) or arcs.distinct + arcs.loops < len(links.tails)


def _check_ends(links: Links, numbers: Array, roles: list[str], frame: bool) -> None:
    """The ends of a graph's links take the same values, and are seldom equal."""
    assert links.weights
    if not links.numbered or (numbers % 1).any() or abs(numbers).max() > 2**53:
        return
    used = [np.bincount(end, minlength=len(links.names)) > 0 for end in (links.tails, links.heads)]
    if 2 * len(numbers) < (shared := np.count_nonzero(used[0] & used[1])):
        return
    names, third = np.asarray(links.names, float), numbers[links.weights.codes]
    among = np.isin(names, numbers)
    loops = np.count_nonzero(links.tails == links.heads)
    for kept, (end, dropped) in enumerate([(links.tails, "target"), (links.heads, "source")]):
        other = np.count_nonzero(used[kept] & among)
        if 2 * other < shared or not other:
            continue
        apart = not (names[end] == third).any()
        # Ratings from 1 to 5 are all among the items' numbers, and are no ends.
        alike = other >= min(_MANY, np.count_nonzero(used[kept]) / 4)
        if (other > 2 * shared and alike and (apart or other >= _MANY)) or (
            apart and loops > 1 and other >= _MANY
        ):
            left = roles.index(dropped)
            ends = iter(("source", "target"))
            second = [
                "time" if k == left else role if role == "-" else next(ends)
                for k, role in enumerate(roles)
            ]
            first, last = (second.index(role) + 1 for role in ("source", "target"))
            raise InputError(
                f"columns {first} and {last} may be the ends of the links, as they share "
                f"{other:,} of their values; if so, {_advice(second, frame, False)} (with weight "
                f"in place of time, for weights); if not, {_advice(roles, frame, links.maybe_times)}"
                f"; {_TWO_SIDES[frame]} as well if the ends are two sides"
            )


def _sign_of_sides(links: Links, tail_name: str, head_name: str) -> str:
    if _thing(tail_name) != _thing(head_name):
        return f"the columns {quoted(tail_name)} and {quoted(head_name)} may name different things"
    tails, heads = links.tails, links.heads
    if not links.numbered:
        # Each name once, and then two numbers, is also how a table of counts looks.
        rows = len(tails)
        if not links.weights or not 1 < rows == len(np.unique(tails)):
            return ""
        words = not any(is_number(str(links.names[k])) for k in tails.tolist())
        numbers = words and all(is_number(str(links.names[k])) for k in heads.tolist())
        return "one end is always a name, and the other a number" if numbers else ""
    # Two sides that each count their own members span different ranges, in no fixed order.
    low, high = max(tails.min(), heads.min()), min(tails.max(), heads.max())
    if len(links.names) - (high - low + 1) < max(_MANY, len(links.names) / 10):
        return ""
    inside = (np.minimum(tails, heads) >= low) & (np.maximum(tails, heads) <= high)
    rising = np.count_nonzero(inside & (tails < heads))
    falling = np.count_nonzero(inside & (tails > heads))
    if min(rising, falling) <= (rising + falling) / 10:
        return ""
    spans = (f"{links.names[end.min()]} to {links.names[end.max()]}" for end in (tails, heads))
    return "one end runs from {} and the other from {}, as if each were numbered by itself".format(
        *spans
    )


def _thing(heading: str) -> str:
    """What a column holds, without the words that tell the two ends apart: gene, for GeneA_id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]", " ", heading[:80])
    return _WHICH_END.sub("", spaced.casefold())
