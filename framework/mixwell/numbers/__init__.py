"""Exact numbers: fractions where possible, and balls that enclose the irrational ones."""

from mixwell.numbers.balls import BALL_BITS as BALL_BITS
from mixwell.numbers.balls import NO_WEIGHT as NO_WEIGHT
from mixwell.numbers.balls import (
    ROUNDOFF,
    Logarithm,
    factorial,
    flint,
    log,
    lower,
    number,
    surely_positive,
    to_arb,
    to_ball,
    upper,
)
from mixwell.numbers.balls import Ball as Ball
from mixwell.numbers.balls import Number as Number
from mixwell.numbers.balls import between as between
from mixwell.numbers.balls import exp as exp
from mixwell.numbers.balls import identity_of as identity_of
from mixwell.numbers.balls import is_possible as is_possible
from mixwell.numbers.balls import ratio as ratio
from mixwell.numbers.balls import smaller as smaller
from mixwell.numbers.decay import round_up, steps_still_above, steps_to_shrink
from mixwell.numbers.reading import Numeral as Numeral
from mixwell.numbers.reading import exact as exact
from mixwell.numbers.text import show as show
from mixwell.numbers.text import show_apart as show_apart

__all__ = [
    "ROUNDOFF",
    "Logarithm",
    "factorial",
    "flint",
    "log",
    "lower",
    "number",
    "round_up",
    "steps_still_above",
    "steps_to_shrink",
    "surely_positive",
    "to_arb",
    "to_ball",
    "upper",
]
