"""The numbers and names that cells spell."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import takewhile

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.io.files import quoted
from mixwell.io.text.rows import SHEET_ERRORS
from mixwell.numbers import exact
from mixwell.values import MANY, picked, reals

MISSING = frozenset({"nan", "na", "n/a", "<na>", *map(str.lower, SHEET_ERRORS)})

_NUMBER = re.compile(r"[-+−]?(?:\d|[.,]\d)[\d.,\s]*+(?:[eE][-+−]?\d+|/\s*\d+)?\s*%?")
_DECIMAL = re.compile(r"[-+]?\d*+\.?(\d*+)(?:[eE]([-+]?\d+))?")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^{mark}\d]\d*)?%?")
    for mark in ",. "
}
_PLAIN = re.compile(r"[-+]?(?:[0-9]{1,30}+\.?+[0-9]{0,99}+|\.[0-9]{1,99}+)(?:[eE][-+]?[0-9]{1,2})?")
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,39})(?:\.0+|(?:\.[0-9]{1,30})?[eE]\+[0-9]{2})?")


@attrs.frozen(eq=False)
class Numbers:
    """Exact numbers, the k-th being `distinct[codes[k]]`.

    `unit` is the finest decimal place in which any was written, or 0 if none is a decimal.
    `digits` is the most significant digits that any of those decimals has.
    """

    codes: Array
    distinct: Sequence[Fraction]
    unit: Fraction
    digits: int = 0

    def sequence(self) -> Sequence[Fraction]:
        return picked(self.distinct, self.codes)

    def take(self, which: Array | slice) -> Numbers:
        return attrs.evolve(self, codes=self.codes[which])


def is_number(text: str) -> bool:
    """Whether a cell looks like 0.25, 0,25, 1/4 or 25%."""
    return bool(_NUMBER.fullmatch(text))


def is_count(text: str) -> bool:
    """Whether a word is plain digits, which `int` will take."""
    return text.isascii() and text.isdigit() and len(text) <= 40


def parse_numbers(
    codes: Array, cells: Sequence[object], place: Callable[[int], str], separator: str | None = None
) -> Numbers:
    """Read each distinct cell, text or Python number, once. `place(k)` locates `cells[k]`."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    decimal_mark = _decimal_mark(texts, separator)
    values, finest, digits = [], 0, 0
    for index, cell in enumerate(cells):
        try:
            if isinstance(cell, str):
                value, places = _from_text(cell, decimal_mark)
            elif isinstance(cell, float | np.floating | Decimal):
                value, places = exact(cell), _places(str(cell).removesuffix(".0"))
            else:
                value, places = exact(cell), 0
        except InputError as error:
            raise InputError(f"{place(index)}: {error}") from None
        values.append(value)
        finest = max(finest, places)
        if places > 0:
            digits = max(digits, len(str(abs(value.numerator) * 10**places // value.denominator)))
    return Numbers(codes, values, Fraction(1, 10**finest) if finest else Fraction(0), digits)


def parse_weights(
    codes: Array, cells: Sequence[str], place: Callable[[int], str], separator: str | None = None
) -> Numbers:
    """As `parse_numbers`, but many plain decimals are read as floats, and exactly only on demand.

    They are given no `unit`.
    """
    plain = len(cells) > MANY and all(map(_PLAIN.fullmatch, cells))
    if not plain or _decimal_mark(list(cells), separator) != ".":
        return parse_numbers(codes, cells, place, separator)
    floats = np.fromiter(map(float, cells), float, len(cells))
    return Numbers(codes, reals(floats, partial(_plain_at, cells)), Fraction(0))


def _plain_at(cells: Sequence[str], position: int) -> Fraction:
    return _from_text(cells[position], ".")[0]


def _decimal_mark(texts: list[str], separator: str | None) -> str | None:
    """The mark that some cell can only be using for decimals, or None if no cell tells."""
    for mark in ",.":
        if any(mark in x and is_number(x) and not _GROUPED[mark].fullmatch(x) for x in texts):
            return mark
    # Semicolons come from the countries where 1.234 is over a thousand.
    return None if separator == ";" or any("," in text for text in texts) else "."


def _from_text(cell: str, decimal_mark: str | None) -> tuple[Fraction, int]:
    text = " ".join(cell.replace("−", "-").split())
    if not is_number(text):
        raise InputError(f"{quoted(cell)} is not a number; write it like 0.25, 1/4 or 25%")
    for mark, grouped in _GROUPED.items():
        if mark != decimal_mark and mark in text and grouped.fullmatch(text):
            if mark != " " and decimal_mark is None:
                raise InputError(
                    f"{quoted(cell)} may be a decimal or in thousands; "
                    f"add a 0 at its end, or take out the {mark!r}"
                )
            text = text.replace(mark, "")
    if text.endswith("%"):
        text = text[:-1].rstrip().replace(",", ".")
        return exact(text) / 100, 0 if "/" in text else _places(text) + 2
    text = text.replace(",", ".")
    value = exact(text)
    if len(text) > 16 and _is_printed_float(text):
        return exact(float(text)), _places(repr(float(text)).removesuffix(".0"))
    return value, _places(text)


def _is_printed_float(text: str) -> bool:
    """Whether a program wrote a float in full, so that the file should equal the array."""
    if "/" in text or not math.isfinite(value := float(text)):
        return False
    return Decimal(text) in map(Decimal, (repr(value), f"{value:.17g}", f"{value:.18e}"))


def _places(text: str) -> int:
    decimal = _DECIMAL.fullmatch(text)
    return len(decimal[1]) - int(decimal[2] or 0) if decimal else 0


def tidy(name: str) -> str:
    """One spelling for names that look the same."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def whole_number(text: str) -> int | None:
    """The integer that 7, 7.0 or 7e+00 spells. Padded digits such as 007 are a name."""
    if not _WHOLE.fullmatch(text):
        return None
    if text.isdigit():
        return int(text)
    value = Fraction(text)
    return int(value) if value.denominator == 1 else None


def as_names(texts: Sequence[str], *, numbers: bool = True) -> list[Hashable]:
    """The `texts` as names, with regular spacing and accents; as integers if all are, and `numbers`."""
    wholes = list(takewhile(lambda x: x is not None, map(whole_number, texts))) if numbers else []
    if len(wholes) == len(texts):
        return [*wholes]
    if errors := set(SHEET_ERRORS).intersection(texts):
        raise InputError(f"the name {min(errors)} is a spreadsheet's error; correct it")
    return list(map(tidy, texts))
