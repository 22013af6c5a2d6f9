"""UAI files, MARKOV or BAYES."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from mixwell import InputError, exact
from mixwell.io import FactorModel, InputFile, Reader, at_line, is_count, quoted
from mixwell.limits import EDGES, TABLE_CELLS, VALUES, VERTICES
from mixwell_plugins.formats.shared.bayesian import checked_network

_MOST_VARIABLES = 64


class _Words:
    """The file's words in turn. Nothing is allocated for a count until its words have been read."""

    def __init__(self, file: InputFile) -> None:
        self.line = 1
        self.rest = self._scan(file)
        self.exact = cache(exact)

    def _scan(self, file: InputFile) -> Iterator[str]:
        for number, line in file.lines():
            self.line = number
            yield from line.partition("#")[0].split()

    def take(self, what: str) -> str:
        if (word := next(self.rest, None)) is None:
            raise InputError(f"the file ends before {what}; it may be cut short")
        return word

    def integer(self, what: str, least: int, most: int) -> int:
        word = self.take(what)
        if not is_count(word) or not least <= int(word) <= most:
            span = f"{least:,}" if least == most else f"from {least:,} to {most:,}"
            raise InputError(f"{what} must be {span}, not {quoted(word)}")
        return int(word)


def read_uai(file: InputFile) -> FactorModel:
    words = _Words(file)
    try:
        model, bayesian = _model(words)
    except InputError as error:
        raise at_line(words.line, error) from None
    return (
        checked_network(model, ", or write MARKOV for BAYES if these are weights")
        if bayesian
        else model
    )


def _model(words: _Words) -> tuple[FactorModel, bool]:
    if (kind := words.take("the word MARKOV")).upper() not in ("MARKOV", "BAYES"):
        raise InputError(f"a UAI file starts with MARKOV or BAYES, not {quoted(kind)}")
    n = words.integer("the number of variables", 1, VERTICES)
    cardinalities = tuple(
        words.integer(f"the number of values of variable {v}", 1, VALUES) for v in range(n)
    )
    count = words.integer("the number of factors", 0, EDGES)
    scopes = tuple(_scope(words, factor, n) for factor in range(count))
    tables = tuple(
        _table(words, factor, [cardinalities[v] for v in scope])
        for factor, scope in enumerate(scopes)
    )
    if (extra := next(words.rest, None)) is not None:
        raise InputError(f"{quoted(extra)} follows the last table; check the number of factors")
    model = FactorModel(cardinalities, scopes, tables)
    return model, kind.upper() == "BAYES"


def _scope(words: _Words, factor: int, n: int) -> tuple[int, ...]:
    size = words.integer(f"the number of variables in factor {factor}", 0, min(n, _MOST_VARIABLES))
    scope = tuple(words.integer(f"a variable of factor {factor}", 0, n - 1) for _ in range(size))
    if len(set(scope)) < size:
        raise InputError(f"factor {factor} names a variable twice; list each once")
    return scope


def _table(words: _Words, factor: int, shape: list[int]) -> tuple[Fraction, ...]:
    size = math.prod(shape)
    if size > TABLE_CELLS:
        raise InputError(f"table {factor} is past the limit of {TABLE_CELLS:,} entries")
    words.integer(f"the number of entries in table {factor}", size, size)
    entries, what = [], f"the end of table {factor}"
    for _ in range(size):
        entries.append(words.exact(words.take(what)))
        if entries[-1].numerator < 0:
            raise InputError(f"table {factor} has a negative entry; give weights, not logarithms")
    if not any(entries):
        raise InputError(f"table {factor} is all 0, so no configuration has any weight")
    return tuple(entries)


READER = Reader(
    "A Markov or Bayesian network in UAI's format.",
    model=read_uai,
    extensions=(".uai",),
    fallback=True,
)
