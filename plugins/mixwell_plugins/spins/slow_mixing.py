"""Lower bounds for Ising ferromagnets without a field, which must cross between two phases."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

import mixwell
from mixwell import (
    Array,
    Ball,
    Declined,
    Evidence,
    NotApplicable,
    Problem,
    Result,
    rates,
    sampling,
    show,
)
from mixwell.numbers import ROUNDOFF, log, lower, to_arb, upper
from mixwell_plugins.bounds.simulation.shared import Confident

if TYPE_CHECKING:
    from mixwell.compose import Bonds
    from mixwell.sampling import Seed, Tick
    from mixwell_plugins.samplers.edge_envelope import EdgeEnvelope

_FOR = "it is for Ising ferromagnets without a field, with one picked spin updated at each step"
# A greater bound would say no more, and would not fit a float in those who read it.
_MOST_STEPS = 10**300
_MEANS = 1 - np.geomspace(1, 1e-12, 4_000)
_MOST_SWEEPS, _FEWEST_RUNS, _USUAL_RUNS = 16, 4, 32


def _bonds(problem: Problem) -> Bonds:
    """Couplings that are not frustrated will do, as turning some spins over makes them positive."""
    from mixwell.compose import Bonds
    from mixwell_plugins.samplers.ferromagnets import Ferromagnet

    seal = mixwell.seal_of(problem.base)
    if not (
        seal and seal.target and seal.is_glauber and len(seal.values) == 2 and seal.graph.n > 1
    ):
        raise NotApplicable(_FOR)
    if 2 * problem.eps >= 1:
        raise NotApplicable("it is for ε below 1/2")
    problem.skip_if_settled("name it with --bound")
    known = problem.known.upper
    if known is not None and known <= seal.graph.n**2 and not problem.asked:
        raise NotApplicable("not needed for a chain that mixes quickly; name it with --bound")
    problem.budget.require(2 * rates.SORT * seal.graph.m, "weighing the couplings")
    bonds = Bonds.of(seal.target)
    if bonds.has_fields:
        raise NotApplicable(_FOR)
    if bonds.repels:
        Ferromagnet.of(seal.target)
    return bonds


@mixwell.component
class BalancedBottleneck:
    """For Ising ferromagnets without a field on well-connected graphs, at any size.

    A chain that flips one spin at a time must pass through the states with ⌊n/2⌋ plus spins. The
    Laplacian's second eigenvalue bounds their mass by some B, and then τ ≥ (½ − ε)(1 − B)/(2B).

    >>> magnet = mixwell.create("ising", graph="complete:200", beta=0.01)
    >>> mixwell.analyze(magnet, bounds="balanced-bottleneck").mixing_time.lower > 10**20
    True
    """

    order = 1

    def evaluate(self, problem: Problem) -> Result:
        from scipy.sparse import csr_array, diags_array

        from mixwell.proofs import second_eigenvalue

        bonds = _bonds(problem)
        graph, n = bonds.graph, bonds.graph.n
        sizes = np.abs(np.array(bonds.couplings, float))[bonds.arc_levels]
        if not (graph.m and bonds.sign and 1e-100 < sizes.max() < 1e100):
            raise NotApplicable(_FOR)
        # Whole numbers add up exactly, so the Laplacian's diagonal is not rounded.
        scale = 2.0 ** (26 - math.frexp(sizes.max())[1])
        whole = csr_array((np.floor(sizes * scale), graph.indices, graph.indptr), (n, n))
        unit = Ball(abs(to_arb(bonds.unit.number).log()) / 2)
        total = unit * Fraction(float(sizes.sum()) * (1 + 2 * (len(sizes) + 2) * ROUNDOFF)) / 2
        unit = unit * (1 - Fraction(ROUNDOFF)) / Fraction(scale)
        # Any half of the vertices, and any one vertex, bound the eigenvalue from above.
        pairs, degrees = (n // 2) * (n - n // 2), whole.sum(axis=1)
        hoped = min(whole[: n // 2, n // 2 :].sum() * n / pairs, degrees.min() * n / (n - 1))
        _log_mass(n, total, unit * Fraction(float(hoped)))
        second = unit * second_eigenvalue((diags_array(degrees) - whole).tocsr(), problem.budget)
        log_mass = _log_mass(n, total, second)
        mass = upper(mixwell.exp(max(log_mass, Fraction(-2_000))))
        leaving = (1 - problem.slowed(Fraction(0))) * 2 * mass / (1 - mass)
        return Result(
            evidence=Evidence.PROVED,
            lower=min(_MOST_STEPS, math.ceil((Fraction(1, 2) - problem.eps) / leaving)),
            how=f"the chain must cross the balanced states, of mass e^({show(log_mass, up=True)})",
            details={"log_mass": float(log_mass), "second_eigenvalue": float(second)},
        )


def _log_mass(n: int, total: Ball, second: Ball) -> Fraction:
    """At least ln π(⌊n/2⌋ plus spins), for couplings of this `total` whose Laplacian has this `second`
    eigenvalue. Independent spins of any mean bound the partition function from below."""
    from scipy.special import entr

    gains = float(total) * _MEANS**2 + n * (entr((1 + _MEANS) / 2) + entr((1 - _MEANS) / 2))
    mean, half = Fraction(float(_MEANS[gains.argmax()])), n // 2
    entropy = -sum(to_arb(p) * to_arb(p).log() for p in ((1 + mean) / 2, (1 - mean) / 2))
    states = to_arb(n + 1).lgamma() - to_arb(half + 1).lgamma() - to_arb(n - half + 1).lgamma()
    cut = second * Fraction(half * (n - half), n)
    found = upper(Ball(states - n * entropy) + total * (1 - mean**2) - 2 * cut)
    if found > -1e-9:
        raise Declined("the graph is too poorly connected, or the couplings too weak")
    return found


@mixwell.component
class MagnetizationVariance(Confident):
    """For Ising ferromagnets without a field on any graph, at a confidence level.

    A step moves the magnetisation M by little, so τ ≥ (Var M − 1) ln(1/(2ε)) for heat-bath. Var M is
    the mean of Σ|cluster|² in the random-cluster model, and a run of that from the empty set of edges
    can only fall short of it, mixed or not.

    >>> magnet = mixwell.create("ising", graph="torus:4x4", beta=1)
    >>> bound = "magnetization-variance", {"runs": 30}
    >>> 100 < mixwell.analyze(magnet, bounds=[bound]).bounds[0].lower < 256
    True
    """

    def evaluate(self, problem: Problem) -> Result:
        from mixwell_plugins.samplers.edge_envelope import edge_envelope

        target, seal = _bonds(problem).target, mixwell.seal_of(problem.base)
        assert seal is not None
        # The Dirichlet form of M is twice the chance of a flip, which heat-bath keeps to a half.
        form = 2 if seal.rule == "metropolis" and seal.flips else 1
        form_held = form * (1 - problem.slowed(Fraction(0)))
        factor = lower(Ball(-to_arb(2 * problem.eps).log()))
        if (
            not problem.asked
            and (problem.known.lower or 0) > target.graph.n**2 / form_held * factor
        ):
            raise NotApplicable("not needed beside a greater lower bound; name it with --bound")
        most, seconds, seed, workers = self.means(problem)
        cells = target.graph.n + target.graph.m
        mixwell.Budget(seconds).require(
            _USUAL_RUNS * cells * 2 * rates.ARC, "runs of the random-cluster model"
        )
        envelope = edge_envelope(target)
        with workers.watching("a trial run", 0) as tick:
            sweeps, each = _pilot(envelope, seconds / _USUAL_RUNS, sampling.branch(seed, 0), tick)
        envelope.runner.effort *= each / sweeps / envelope.runner.seconds
        each += cells * 2 * rates.ARC
        runs = min(most, max(_FEWEST_RUNS, int(seconds / each)))
        job, label = partial(_squared_sizes, envelope, sweeps), "growing clusters"
        blocks = workers.replicate(job, sampling.branch(seed, 1), runs, (each, 8 * cells), label)
        # By Markov's inequality, the product of the runs is seldom far above (Var M)^runs.
        logs = np.log(np.concatenate(list(blocks)))
        variance = math.exp((logs.sum() + log(1 - self.confidence)) / runs) * (1 - 1e-9)
        return Result(
            evidence=Evidence.STATISTICAL,
            confidence=float(self.confidence),
            lower=math.ceil(max(Fraction(0), Fraction(variance) / form_held - 1) * factor),
            how=f"the magnetisation has a variance of at least {show(variance)}, and moves slowly",
            details={"runs": runs, "sweeps": sweeps, "least_variance": variance},
        )


def _pilot(envelope: EdgeEnvelope, allowed: float, seed: Seed, tick: Tick) -> tuple[int, float]:
    """The sweeps that a run can afford, and their seconds."""
    run, stream = np.zeros_like(envelope.opened(1)), sampling.streams_of(seed, 1)
    sweeps, seconds = 0, 0.0
    while sweeps < _MOST_SWEEPS and seconds < allowed:
        seconds += rates.GATHER * int(envelope.runner.advance(run, stream, 1, tick)[0])
        sweeps += 1
    return sweeps, seconds


def _squared_sizes(
    envelope: EdgeEnvelope, sweeps: int, seed: Seed, count: int, tick: Tick
) -> Array:
    """Σ|cluster|² at the end of each run from the empty set."""
    runs = np.zeros_like(envelope.opened(count))
    envelope.runner.advance(runs, sampling.streams_of(seed, count), sweeps, tick)
    labels = envelope.magnet.clusters(envelope.block(runs))[:, :-1]
    return np.asarray(np.bincount(labels.ravel())[labels].sum(axis=1), float)
