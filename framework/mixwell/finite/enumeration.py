"""From a chain to its states and transition matrix, within a budget."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice

import attrs
import numpy as np
from scipy.sparse import csr_array

from mixwell import limits, rates
from mixwell.budget import NAMED_SECONDS, Budget, slowness
from mixwell.capabilities import Listing
from mixwell.compose.asking import held_to_its_draws
from mixwell.engine.draws.expand import FOREIGN_RANDOMNESS, branches, transitions
from mixwell.engine.local.steppers import (
    reads_per_step,
    seal_of,
)
from mixwell.engine.running.state_rows import is_compilable
from mixwell.engine.running.step_errors import explained, watching_steps
from mixwell.errors import MixwellError, OverBudget, StepError, Undecided
from mixwell.finite.chain import TINY, FiniteChain
from mixwell.finite.states import States
from mixwell.finite.sweeps import Swept, visits_of
from mixwell.finite.tabulated import from_table
from mixwell.numbers import ROUNDOFF, Ball
from mixwell.protocols import Chain, Draw, State, StateSpace
from mixwell.spaces import Listed, pair_text, state_text

# Uncompiled work that takes less than this ends about as soon as the compiler would have loaded.
_COMPILE_FROM_SECONDS = 1.0
# How far a branch may pass its estimate unnoticed. Exact arithmetic varies much in its cost.
_TOLERATED = 32
# A branch's estimate is for a step that reads up to this many entries. A sweep reads more.
_ORDINARY_READS = 16


def is_enumerable(space: StateSpace) -> bool:
    return Listing.of(space).possible


def branch_seconds(state: State, *, compiled: bool = False) -> float:
    """The estimated cost of one branch. When compiled, it includes what is done with the entry."""
    length = len(state) if isinstance(state, tuple) else 1
    if compiled:
        return 2 * (rates.COMPILED_STEP + rates.CELL * length)
    return rates.BRANCH + 1.5 * rates.TUPLE_ENTRY * length


def heft(chain: Chain) -> float | None:
    """How many ordinary steps one of this chain's is worth, if it reads more than one site's patch."""
    if ((seal := seal_of(chain)) and seal.picks_a_vertex) or not (reads := reads_per_step(chain)):
        return None
    return max(1, reads / _ORDINARY_READS)


def require_listable(space: StateSpace) -> float:
    """A lower bound on the number of states. Refuses at once if it is past the limit."""
    log_size = Listing.of(space).least_log_size()
    if log_size > math.log(limits.STATES):
        power = int(log_size / math.log(10) - 1e-9)
        size = f"10^{power:,}" if power > 8 else f"{int(math.exp(log_size) * (1 - 1e-9)):,}"
        raise OverBudget(
            f"at least {size} states, past the limit of {limits.STATES:,} that can be listed"
        )
    return math.exp(log_size)


def list_states(space: StateSpace, budget: Budget, seconds_each: float) -> States:
    """Every state of a `space` that can list itself, if `seconds_each` of work on each is
    affordable."""
    fewest = require_listable(space)
    budget.require(fewest * seconds_each, "going through the states", at_least=True)
    most = _most_states(space, budget, seconds_each)
    listing = Listing.of(space)
    if listing.blocks:
        blocks, count = [], 0
        with budget.task("listing the states") as progress:
            for block in listing.blocks():
                blocks.append(block.copy())
                if (count := count + len(block)) > most:
                    raise _too_many(most, budget)
                progress(0)
        states = States(np.concatenate(blocks))
    else:
        assert listing.states is not None
        each, listed = iter(listing.states()), list[State]()
        with budget.task("listing the states") as progress:
            while some := list(islice(each, min(64, most + 1))):
                listed += some
                if len(listed) > most:
                    raise _too_many(most, budget)
                progress(0)
        states = States(listed)
    if not len(states) or states.has_repeats():
        raise StepError("the space must list each of its states exactly once")
    return states


def listed_space(chain: Chain) -> StateSpace:
    """The chain's space if it can list itself, and otherwise the states that the chain reaches."""
    if is_enumerable(chain.space):
        return chain.space
    return Listed(enumerate_chain(chain, Budget(NAMED_SECONDS)).states)


def _most_states(space: StateSpace, budget: Budget, seconds_each: float) -> int:
    by_memory = limits.ARRAY_BYTES / 4 / sys.getsizeof(space.member())
    return int(min(limits.STATES, by_memory, budget.seconds / seconds_each))


def _too_many(most: int, budget: Budget) -> OverBudget:
    return OverBudget(f"over {most:,} states, too many for the budget of {budget.seconds:g} s")


@watching_steps()
def enumerate_chain(
    chain: Chain, budget: Budget | None = None, *, compiled: bool | None = None
) -> FiniteChain:
    """The `FiniteChain` on the whole space or, if that cannot list itself, on what `member()` reaches.

    A kernel is compiled if the job is large, or as `compiled` says.
    """
    with held_to_its_draws(chain):
        return _enumerated(chain, budget or Budget(NAMED_SECONDS), compiled)


def _enumerated(chain: Chain, budget: Budget, compiled: bool | None) -> FiniteChain:
    space = chain.space
    require_listable(space)
    if compiled is None and (finite := from_table(chain, budget)):
        return finite
    start = space.member()
    if is_enumerable(space) and (visits := visits_of(chain)):
        each = branch_seconds(start, compiled=is_compilable(chain, start))
        states, share = list_states(space, budget, 2 * len(visits) * each), 1 / len(visits)
        # If one update fails or leaves the space, the whole sweep shows whether that matters.
        with suppress(StepError):
            return Swept(
                chain,
                visits,
                lambda visit: _Expansion.of(visit, budget, compiled).on(states, share),
                budget,
            )
    expansion = _Expansion.of(chain, budget, compiled)
    if not is_enumerable(space):
        return expansion.from_the_start()
    # A walk's first vertex says little about the rest, and whole numbers are cheap to list.
    width = 1.0 if type(start) is int else expansion.width([start])
    return expansion.on(list_states(space, budget, width * expansion.quick))


@attrs.frozen
class _Expansion:
    """One branch takes about `slow` seconds in Python, and `quick` ones at best. The step is
    `compiled` always, never, or if None where that pays."""

    chain: Chain
    budget: Budget
    compiled: bool | None
    slow: float
    quick: float

    @classmethod
    def of(cls, chain: Chain, budget: Budget, compiled: bool | None) -> _Expansion:
        start = chain.space.member()
        if (seal := seal_of(chain)) and seal.picks_a_vertex:
            moves = len(start) * branch_seconds(start)
            budget.require(moves, "listing the moves from one state", at_least=True)
        slower = slower_at_best = _slowness(chain, start)
        compiled = compiled if is_compilable(chain, start) else False
        if by_reads := heft(chain):
            slower = max(slower, by_reads)
            slower_at_best = slower if compiled is False else by_reads
        quick = slower_at_best * branch_seconds(start, compiled=compiled is not False)
        return cls(chain, budget, compiled, slower * branch_seconds(start), quick)

    def width(self, states: list[State]) -> float:
        """Branches per state. Each is expanded several times, to catch outside randomness."""
        total, most = 0, max(1_000, self.budget.seconds / 5 / self.slow)
        for state in states:
            step, label = partial(self.chain.step, state), "listing the moves from one state"
            with self.budget.clock(label), _blaming(self.chain.space, state):
                first = [outcome for outcome, _ in branches(step, most)]
                for _ in range(64 // len(first)):
                    if first != [outcome for outcome, _ in branches(step)]:
                        raise StepError(FOREIGN_RANDOMNESS)
            total += len(first)
        return total / len(states)

    def on(self, states: States, share: float = 1) -> FiniteChain:
        """On every state of the space, where that is this share of all the work."""
        chain, budget, label = self.chain, self.budget, f"expanding {len(states):,} states"
        spread = np.random.default_rng(0).integers(len(states), size=math.ceil(4 * share))
        count = len(states) * self.width([states[k] for k in spread]) / share
        budget.require(count * self.quick, label)
        large = count * self.slow > min(_COMPILE_FROM_SECONDS, budget.seconds)
        compiles = large if self.compiled is None else self.compiled
        if compiles and (finite := _expand_compiled(chain, states, None, budget)):
            return finite
        budget.require(count * self.slow, f"{label} exactly")
        return _expand_exactly(chain, states, None, budget)

    def from_the_start(self) -> FiniteChain:
        chain, budget, states = self.chain, self.budget, States([self.chain.space.member()])
        width = self.width(list(states))
        most = _most_states(chain.space, budget, width * self.quick)
        if self.compiled is None:
            with suppress(OverBudget):
                few = int(_COMPILE_FROM_SECONDS / 4 / (width * self.slow))
                return _expand_exactly(chain, states, min(few, most), budget)
        if self.compiled is not False and (finite := _expand_compiled(chain, states, most, budget)):
            return finite
        most = _most_states(chain.space, budget, width * self.slow)
        return _expand_exactly(chain, states, most, budget)


@contextmanager
def _blaming(space: StateSpace, state: State) -> Iterator[None]:
    try:
        yield
    except (MixwellError, MemoryError):
        raise
    except Exception as error:
        if state is None:
            raise StepError("the step returned None; it must return the next state") from error
        where = state_text(space, state)
        raise StepError(f"the step failed at {where}: {explained(error)}") from error


def _slowness(chain: Chain, state: State) -> float:
    """From the quickest of a few branches, as the first must also set up the draws."""
    times = []

    def timed(draw: Draw) -> None:
        began = time.perf_counter()
        chain.step(state, draw)
        times.append(time.perf_counter() - began)

    with _blaming(chain.space, state):
        for _ in range(2):
            list(islice(branches(timed), 3))
    return slowness(min(times), branch_seconds(state), _TOLERATED)


def _expand_compiled(
    chain: Chain, states: States, most: int | None, budget: Budget
) -> FiniteChain | None:
    from mixwell.engine.running.matrix_builder import expand_all

    array = np.array(list(states), np.int64) if states.array is None else states.array
    with budget.task("expanding the chain") as progress:
        found = expand_all(chain, array.reshape(len(array), -1), most=most, progress=progress)
    if found is None:
        return None
    if most is not None:
        states = States(found.rows.reshape(-1, *array.shape[1:]))
        if not all(state in chain.space for state in states):
            return None
    matrix = csr_array((found.entries, found.indices, found.indptr), shape=(len(states),) * 2)
    matrix.sort_indices()
    error = found.error if found.entries.min() > TINY else math.inf
    return FiniteChain(chain, states, matrix, error, budget, whole=most is None)


def _expand_exactly(chain: Chain, states: States, most: int | None, budget: Budget) -> FiniteChain:
    space, listed, positions = chain.space, list(states), dict(states.positions)
    indptr, indices, entries, error = [0], [], [], ROUNDOFF
    with budget.task("expanding the chain") as progress:
        for state in listed:
            with _blaming(space, state):
                row = transitions(chain, state)
            for target, chance in row.items():
                if target not in positions:
                    if most is None or target not in space:
                        x, y = pair_text(space, state, target)
                        raise StepError(f"the step leaves the space: it goes from {x} to {y}")
                    if len(listed) >= most:
                        raise _too_many(most, budget)
                    positions[target] = len(listed)
                    listed.append(target)
                if isinstance(chance, Ball):
                    error = max(error, _relative_error(chance))
                indices.append(positions[target])
                entries.append(float(chance))
            indptr.append(len(indices))
            progress(len(indptr) / (len(listed) + 1))
    layout = np.array(indices, np.int32), np.array(indptr, np.int32)
    matrix = csr_array((np.maximum(entries, TINY), *layout), shape=(len(listed),) * 2)
    matrix.sort_indices()
    error = error if min(entries) > TINY else math.inf
    states = states if most is None else States(listed)
    return FiniteChain(chain, states, matrix, error, budget, whole=most is None)


def _relative_error(chance: Ball) -> float:
    if not chance.arb > 0:
        raise Undecided(
            "a move's probability cannot be told from zero; pass both small weights to "
            "draw.weighted instead of subtracting"
        )
    return 2 * ROUNDOFF + 2.0 ** (1 - min(chance.arb.rel_accuracy_bits(), 200))
