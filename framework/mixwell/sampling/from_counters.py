"""A uniform sampler from any approximate counter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from mixwell.engine.draws.sampler import sampler
from mixwell.engine.draws.seeds import seed_or_fresh
from mixwell.errors import Declined, InputError
from mixwell.numbers import Numeral, exact
from mixwell.protocols import Draw, State

Choices = tuple[State, ...]
_MOST_TRIES = 10_000


def attempt(
    count: Callable[[Choices], Fraction],
    values: Sequence[State],
    length: int,
    error: Fraction,
    draw: Draw,
) -> Choices | None:
    """One try. Every solution comes out with the same probability, and otherwise this is None."""
    chosen: Choices = ()
    path = Fraction(1)
    for _ in range(length):
        if not any(counts := [count((*chosen, value)) for value in values]):
            raise Declined(f"the counter finds solutions that start {chosen}, but none that go on")
        k = draw.weighted(counts)
        chosen, path = (*chosen, values[k]), path * counts[k] / sum(counts)
    floor = ((1 - error) / (1 + error)) ** length * (1 - error) / count(())
    if floor > path:
        raise Declined(f"the counter is off by more than the stated error on the way to {chosen}")
    return chosen if draw.coin(floor / path) else None


def sample_by_counting(
    counter: Callable[[Choices], Numeral],
    values: Sequence[State],
    length: int,
    *,
    error: Numeral = 0,
    samples: int = 1,
    seed: int | None = None,
) -> list[Choices]:
    """Exactly uniform solutions, each a tuple of `length` values (Jerrum, Valiant and Vazirani 1986).

    `counter(first_values)` gives the number of solutions that start so, within a relative `error`.
    With an error of 1/(4 × length), over a third of tries succeed. If the counts may be wrong, with
    total probability δ, the output is within δ of uniform.

    >>> from math import comb
    >>> two_ones = lambda bits: comb(5 - len(bits), 2 - sum(bits)) if sum(bits) <= 2 else 0
    >>> {sum(bits) for bits in sample_by_counting(two_ones, (0, 1), 5, samples=9)}
    {2}
    """
    if not 0 <= (error := exact(error)) < 1:
        raise InputError("the counter's relative error must be at least 0 and less than 1")
    count, draw = (
        lru_cache(2**16)(lambda chosen: exact(counter(chosen))),
        sampler(seed_or_fresh(seed)),
    )
    if count(()) <= 0:
        raise InputError("the counter finds no solution")

    def found() -> Iterator[Choices]:
        while True:
            tries = (attempt(count, values, length, error, draw) for _ in range(_MOST_TRIES))
            if (solution := next((one for one in tries if one is not None), None)) is None:
                raise Declined(f"{_MOST_TRIES:,} tries in a row failed; use a smaller error")
            yield solution

    return list(islice(found(), samples))
