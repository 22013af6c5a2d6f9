"""Telling the rates of a continuous-time chain from probabilities and counts.

Rates divided by their row's sum give the chain of jumps, whose stationary law is another one.
Each function here gives the sign that numbers are rates, or "" if there is none.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.io.files import quoted
from mixwell.io.matrices.entries import Entries

_RATE = re.compile(
    r"(?:.*[\W_])?(?:(?:transition|jump)?rates?|intensity|intensities|hazard|lambda|λ)(?:[\W_].*)?"
    r"|q(?:_?ij)?"
)
IMBALANCE = 0.01
_HUGE = Fraction(10**200)


def rates_by_name(names: Iterable[object], otherwise: str) -> str:
    """From the name of a column or attribute. `otherwise` is how to say that they are no rates."""
    for name in names:
        if _RATE.fullmatch(str(name)[:80].casefold()):
            return (
                f"they are named {quoted(name)} (if they are probabilities or counts, {otherwise})"
            )
    return ""


def rates_by_kind(kind: str) -> str:
    """From the kind of model that a model checker's file states."""
    return "the file says CTMC" if kind.upper() == "CTMC" else ""


def rates_by_sums(entries: Entries) -> str:
    """For a .tra file that states no kind. PRISM writes both kinds alike, and never counts."""
    sums = np.bincount(entries.rows, floats_of(entries))[entries.rows]
    if (abs(sums - 1) <= IMBALANCE).all():
        return ""
    return (
        "the rows of this .tra file do not sum to 1 (if they are probabilities or counts, put the "
        "line `# Transitions (DTMC)` on top)"
    )


def sign_of_rates(entries: Entries) -> str:
    """What the source said, or else that the matrix is a generator, by rows or by columns."""
    if entries.rates or not any(value.numerator < 0 for value in entries.values.distinct):
        return entries.rates
    values, diagonal = floats_of(entries), entries.rows == entries.columns
    if (values[~diagonal] < 0).any():
        return ""
    for side, along in ("row", entries.rows), ("column", entries.columns):
        if (abs(np.bincount(along, values)) <= IMBALANCE * np.bincount(along, abs(values))).all():
            return f"the diagonal is negative and each {side} sums to 0, as in a rate matrix"
    return ""


def refuse_rates(entries: Entries) -> None:
    if sign := sign_of_rates(entries):
        raise InputError(
            f"these are the rates of a continuous-time chain, since {sign}; read them with "
            "the chain `rates`"
        )


def floats_of(entries: Entries) -> Array:
    floats = [float(max(-_HUGE, min(value, _HUGE))) for value in entries.values.distinct]
    return np.array(floats).take(entries.values.codes)
