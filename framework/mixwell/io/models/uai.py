"""UAI files, MARKOV or BAYES."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from mixwell import limits
from mixwell.errors import InputError
from mixwell.io.files import at_line, quoted
from mixwell.io.models.bayesian import checked_network
from mixwell.io.models.factors import FactorModel
from mixwell.io.text.cells import is_count
from mixwell.io.text.rows import content_lines
from mixwell.numbers import exact


class _Words:
    """The file's words in turn. Nothing is allocated for a count until its words have been read."""

    def __init__(self, text: str) -> None:
        self.line = 1
        self.rest = self._scan(text)
        self.exact = cache(exact)

    def _scan(self, text: str) -> Iterator[str]:
        for number, line in content_lines(text):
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


def read_uai(text: str) -> FactorModel:
    words = _Words(text)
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
    n = words.integer("the number of variables", 1, limits.VERTICES)
    cardinalities = tuple(
        words.integer(f"the number of values of variable {v}", 1, limits.BRANCHES_PER_STEP)
        for v in range(n)
    )
    count = words.integer("the number of factors", 0, limits.EDGES)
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
    size = words.integer(
        f"the number of variables in factor {factor}", 0, min(n, limits.FACTOR_VARIABLES)
    )
    scope = tuple(words.integer(f"a variable of factor {factor}", 0, n - 1) for _ in range(size))
    if len(set(scope)) < size:
        raise InputError(f"factor {factor} names a variable twice; list each once")
    return scope


def _table(words: _Words, factor: int, shape: list[int]) -> tuple[Fraction, ...]:
    size = math.prod(shape)
    if size > limits.TABLE_CELLS:
        raise InputError(f"table {factor} is past the limit of {limits.TABLE_CELLS:,} entries")
    words.integer(f"the number of entries in table {factor}", size, size)
    entries, what = [], f"the end of table {factor}"
    for _ in range(size):
        entries.append(words.exact(words.take(what)))
        if entries[-1].numerator < 0:
            raise InputError(f"table {factor} has a negative entry; give weights, not logarithms")
    if not any(entries):
        raise InputError(f"table {factor} is all 0, so no configuration has any weight")
    return tuple(entries)
