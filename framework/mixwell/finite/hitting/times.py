"""Hitting times, visits and where a chain ends."""

from __future__ import annotations

import math

import numpy as np

from mixwell import rates
from mixwell.errors import Declined
from mixwell.finite.chances import Chances
from mixwell.finite.hitting.first_passage import Passage
from mixwell.finite.mixing.exact_ties import exact_stationary_law
from mixwell.finite.stationary import advice_on_small_masses, stationary_law
from mixwell.graph import Array


class Approach:
    """The way to a set of targets. From the states in `sure`, the chain is certain to get there."""

    def __init__(self, chances: Chances, targets: Array) -> None:
        self.chances, self.targets, marked = chances, targets, chances.mask(targets)
        self.sure = np.ones(chances.size, bool)
        if not chances.finite.structure.irreducible:
            lost = np.flatnonzero(~chances.leading_to(targets, targets))
            self.sure = ~chances.leading_to(lost, targets)
        self.passage = Passage(chances, np.flatnonzero(self.sure & ~marked))

    def times(self) -> Array:
        """Infinite where the chain may never arrive."""
        times = self.chances.full(self.chances.size)
        times[~self.sure] = math.inf
        times[self.passage.inside] = self.passage.times
        return times

    def visits(self, start: Array) -> Array:
        """The mean visits to each state before arriving, with time 0 counted."""
        if start[~self.sure].any():
            raise Declined("from that start the chain may never get there")
        visits = self.chances.full(self.chances.size)
        visits[self.passage.inside] = self.passage.visits(start[self.passage.inside])
        return visits

    def arrivals(self, start: Array) -> Array:
        """The law of the first target reached."""
        ends = self.chances.push(self.visits(start)[None])[0] + start
        return np.asarray(ends * self.chances.mask(self.targets))


def class_law(chances: Chances, closed: Array) -> Array:
    """The stationary law on one closed class. Declines unless each mass has a small relative error."""
    finite = chances.finite
    if len(closed) == 1:
        return chances.full(1, 1)
    _ = chances.data  # Declines if this kind of number cannot hold them.
    single = len(finite.structure.closed) == 1
    if not chances.exact:
        if single:
            law = finite.stationary
        else:
            inner = finite.matrix[closed][:, closed]
            law = stationary_law(inner, np.arange(len(closed)), finite.error, finite.budget)
        if not law.has_small_masses:
            advice = advice_on_small_masses(len(closed), finite.budget)
            raise Declined(f"the smallest stationary masses cannot be found accurately{advice}")
        return law.probabilities[closed] if single else law.probabilities
    if single:
        return np.array(exact_stationary_law(finite), object)[closed]
    # π is proportional to the visits during one excursion.
    visits = np.r_[1, Passage(chances, closed[1:]).visits(chances.dense(closed)[0, 1:])]
    return np.asarray(visits / visits.sum())


def absorption(chances: Chances) -> Array:
    """For each closed class, a row with the chance of ending in it from each state."""
    closed, budget = chances.finite.structure.closed, chances.finite.budget
    if len(closed) == 1:
        return chances.full((1, chances.size), 1)
    each = 10 * rates.CELL * len(chances.heads) + rates.ARRAY_ROUND * min(chances.size, 400)
    seconds = len(closed) * each
    budget.require(seconds, "finding where each start ends", memory=8 * len(closed) * chances.size)
    passage = Passage(chances, np.flatnonzero(~chances.mask(np.concatenate(closed))))
    ends = chances.full((len(closed), chances.size))
    for row, members in zip(ends, closed, strict=True):
        row[members] += 1
        row[passage.inside] = passage.expected(chances.into(members)[passage.inside])
    return ends
