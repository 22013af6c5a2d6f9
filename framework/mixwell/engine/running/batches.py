"""Advances many independent runs at once, compiled as soon as that pays.

A run is a small table with a row for each copy of the chain, and a generator's state. One seed
gives one path however the runs are grouped, and whenever the compiler takes over.
"""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from typing import Any, ClassVar, Protocol
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from mixwell import rates
from mixwell.budget import check_clock
from mixwell.capabilities import Listing
from mixwell.engine.draws.sampler import RandomDraw, stream_of, words
from mixwell.engine.local.steppers import (
    SiteStepper,
    reads_per_step,
    seal_of,
    stepper_of,
)
from mixwell.engine.primitives import is_surplus, next_word, wide_product
from mixwell.engine.running.state_rows import is_compilable
from mixwell.engine.running.step_errors import blaming_the_step
from mixwell.errors import StepError, Unfaithful
from mixwell.graph import Array
from mixwell.protocols import Chain, State
from mixwell.sealed.pairwise import Pairwise
from mixwell.sealed.seal import CLUSTER_RULES

INDEXES_SAFELY = True

# Fewer steps than this end before the compiler would have loaded.
COMPILE_FROM = 50_000
# So does less than this many seconds of slower ones.
_COMPILE_FROM_SECONDS = 2.0
# Python takes this long for each cell of a run, to copy it out, check it and put it back.
_CELL_SECONDS = 2 * rates.PYTHON
# Work is cut into pieces of about this many seconds, between which it can be interrupted.
PIECE_SECONDS = 0.05
# The first piece is this much shorter, in case the estimate is far too low.
_FIRST_PIECE_SHARE = 1 / 64
# Sites are drawn this many at a time, or `NEAR_SITES` where the whole graph stays in the cache.
SITES, NEAR_SITES = 2**12, 2**6
PREFETCH_FROM = 2**13
_FOUR_A_WORD_UP_TO = 2**14
_TAPE_CELLS = 2**20
# Work that cannot be compiled faithfully is done in Python, up to this many seconds of it.
_PYTHON_INSTEAD_SECONDS = 60.0
# So many vertices of the highest degree are among those at which the two are compared.
_HUBS = 4
_CLUSTERS_COMPARED_BELOW = 2**15
_COUPLINGS_COMPARED_SECONDS = 0.1
_compiling = threading.Lock()
# Compiled code has working memory among its arguments, so each thread needs its own.
_own = threading.local()

Program = tuple[Callable[..., None], object]
"""What is compiled: a loop over runs, and its first argument."""
Tick = Callable[[float], None]
"""A function that is told the estimated seconds of work just done. It may raise, to stop the work."""


class Mover(Protocol):
    def run(self, copies: Array, draw: RandomDraw, sites: Array, steps: int) -> int:
        """Edit the run's copies of the chain, and return the steps taken."""


def unheard(seconds: float) -> None:
    """The `Tick` for work that nobody watches."""


def step_seconds(chain: Chain, state: State, *, compiled: bool) -> float:
    """An estimate of one step's time."""
    length = len(state) if isinstance(state, tuple) else 1
    if (reads := reads_per_step(chain)) is not None:
        if compiled:
            return reads * rates.COMPILED_READ * (1 if length < PREFETCH_FROM else 2)
        # In Python each coupling is a fraction, and their sums grow long.
        return reads * (10 * rates.FRACTION if _has_couplings(chain) else 7 * rates.PYTHON)
    if compiled:
        return rates.COMPILED_STEP * (1 if length < PREFETCH_FROM else 4)
    return rates.STEP + (0 if is_compilable(chain, state) else rates.TUPLE_ENTRY * length)


def _has_couplings(chain: Chain) -> bool:
    """Whether the step is the engine's own, and reads each edge's coupling."""
    seal = seal_of(chain)
    return bool(
        seal and seal.is_by_target and isinstance(seal.target, Pairwise) and seal.target.weighted
    )


@attrs.define(eq=False)
class Runner:
    """Moves arrays of runs by `advance`, and compiles the step once that pays. It drives a `mover`,
    whose `run(copies, draw, sites, steps)` returns the steps that it took.

    `like` is any state, and `effort` is the cost of the mover's step in steps of `chain`. States
    are laid out as whole numbers if `numeric`, and otherwise each is one cell of an object array.
    """

    mover: Any
    chain: Chain
    like: State
    numeric: bool
    effort: float = 1
    compiled: bool | None = None
    """None to decide by the amount of work."""
    spent: int = 0
    copied: int = attrs.field(default=0, init=False)
    """The cells of the runs so far, counted at each call."""
    compared: bool = False
    """True leaves out the comparison of compiled code with Python."""
    agreeing: set[type] = attrs.field(factory=set, init=False)
    """The kinds of program that have been held against Python."""
    unfaithful: Unfaithful | None = attrs.field(default=None, init=False)
    """Why the compiled step was given up."""
    instead: float = attrs.field(default=0, init=False)
    """The seconds of Python that have been taken on since."""
    estimates: dict[bool, float] = attrs.field(factory=dict, init=False)
    """`step_seconds`, for compiled code and for Python."""
    paces: dict[bool, float] = attrs.field(factory=dict, init=False)
    """Steps per piece as last measured, for compiled code and for Python."""

    together: ClassVar[int] = 1
    """So many runs are advanced more quickly at once than one after another."""

    @property
    def program(self) -> Program:
        """Each that a runner may have takes the same path from a seed."""
        return drive_each, self.mover

    def _seconds(self, *, compiled: bool) -> float:
        if compiled not in self.estimates:
            self.estimates[compiled] = step_seconds(self.chain, self.like, compiled=compiled)
        return self.effort * self.estimates[compiled]

    def piece_in_steps(self, compiled: bool) -> float:
        """As estimated, or fewer if the last piece was slow."""
        each = self._seconds(compiled=compiled)
        expected = PIECE_SECONDS / each
        return min(expected, self.paces.get(compiled, _FIRST_PIECE_SHARE * expected))

    @property
    def seconds(self) -> float:
        """The estimated time of one step in a long run."""
        compiled = self.numeric and self.compiled is not False and not self.unfaithful
        return self._seconds(compiled=compiled)

    def with_mover(self, mover: object) -> Runner:
        return Runner(mover, self.chain, self.like, self.numeric, self.effort, self.compiled)

    def rows(self, *states: State) -> Array:
        """A run that holds these `states`, one for each copy of the chain."""
        if not self.numeric:
            return np.fromiter(states, object)[:, None]
        dtype = Listing.of(self.chain.space).dtype or np.int64
        return np.array(states, dtype).reshape(len(states), -1)

    def block(self, rows: Array) -> Array:
        """These `rows` of runs as a block, which has a state at each index of its first axis."""
        return rows if self.numeric and type(self.like) is tuple else rows[:, 0]

    @property
    def piece(self) -> int:
        """The steps between two chances to interrupt a long run."""
        return int(PIECE_SECONDS / self.seconds)

    def advance(self, runs: Array, streams: Array, steps: int, tick: Tick = unheard) -> Array:
        """Move `runs` and their `streams` on in place, and return the steps that each run took."""
        return self._faithfully(self._in_pieces, runs, streams, steps, tick)

    def advance_at_once(self, runs: Array, streams: Array, steps: int, tick: Tick) -> None:
        """For a mover whose run cannot be cut into pieces."""
        self._faithfully(self._at_once, runs, streams, steps, tick)

    def _faithfully(
        self, work: Callable[..., Array], runs: Array, streams: Array, steps: int, tick: Tick
    ) -> Array:
        """If compiled code cannot be sure to do as Python does, start again in Python."""
        slow = len(runs) * steps * self._seconds(compiled=False)
        affordable = self.instead + slow <= _PYTHON_INSTEAD_SECONDS and not self.compiled
        if self.unfaithful is None:
            kept = (runs.copy(), streams.copy()) if affordable and self.numeric else None
            try:
                return work(runs, streams, steps, tick)
            except Unfaithful as reason:
                self.unfaithful = reason
                if kept:
                    runs[...], streams[...] = kept
                affordable = kept is not None
        if not affordable:
            raise Unfaithful(
                f"{self.unfaithful}. Change the step, or accept the speed of Python: "
                "remove @kernel, or in a SiteChain set compiles = False"
            )
        self.instead += slow
        return work(runs, streams, steps, tick)

    def _in_pieces(self, runs: Array, streams: Array, steps: int, tick: Tick) -> Array:
        drive, compiled, sites, taken = self._ready(runs, streams, steps)
        together = self.together if compiled else 1
        # Whole batches of sites, so that cutting a run into pieces leaves its path as it is.
        by_site = isinstance(stepper_of(self.chain), SiteStepper)
        grain, seconds, first = len(sites) if by_site else 1, self.seconds, 0

        # In Python, a piece must be long enough to be worth copying the state for.
        copying = 0 if compiled or not self.numeric else runs[:1].size * _CELL_SECONDS
        fewest = 2 * copying / self._seconds(compiled=False)

        def piece() -> int:
            return grain * max(1, int(max(fewest, self.piece_in_steps(compiled)) / grain))

        while first < len(runs):
            groups = piece() // max(1, steps) // together
            some, done = slice(first, first + together * max(1, groups)), 0
            while done < steps and taken[some].max() >= done:
                check_clock()
                length = steps if groups else min(max(1, piece() // len(taken[some])), steps - done)
                work, began = len(taken[some]) * length, time.perf_counter()
                drive(runs[some], streams[some], sites, taken[some], length)
                self.paces[compiled] = work * PIECE_SECONDS / (time.perf_counter() - began + 1e-9)
                tick(work * seconds)
                done += length
            first = some.stop
        return taken

    def _at_once(self, runs: Array, streams: Array, steps: int, tick: Tick) -> Array:
        drive, _, sites, taken = self._ready(runs, streams, steps)
        check_clock()
        drive(runs, streams, sites, taken, steps)
        tick(len(runs) * steps * self.seconds)
        return taken

    def _pays(self) -> bool:
        """Whether there has been enough work to be worth compiling."""
        if self.spent >= COMPILE_FROM:
            return True
        each = self._seconds(compiled=False)
        return self.spent * each + self.copied * _CELL_SECONDS >= _COMPILE_FROM_SECONDS

    def _ready(self, runs: Array, streams: Array, steps: int) -> tuple[Any, bool, Array, Array]:
        self.spent += len(runs) * steps
        self.copied += runs.size
        wanted = self._pays() if self.compiled is None else self.compiled
        compiled = self.numeric and wanted and not self.unfaithful
        sites = np.zeros(SITES if runs.shape[2] >= PREFETCH_FROM else NEAR_SITES, np.uint32)
        taken = np.zeros(len(runs), np.int64)
        if not compiled:
            return blaming_the_step()(self._interpret), compiled, sites, taken
        program = self.program
        drive = blaming_the_step()(self._machine(program, runs, streams, sites, taken))
        if runs.size and not self.compared and type(program[1]) not in self.agreeing:
            self._compare(drive, runs[:1, :2], sites)
            self.agreeing.add(type(program[1]))
        return drive, compiled, sites, taken

    def _compare(self, machine: Callable[..., None], run: Array, sites: Array) -> None:
        """The guards keep compiled code faithful. This is a second net, for faults in them."""
        seconds = self._seconds(compiled=False)
        seal = seal_of(self.chain)
        # A cluster move is the engine's own code, and one such step may take Python minutes.
        if seal and seal.rule in CLUSTER_RULES and run.size >= _CLUSTERS_COMPARED_BELOW:
            return
        if seconds > _COUPLINGS_COMPARED_SECONDS and _has_couplings(self.chain):
            return
        by_site = seal and seal.picks_a_vertex
        steps = len(run[0]) * int((0.001 if by_site else 0.02) / seconds / len(run[0]) + 1)
        if isinstance(stepper := stepper_of(self.chain), SiteStepper):
            degrees = stepper.graph.degrees
            hubs = np.argpartition(-degrees, min(_HUBS, len(degrees)) - 1)[:_HUBS]
            others = np.random.default_rng(0).integers(len(degrees), size=steps)
            sites = np.resize(np.r_[hubs, others, hubs], SITES + 1).astype(sites.dtype)
            steps += 2 * _HUBS * len(run[0])
        ends = []
        for drive in blaming_the_step()(self._interpret), machine:
            copy, stream, taken = run.copy(), stream_of(0), np.zeros(1, np.int64)
            drive(copy, stream, sites, taken, steps)
            ends.append((copy.tobytes(), stream.tobytes()))
        if len(set(ends)) > 1:
            raise Unfaithful("compiled, the step takes another path than in Python")

    def _interpret(
        self, runs: Array, streams: Array, sites: Array, taken: Array, steps: int
    ) -> None:
        for k in range(len(runs)):
            copies, state = runs[k].tolist(), streams[k].tolist()
            taken[k] += self.mover.run(
                copies, RandomDraw(words(state), None), sites.tolist(), steps
            )
            entries = itertools.chain(*copies)
            if self.numeric and not all(map(_is_whole, set(itertools.chain(*copies)))):
                raise StepError("a step marked @kernel must leave only whole numbers in its state")
            runs[k] = np.fromiter(entries, runs.dtype).reshape(runs.shape[1:])
            streams[k] = state

    def _machine(self, program: Program, *arrays: Array) -> Callable[..., None]:
        machines = vars(_own).setdefault("machines", WeakKeyDictionary()).setdefault(self, {})
        if (kind := type(program[1])) not in machines:
            from mixwell.engine.jit.compiler import compile_driver

            with _compiling:
                tape = np.empty(_TAPE_CELLS)
                code, (mover, *_) = compile_driver(*program, tape, *arrays, 0)
            machines[kind] = lambda *rest: code(mover, tape, *rest)
        return machines[kind]  # type: ignore[no-any-return]


def _is_whole(value: Any) -> bool:
    return isinstance(value, Real) and value == int(value)  # type: ignore[call-overload]


def draw_sites(sites: Array, n: int, draw: RandomDraw) -> None:
    """Fill the array with uniform vertices. A longer one comes filled, with those to compare at."""
    if len(sites) > SITES:
        return
    filled = 0
    # They are the four digits, in base n, of one uniform number below n⁴.
    while n <= _FOUR_A_WORD_UP_TO and filled + 4 <= len(sites):
        rest = next_word(draw.stream)
        for k in range(4):
            sites[filled + k], rest = wide_product(rest, n)
        if not is_surplus(rest, (n * n) * (n * n)):
            filled += 4
    for k in range(filled, len(sites)):
        sites[k] = draw.integer(n)


def drive_each(
    mover: Mover, tape: Array, runs: Array, streams: Array, sites: Array, taken: Array, steps: int
) -> None:
    for k in range(len(runs)):
        taken[k] += mover.run(runs[k], RandomDraw(streams[k], tape), sites, steps)


def states_in(block: Array) -> list[State]:
    """A block's states as they are in Python."""
    listed = block.tolist()
    return list(map(tuple, listed)) if block.ndim == 2 else listed


def widened(block: Array) -> Array:
    """For authors' code, whose arithmetic would wrap around in a narrow type."""
    return block.astype(np.int64, copy=False) if block.dtype.kind in "iu" else block


def as_numbers(block: Array) -> Array:
    """An uncompiled chain's block as whole numbers, a state to a row, if its states allow that."""
    if block.dtype == object:
        with suppress(ValueError):
            if (array := np.array(block.tolist())).dtype.kind == "i" or not array.size:
                return array.astype(np.int64, copy=False)
    return block
