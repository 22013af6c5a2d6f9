"""Two closed forms that optional stopping gives."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from mixwell.distributions import as_law
from mixwell.errors import InputError
from mixwell.numbers import exact


class Ruin(NamedTuple):
    """What `gamblers_ruin` returns: the `probability` of the lower end, and the `mean_time` to stop."""

    probability: Fraction
    """Of stopping at the lower end."""
    mean_time: Fraction


def gamblers_ruin(down: int, up: int, win: Fraction | float | str = 0.5) -> Ruin:
    """The `Ruin` of a walk from 0 that gains 1 with probability `win`, and else loses 1, until it is
    at −`down` or `up`.

    >>> gamblers_ruin(2, 3)
    Ruin(probability=Fraction(3, 5), mean_time=Fraction(6, 1))
    """
    if min(down, up) < 1 or not 0 <= (p := exact(win)) <= 1:
        raise InputError("both ends must be at least 1 away, and win must be a probability")
    if 2 * p == 1:
        return Ruin(Fraction(up, down + up), Fraction(down * up))
    q = 1 - p
    ruin = q**down * (p**up - q**up) / (p ** (down + up) - q ** (down + up))
    return Ruin(ruin, (up - (down + up) * ruin) / (p - q))


def pattern_wait(pattern: Sequence[Hashable], letters: Collection[Hashable] = "HT") -> Fraction:
    """The mean number of independent letters until the pattern has appeared.

    `letters` is an alphabet of equally likely ones, or a mapping to their probabilities. The wait is
    the sum of 1/P(prefix) over the prefixes that are also suffixes (Li 1980).

    >>> int(pattern_wait("HTH")), int(pattern_wait("aa", {"a": 0.1, "b": 0.9}))
    (10, 110)
    """
    if not isinstance(letters, Mapping):
        letters = dict.fromkeys(letters, Fraction(1, len(set(letters)) or 1))
    law = as_law(letters)
    for letter in pattern:
        if letter not in law:
            raise InputError(f"the letter {letter!r} never comes up")
    borders = _borders(pattern)

    def stretch(first: int, end: int) -> tuple[Fraction, Fraction]:
        """1/P of these letters, and their part of the sum. By halves, few numbers are long."""
        if end - first == 1:
            return (odds := 1 / law[pattern[first]]), odds if end in borders else Fraction(0)
        middle = (first + end) // 2
        (early, early_sum), (late, late_sum) = stretch(first, middle), stretch(middle, end)
        return early * late, early_sum + early * late_sum

    return stretch(0, len(pattern))[1] if len(pattern) else Fraction(0)


def _borders(pattern: Sequence[Hashable]) -> set[int]:
    """The lengths of the prefixes that are also suffixes, as Knuth, Morris and Pratt find them."""
    # For each length of prefix, that of its longest shorter border.
    shorter, length = [-1], -1
    for letter in pattern:
        while length >= 0 and pattern[length] != letter:
            length = shorter[length]
        shorter.append(length := length + 1)
    borders, length = set(), len(pattern)
    while length > 0:
        borders.add(length)
        length = shorter[length]
    return borders
