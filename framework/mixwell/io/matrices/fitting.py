"""A transition matrix from observed runs."""

from __future__ import annotations

from collections.abc import Hashable
from fractions import Fraction
from functools import partial

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.graph import Array, counted
from mixwell.io.files import quoted
from mixwell.io.matrices.labels import some
from mixwell.io.matrices.runs import ObservedRuns
from mixwell.io.matrices.stochastic import TransitionMatrix
from mixwell.values import Converted

MARKS = ("-", "*", "?")


def fitted(runs: ObservedRuns, *, absorbing: bool) -> TransitionMatrix:
    """Each row of counts over its sum."""
    tails, heads, counts = runs.counts()
    size, total = len(runs.labels), int(counts.sum())
    gaps = int(np.count_nonzero(runs.states < 0))
    if runs.lag > 1 and not total:
        raise InputError(f"no two observations in a run are {runs.lag:,} apart; lower --lag")
    if not total or len(runs.states) - gaps == size:
        raise InputError(
            "no state is seen twice, so nothing can be fitted; separate the states of a run by "
            "commas, spaces or line ends"
        )
    notes = [f"the matrix is fitted to {counted(total, 'observed transition')}", runs.summary()]
    notes += runs.notes
    if runs.lag > 1:
        notes.append(f"one step of the matrix is {runs.lag:,} observations")
    if gaps:
        notes.append(f"counted no transition to or from {counted(gaps, 'missing observation')}")
    departures = np.bincount(tails, counts, size).astype(np.int64)
    if len(stuck := np.flatnonzero(departures == 0)):
        names = some([runs.labels[k] for k in stuck[:3]], len(stuck))
        if not absorbing:
            raise InputError(
                f"no run is seen to leave {names}; pass --absorbing to make it stay put in the fit"
            )
        notes.append(f"made {names} absorbing")
        at = np.searchsorted(tails, stuck)
        tails, heads = np.insert(tails, at, stuck), np.insert(heads, at, stuck)
        counts = np.insert(counts, at, 1)
    shares = partial(_share, counts, np.maximum(1, departures)[tails])
    return TransitionMatrix(
        runs.labels,
        np.searchsorted(tails, np.arange(size + 1)),
        heads.astype(np.int32),
        Converted(np.arange(len(heads)), shares),
        tuple(notes),
        departures=departures,
        runs=runs,
    )


def _share(counts: Array, totals: Array, move: int) -> Fraction:
    return Fraction(int(counts[move]), int(totals[move]))


def without_marks(runs: ObservedRuns, missing: str | None) -> ObservedRuns:
    """`missing` lists the marks for a missing observation. By default the usual ones are found."""
    notes = []
    if missing is None:
        marks = [label for label in _suspects(runs) if _is_mark(runs, label)]
        if marks:
            notes.append(f"took {some(marks)} for missing; if not, pass --missing none")
    else:
        listed = missing.split(",")
        marks = [label for label in runs.labels if str(label) in listed]
        if not marks and missing != "none":
            notes.append(f"no observation is {quoted(missing)}, which --missing names")
    runs = attrs.evolve(runs, notes=(*runs.notes, *notes))
    return runs.renamed([None if label in marks else label for label in runs.labels])


def _suspects(runs: ObservedRuns) -> list[Hashable]:
    negative = [x for x in runs.labels if x == "-1" or (isinstance(x, int) and x < 0)]
    return [x for x in runs.labels if x in MARKS or [x] == negative]


def _is_mark(runs: ObservedRuns, label: Hashable) -> bool:
    others = [x for x in runs.labels if x != label and x not in MARKS]
    if not isinstance(label, int):
        if label == "-" and "+" in others:
            return False
        plain = len(others) > 1 and all(any(map(str.isalnum, str(x))) for x in others)
    elif others == [-label] or not others:
        return False
    else:
        # The bottom of a scale is reached from the states just above it.
        here = runs.states == runs.labels.index(label)
        beside = np.unique(np.r_[runs.states[1:][here[:-1]], runs.states[:-1][here[1:]]])
        far = {runs.labels[k] for k in beside if k >= 0} - {label, 0, 1}
        plain = len(others) > 1 and (label != -1 or 0 not in others or bool(far))
    if not plain:
        raise InputError(
            f"{quoted(label)} may be a state or mark a missing observation; pass --missing none if "
            f"it is a state, and otherwise --missing='{label}'"
        )
    return True
