"""Heat-bath dynamics of Ising models with any signs and fields."""

from __future__ import annotations

import math
from fractions import Fraction

import attrs
import numpy as np

import mixwell
from mixwell import Declined, NotApplicable, Problem, Result
from mixwell_plugins.spins.factorization import Factorization, factorization


@mixwell.component
class EntropyFactorization:
    """For heat-bath on any soft model of two values with pairwise couplings J, at any size.

    If J's spectrum has a width α < 1, let C = 1/(1 − α). Below the tree threshold, such as
    (Δ − 1) tanh|J| < 1, another C serves. A step that redraws each vertex with probability θ then
    removes a share θ/C of the relative entropy, and a side of a bipartite graph a share 1/C
    (after Chen and Eldan 2022).

    >>> magnet = mixwell.create("ising", graph="complete:4", beta=0.3)
    >>> mixwell.analyze(magnet, bounds="entropy-factorization").mixing_time.upper
    122
    """

    order = 1
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        seal = mixwell.seal_of(problem.base)
        if not (seal and seal.target and seal.rule == "heat-bath" and len(seal.values) == 2):
            raise NotApplicable("it is for the heat-bath rule of a model with two values")
        problem.skip_if_settled("name it with --bound entropy-factorization")
        if seal.visits is not None:
            _require_two_sides(seal, seal.visits)
            useful_below = _useful_below(problem, Fraction(2))
            return _by_sides(problem, factorization(seal.target, problem.budget, useful_below))
        cover = _least_cover(seal)
        found = factorization(seal.target, problem.budget, _useful_below(problem, cover))
        return problem.from_entropy(
            cover / found.constant, found.log_rarity, found.why, found.details
        )


def _useful_below(problem: Problem, cover: Fraction) -> float:
    """Roughly, the C at which this bound would only match the best so far."""
    if problem.asked or problem.timed or problem.known.upper is None:
        return math.inf
    size = len(problem.chain.space.member())
    return float(min(problem.known.upper, 10**300) * cover) / math.log(2 * size)


def _least_cover(seal: mixwell.Sealed) -> Fraction:
    """The least chance, over the vertices, of being in the region that is picked."""
    if seal.regions is None:
        return Fraction(1, seal.graph.n)
    count, size = len(seal.regions), seal.graph.n
    least = int(np.bincount(seal.regions.members, minlength=size).min())
    if not least:
        raise Declined("some vertex is in no region")
    return Fraction(least, count)


def _require_two_sides(seal: mixwell.Sealed, visits: mixwell.Array) -> None:
    """The sweep must visit one independent set and then another."""
    if seal.regions is not None:
        raise NotApplicable("it is for regions that are picked at random")
    turns = np.argsort(visits)[seal.graph.edges()]
    if len(turns) and turns.min(axis=1).max() >= turns.max(axis=1).min():
        raise NotApplicable("it is for sweeps of one side of a bipartite graph and then the other")


def _by_sides(problem: Problem, found: Factorization) -> Result:
    """Each half of a sweep but the very first keeps at most this share of the entropy."""
    kept, why = 1 - 1 / found.constant, f"{found.why}, and a sweep redraws two sides in turn"
    result = problem.from_entropy(1 - kept, found.log_rarity, why, found.details)
    if kept < 1e-100:
        return result
    twice = problem.from_entropy(1 - kept**2, found.log_rarity / kept, why, found.details)
    details = {**twice.details, "log_rarity": float(found.log_rarity)}
    # A start's own weight would lack the allowance for the first half sweep.
    twice = attrs.evolve(twice, details=details, also={})
    return min(twice, result, key=lambda one: one.upper or 0)
