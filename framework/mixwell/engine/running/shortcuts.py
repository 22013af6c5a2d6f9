"""Quicker compiled loops for models whose update is derived. Each takes the step's own path."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from mixwell.compose.local import LocalChain
from mixwell.compose.model import Model, is_derived
from mixwell.engine.local.tabulated import BySum
from mixwell.engine.running.batches import Program, Runner, drive_each
from mixwell.engine.running.cases import RandomScan, Sweeping, cases_of
from mixwell.engine.running.lanes import LANES, BitUpdate, Sweeps, drive_sweeps
from mixwell.engine.running.log_odds import log_odds_of
from mixwell.engine.running.thresholds import thresholds_of
from mixwell.protocols import Chain
from mixwell.sealed.pairwise import Pairwise

INDEXES_SAFELY = True

_MOST_VERTICES, _MOST_UNREQUESTED = 2**22, 2**17
_TABLE_FROM_SECONDS = 0.1
_PIECE_READS = 2**29


class LaneRunner(Runner):
    together = LANES

    def piece_in_steps(self, compiled: bool) -> float:
        """Whatever the pace, since each piece must lay the runs side by side afresh."""
        if not compiled:
            return super().piece_in_steps(compiled)
        chain: Any = self.chain
        return _PIECE_READS / (len(self.like) + 2 * chain.base.graph.m)  # type: ignore[no-any-return]

    @cached_property
    def program(self) -> Program:
        chain: Any = self.chain
        model, update = chain.base, chain.base.quick_update
        on_bits: BitUpdate
        if isinstance(update, BySum):
            on_bits = thresholds_of(model, update, chain.visits)
        else:
            on_bits = log_odds_of(model, model.stated, chain.visits)
        return drive_sweeps, Sweeps.of(chain, on_bits)


class CaseRunner(Runner):
    @property
    def program(self) -> Program:
        """The table has code of its own to compile, which a short job would not repay."""
        pays = self.compiled or self.spent * self.seconds >= _TABLE_FROM_SECONDS
        return self._by_cases if pays else super().program

    @cached_property
    def _by_cases(self) -> Program:
        chain: Any = self.chain
        swept = type(chain) is LocalChain
        if (cases := cases_of(chain.base if swept else chain)) is None:
            return drive_each, self.mover
        if swept:
            return drive_each, Sweeping(cases, np.asarray(chain.visits, np.uint32))
        return drive_each, RandomScan(cases)


def _has_lanes(model: Model) -> bool:
    target, update = model.stated, model.quick_update
    if isinstance(update, BySum):
        return True
    if not (isinstance(target, Pairwise) and len(target.values) == 2 and target.is_soft):
        return False
    # A table and the plain update make different moves of one word.
    return model.rule != "metropolis" or (model.flips and update is model.plain_update)


def runner_class(chain: Chain) -> type[Runner]:
    """In Python, each of them takes the chain's own step."""
    if type(chain) is LocalChain and chain.scan != "random" and chain.region is None:
        if not is_derived(chain.base) or chain.vertex_count > _MOST_VERTICES:
            return Runner
        return LaneRunner if _has_lanes(chain.base) else CaseRunner
    # On a large graph the time goes on waiting for memory, which the plain loop requests early.
    return CaseRunner if is_derived(chain) and chain.graph.n <= _MOST_UNREQUESTED else Runner
