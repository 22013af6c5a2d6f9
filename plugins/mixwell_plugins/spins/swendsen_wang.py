"""Three theorems on Swendsen–Wang dynamics. docs/background/clusters.md proves them."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

import mixwell
from mixwell import (
    Array,
    Ball,
    Declined,
    LocalChain,
    Model,
    NotApplicable,
    Problem,
    Result,
    exp,
    rates,
    show,
)
from mixwell.compose import Bonds
from mixwell.numbers import round_up, to_arb, upper
from mixwell_plugins.spins.factorization import factorization
from mixwell_plugins.spins.ising_form import ROOM

# A rate of e to minus this gives a bound too long to be of any use.
_HEAVIEST = 500


def _target_of(problem: Problem) -> mixwell.Target:
    seal = mixwell.seal_of(problem.base)
    if not (seal and seal.target and seal.rule == "swendsen-wang"):
        raise NotApplicable("it is for --rule swendsen-wang")
    return seal.target


def _ferromagnet_of(problem: Problem) -> Bonds:
    bonds = Bonds.of(_target_of(problem))
    if bonds.repels or bonds.has_fields:
        raise NotApplicable("it is for ferromagnets with no field")
    return bonds


def _bond_sizes(bonds: Bonds) -> tuple[Fraction, Array]:
    """A unit, and for each level a float that is at least its |B| in that unit, with room to add."""
    # The small term covers a coupling that is below the range of floats.
    sizes = abs(bonds.rough_couplings) * ROOM + 1e-300
    return upper(abs(Ball(to_arb(bonds.unit.number).log()))), sizes


@mixwell.component
class SwendsenWangEntropy:
    """For Swendsen–Wang on Ising models with any signs and fields, at any size.

    With the constant C of `entropy-factorization`, a step removes a share
    exp(−2 max_v Σ_u |J_uv|)/C of the relative entropy.

    >>> ring = mixwell.create("ising", graph="cycle:6", beta=0.1, rule="swendsen-wang")
    >>> mixwell.analyze(ring, bounds="swendsen-wang-entropy").mixing_time.upper
    7
    """

    order = 1
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        target = _target_of(problem)
        if len(target.values) != 2:
            raise NotApplicable("it is for models with two values")
        problem.skip_if_settled("name it with --bound swendsen-wang-entropy")
        found = factorization(target, problem.budget)
        if found.heaviest > _HEAVIEST:
            raise Declined("the couplings at one vertex add up to too much")
        alone = exp(-2 * found.heaviest)
        why = f"{found.why}, and a vertex is freed with probability at least {show(alone)}"
        return problem.from_entropy(alone / found.constant, found.log_rarity, why, found.details)


@mixwell.component
class SwendsenWangCoupling:
    """For Swendsen–Wang on ferromagnetic Ising and Potts models with no field, at any size.

    Let an edge open with probability at most p. If (Δ − 1)p < 1, Hamming distance contracts by
    r = (1 − 1/q) Δp/(1 − (Δ − 1)p) at each step, so d(t) ≤ n rᵗ.

    >>> ring = mixwell.create("ising", graph="cycle:6", beta=0.1, rule="swendsen-wang")
    >>> mixwell.analyze(ring, 0.01, bounds="swendsen-wang-coupling").mixing_time.upper
    5
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        bonds = _ferromagnet_of(problem)
        degree, colors = bonds.graph.max_degree, len(bonds.target.values)
        unit, sizes = _bond_sizes(bonds)
        opens = upper(1 - exp(-unit * Fraction(sizes.max())))
        if (onward := (degree - 1) * opens) >= 1:
            raise Declined(f"open paths may not die out: (Δ − 1)p = {show(onward)}, not below 1")
        rate = round_up((1 - Fraction(1, colors)) * degree * opens / (1 - onward))
        if rate >= 1:
            raise Declined(f"one disagreement may become {show(rate, up=True)}, not fewer than 1")
        why = "a disagreement spreads only along edges whose coins succeed"
        return problem.from_rate(rate, bonds.graph.n, why)


@mixwell.component
class SwendsenWangGap:
    """For Swendsen–Wang on ferromagnetic Ising and Potts models with no field, at any size.

    Let the bonds at a vertex add up to at most S, and g = (2e^(−S/2) + (q − 2)e^(−S))/q. If the
    influences of heat-bath have a spectral radius of at most 1 − k, and the graph splits into c
    independent sets, then the gap is at least gk/c.

    >>> ring = mixwell.create("potts", graph="cycle:6", colors=3, beta=0.3, rule="swendsen-wang")
    >>> mixwell.analyze(ring, bounds="swendsen-wang-gap").mixing_time.upper
    17
    """

    order = 2
    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        from mixwell.proofs import Patches, best_weights, influences_of

        bonds, budget = _ferromagnet_of(problem), problem.budget
        graph, colors = bonds.graph, len(bonds.target.values)
        if colors == 1:
            raise NotApplicable("it is for two colours or more")
        problem.skip_if_settled("name it with --bound swendsen-wang-gap")
        if not problem.asked and (problem.known.upper or math.inf) < graph.n / 2:
            raise NotApplicable("not needed, as it is no less than n/2, and a smaller one is known")
        heaviest, total = _bond_sums(bonds)
        if heaviest > _HEAVIEST:
            raise Declined("the couplings at one vertex add up to too much")
        heat_bath = mixwell.chain_from_target(bonds.target)
        load = best_weights(influences_of(Patches(heat_bath, budget)), problem.eps, budget).load
        if load >= 1:
            raise Declined(f"the influences of heat-bath add up to {show(load)}, not less than 1")
        budget.require(10 * rates.PYTHON * graph.m, "colouring the graph")
        classes = _independent_classes(heat_bath)
        share = (2 * exp(-heaviest / 2) + (colors - 2) * exp(-heaviest)) / colors
        return problem.from_spectrum(
            share * (1 - load) / classes,
            Ball(to_arb(colors).log()) * graph.n + total,
            f"a step does at least {show(share)} of the work of heat-bath on one of {classes} "
            f"classes, whose influences add up to {show(load, up=True)}",
            {"classes": classes, "influence": float(load)},
        )


def _bond_sums(bonds: Bonds) -> tuple[Fraction, Fraction]:
    """At least the largest sum of the bonds at a vertex, and the sum of them all."""
    graph, (unit, sizes) = bonds.graph, _bond_sizes(bonds)
    sums = np.bincount(graph.indices, sizes[bonds.arc_levels], graph.n)
    return unit * Fraction(float(sums.max())), unit * Fraction(sums.sum() * ROOM / 2)


def _independent_classes(chain: Model) -> int:
    """How many independent sets a checkerboard scan passes through."""
    swept = mixwell.seal_of(LocalChain(chain, scan="checkerboard"))
    assert swept is not None
    turns = np.argsort(np.asarray(swept.visits))
    ends = turns[chain.graph.edges()]
    earlier, later, classes = ends.min(axis=1), ends.max(axis=1), 1
    while len(later):
        # The next class starts at the first vertex that has a neighbour in this one.
        left = earlier >= later.min()
        earlier, later, classes = earlier[left], later[left], classes + 1
    return classes
