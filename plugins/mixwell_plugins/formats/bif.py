"""Bayesian networks in BIF: a block for each `variable`, and one for its `probability`."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from mixwell import InputError, exact
from mixwell.io import FactorModel, InputFile, Reader, at_line, quoted
from mixwell.limits import TABLE_CELLS
from mixwell_plugins.formats.shared.bayesian import ROW_ERROR, checked_network
from mixwell_plugins.formats.shared.sizes import check_size

# Commas and bars only separate, like spaces.
_TOKEN = re.compile(
    r'(\n|//[^\n]*|/\*.*?(?:\*/|\Z))|"([^"\n]*)"|([][{}();]|[^][{}();,|\s"]+)', re.DOTALL
)


class _Tokens:
    def __init__(self, text: str) -> None:
        self.line = 1
        self.rest = self._scan(text)
        self.observed = False

    def _scan(self, text: str) -> Iterator[str]:
        for found in _TOKEN.finditer(text):
            if found[1]:
                self.line += found[1].count("\n")
            else:
                yield found[3] or found[2]

    def until(self, *ends: str) -> tuple[list[str], str]:
        words: list[str] = []
        for word in self.rest:
            if word in ends:
                return words, word
            words.append(word)
        raise InputError(f"the file ends before a {ends[0]}; it may be cut short")

    def statements(self) -> Iterator[list[str]]:
        """Those of the block that was just opened, without its properties."""
        while True:
            words, end = self.until(";", "}", "{")
            if end == "{":
                words += [end, *self.until("}")[0]]
            if words[:1] == ["property"]:
                self.observed |= "observed" in " ".join(words[1:2])
            elif words:
                yield words
            if end == "}":
                return


def read_bif(file: InputFile) -> FactorModel:
    check_size(file)
    text = file.text
    if text.lstrip().startswith("<"):
        raise InputError("this is XMLBIF, which is not read; save the network as BIF or UAI")
    tokens = _Tokens(text)
    values: dict[str, list[str]] = {}
    parents: dict[str, list[str]] = {}
    tables: list[tuple[Fraction, ...]] = []
    cells = 0
    try:
        for keyword in tokens.rest:
            if keyword not in ("network", "variable", "probability"):
                raise InputError(
                    f"expected network, variable or probability, not {quoted(keyword)}"
                )
            names = [word for word in tokens.until("{")[0] if word not in ("(", ")")]
            if keyword == "network":
                list(tokens.statements())
            elif not names or names[0] in (values if keyword == "variable" else parents):
                raise InputError(f"each {keyword} block needs a variable of its own")
            elif keyword == "variable":
                values[" ".join(names)] = _values(list(tokens.statements()))
            elif unknown := [name for name in names if name not in values]:
                raise InputError(f"declare the variable {quoted(unknown[0])} above this block")
            else:
                cells += math.prod(len(values[name]) for name in names)
                if cells > TABLE_CELLS:
                    raise InputError(f"the tables pass the limit of {TABLE_CELLS:,} entries")
                parents[names[0]] = names[1:]
                tables.append(_table(tokens, *(values[name] for name in names)))
    except InputError as error:
        raise at_line(tokens.line, error) from None
    if missing := [name for name in values if name not in parents]:
        raise InputError(
            f"{quoted(missing[0])} has no probability block; the file may be cut short"
        )
    position = {name: v for v, name in enumerate(values)}
    model = FactorModel(
        tuple(map(len, values.values())),
        tuple(tuple(position[name] for name in (*parents[child], child)) for child in parents),
        tuple(tables),
        notes=("set aside the property `observed`",) if tokens.observed else (),
        variables=list(values),
        values=list(values.values()),
    )
    return checked_network(model)


def _values(statements: list[list[str]]) -> list[str]:
    match statements:
        case [["type", "discrete", "[", size, "]", "{", *names]] if names and size == str(
            len(names)
        ):
            return names
    raise InputError("expected `type discrete [ N ] { … };` with N values")


def _table(tokens: _Tokens, own: list[str], *given: list[str]) -> tuple[Fraction, ...]:
    """The entries with the child changing fastest. A `table` statement has it changing slowest."""
    rows: dict[tuple[str, ...], list[Fraction] | None] = dict.fromkeys(product(*given))
    default = None
    for first, *words in tokens.statements():
        if first == "default":
            default = _row(words, len(own))
        elif first == "table":
            rows = {case: _row(words[k :: len(rows)], len(own)) for k, case in enumerate(rows)}
        else:
            case, words = tuple(words[: len(given)]), words[len(given) :]
            if first != "(" or words[:1] != [")"] or rows.get(case, ()) is not None:
                raise InputError(
                    "expected `(` a value for each parent `)`, and each such case once"
                )
            rows[case] = _row(words[1:], len(own))
    entries = []
    for case, row in rows.items():
        if (row := row or default) is None:
            raise InputError(f"there are no probabilities for the case {quoted(', '.join(case))}")
        entries += row
    return tuple(entries)


def _row(words: list[str], size: int) -> list[Fraction]:
    row = [exact(word) for word in words]
    if (
        len(row) != size
        or any(p.numerator < 0 for p in row)
        or abs(sum(row, Fraction(-1))) > ROW_ERROR
    ):
        raise InputError(
            f"expected {size} probabilities that sum to 1, not {quoted(' '.join(words))}"
        )
    return row


READER = Reader(
    "A Bayesian network in BIF.",
    model=read_bif,
    extensions=(".bif",),
    signature=r"\btype\s+discrete\s*\[",
)
