"""Quicker compiled loops for models whose update is derived. Each takes the step's own path."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from typing_extensions import override

from mixwell.engine.local.steppers import (
    SiteStepper,
    Stepper,
    SweepStepper,
)
from mixwell.engine.local.tabulated import BySum
from mixwell.engine.running.batches import Program, Runner, drive_each
from mixwell.engine.running.cases import RandomScan, Sweeping, cases_of
from mixwell.engine.running.lanes import LANES, BitUpdate, Sweeps, drive_sweeps
from mixwell.engine.running.log_odds import log_odds_of
from mixwell.engine.running.thresholds import thresholds_of
from mixwell.sealed.pairwise import Pairwise

INDEXES_SAFELY = True

_MOST_VERTICES, _MOST_UNREQUESTED = 2**22, 2**17
_TABLE_FROM_SECONDS = 0.1
_PIECE_READS = 2**29


class LaneRunner(Runner):
    together = LANES

    @override
    def piece_in_steps(self, compiled: bool) -> float:
        """Whatever the pace, since each piece must lay the runs side by side afresh."""
        if not compiled:
            return super().piece_in_steps(compiled)
        return _PIECE_READS / (len(self.like) + 2 * self.mover.chain.graph.m)  # type: ignore[no-any-return]

    @cached_property
    def program(self) -> Program:
        chain = self.mover.chain
        model, update = chain.at_random, chain.at_random.quick_update
        on_bits: BitUpdate
        if isinstance(update, BySum):
            on_bits = thresholds_of(model, update, chain.visits)
        else:
            on_bits = log_odds_of(model, model.seal.target, chain.visits)
        return drive_sweeps, Sweeps.of(chain, on_bits)


class CaseRunner(Runner):
    @property
    def program(self) -> Program:
        """The table has code of its own to compile, which a short job would not repay."""
        pays = self.compiled or self.spent * self.seconds >= _TABLE_FROM_SECONDS
        return self._by_cases if pays else super().program

    @cached_property
    def _by_cases(self) -> Program:
        chain = self.mover.chain
        swept = isinstance(chain, SweepStepper)
        if (cases := cases_of(chain.at_random if swept else chain)) is None:
            return drive_each, self.mover
        if swept:
            return drive_each, Sweeping(cases, np.asarray(chain.visits, np.uint32))
        return drive_each, RandomScan(cases)


def _has_lanes(model: SiteStepper) -> bool:
    target, update = model.seal.target, model.quick_update
    if isinstance(update, BySum):
        return True
    if not (isinstance(target, Pairwise) and len(target.values) == 2 and target.is_soft):
        return False
    # A table and the plain update make different moves of one word.
    return model.seal.rule != "metropolis" or (model.seal.flips and update is model.plain_update)


def runner_class(stepper: Stepper) -> type[Runner]:
    """In Python, each of them takes the stepper's own step."""
    seal = stepper.seal
    if not (seal.is_by_target and seal.is_by_vertex):
        return Runner
    if isinstance(stepper, SweepStepper) and isinstance(stepper.at_random, SiteStepper):
        if seal.graph.n > _MOST_VERTICES:
            return Runner
        return LaneRunner if _has_lanes(stepper.at_random) else CaseRunner
    # On a large graph the time goes on waiting for memory, which the plain loop requests early.
    return CaseRunner if seal.graph.n <= _MOST_UNREQUESTED else Runner
