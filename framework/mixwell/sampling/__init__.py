"""Replicates, and random maps that follow every start at once."""

from mixwell.engine.shared import random_map
from mixwell.sampling.capabilities import (
    Attracting,
    Cooling,
    Countable,
    Distinguishing,
    Factored,
    Monotone,
    Replaceable,
)
from mixwell.sampling.checks import Checked, check_declarations

__all__ = [
    "Attracting",
    "Checked",
    "Cooling",
    "Countable",
    "Distinguishing",
    "Factored",
    "Monotone",
    "Replaceable",
    "check_declarations",
    "random_map",
]
