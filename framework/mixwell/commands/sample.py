"""`mixwell.sample`."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import Executor
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from mixwell import limits
from mixwell.budget import Listener
from mixwell.capabilities import Wording
from mixwell.commands import sample_files as files
from mixwell.commands import sample_objects as objects
from mixwell.commands.samplers import SampleRequest, SamplingPlan
from mixwell.components import describe_instance
from mixwell.compose.tracing.sealing import sharing_traces
from mixwell.continuous import as_time
from mixwell.engine.draws.seeds import seed_or_fresh
from mixwell.engine.running.batches import states_in
from mixwell.engine.running.simulate import starting_state
from mixwell.errors import Declined, InputError
from mixwell.graph import Array
from mixwell.numbers import Numeral
from mixwell.protocols import Chain, State
from mixwell.registry import Registry
from mixwell.results import Displayed, Evidence, Length
from mixwell.runner import pose
from mixwell.sampling.workers import Workers, branch
from mixwell.values import data_frame

if TYPE_CHECKING:
    import networkx as nx

SAMPLE_SECONDS = 60.0
METHODS = ("perfect", "certified")


@attrs.frozen(kw_only=True, eq=False)
class Samples(Displayed):
    """What `sample` returns: independent `samples`, which are in the file `out` if there is one. By
    their `method`, "perfect" ones follow the stationary law, each "certified" one is within `eps` of
    it, and "steps" promises nothing."""

    instance: Mapping[str, Any]
    method: str
    evidence: Evidence
    how: str
    eps: Fraction | None
    steps: int | None
    time: float | None = None
    condition: str | None
    seed: int
    count: int
    columns: Sequence[Hashable] | None = attrs.field(repr=False)
    value_names: Sequence[Sequence[Hashable]] | None = attrs.field(default=None, repr=False)
    """For each column, what the numbers in `samples` and in a .npy file stand for, if anything."""
    out: str | None
    chain: Chain = attrs.field(repr=False)
    block_of_states: Array | None = attrs.field(default=None, repr=False)

    @property
    def states(self) -> list[State]:
        """The samples as the chain's step takes them."""
        return [] if self.block_of_states is None else states_in(self.block_of_states)

    @property
    def samples(self) -> Any:
        """An array with one of the `columns` for each vertex; or else a list of states, with a
        vertex or a matrix's row by its name, and a graph or a matching as its edges."""
        if self.block_of_states is None:
            return None
        if self.columns is not None:
            return files.tabulated(self.chain.space, self.block_of_states)
        return objects.by_name(self.chain, self.states)

    @property
    def in_words(self) -> Any:
        """The samples as JSON has them: a matching or a graph, for one, as its edges."""
        if self.block_of_states is None:
            return None
        if self.columns is not None:
            return files.with_names(self.chain.space, self.block_of_states)
        return files.in_words(self.chain.space, self.block_of_states)

    def to_frame(self) -> Any:
        """A DataFrame with a row for each sample or, if they are graphs, for each of their edges."""
        block = self._in_memory()
        if self.columns is None:
            return objects.to_frame(self.chain, states_in(block))
        return data_frame(self.in_words, columns=list(self.columns))

    def to_networkx(self, index: int = 0) -> nx.Graph[Hashable]:
        """One sample as a graph on the user's names. Values on vertices are the attribute `value`."""
        return objects.to_networkx(self.chain, states_in(self._in_memory()[[index]])[0])

    def to_table(self, index: int = 0) -> Any:
        """One sampled graph as a labelled presence matrix or, without sides, an adjacency matrix."""
        return objects.to_table(self.chain, states_in(self._in_memory()[[index]])[0])

    def _in_memory(self) -> Array:
        if self.block_of_states is None:
            raise InputError(
                f"the samples are in {self.out}; leave out out= to keep them in memory"
            )
        return self.block_of_states


@sharing_traces()
def sample(
    chain: Chain,
    samples: int = 1,
    *,
    method: str | None = None,
    algorithm: str | None = None,
    eps: Numeral = 0.001,
    steps: int | None = None,
    time: Numeral | None = None,
    start: State = None,
    out: str | os.PathLike[str] | None = None,
    budget: Numeral | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
) -> Samples:
    """Draw independent samples from the chain's stationary law. The strongest method that fits the
    `budget`, 60 s on one core, is used unless one is named.

    Raises `Declined` if none has a guarantee. One seed gives the same samples on any executor.
    With none it is fresh, and the result has it.

    Args:
        chain: The chain, from `create` or of your own.
        samples: How many to draw.
        method: "perfect", "certified", "steps" or "time".
        algorithm: The name of the one algorithm to use.
        eps: How far from the stationary law a certified sample may be.
        steps: The length of each run, for samples with no guarantee.
        time: The same, in continuous time.
        start: The state from which runs begin.
        out: A .csv, .jsonl or .npy file to write the samples to.
        budget: The seconds of one core that the work may take.
        seed: Fixes every random choice. By default it is fresh.
        executor: Where runs are made. By default, on the local cores.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.

    Returns:
        The `samples`, one in each row, with their `method` and `evidence`.

    Examples:
        >>> import mixwell
        >>> drawn = sample(mixwell.create("independent-sets", graph="petersen"), 5)
        >>> drawn.method, drawn.samples.shape
        ('perfect', (5, 10))
    """
    seed = seed_or_fresh(seed)
    seconds = SAMPLE_SECONDS if budget is None else budget
    problem = pose(chain, eps, None, None, seconds, seed, registry, progress, in_time=True)
    unit, length = ("time", time) if problem.timed else ("steps", steps)
    if (steps if problem.timed else time) is not None:
        raise InputError(f"this chain's runs are measured in {unit}, so give --{unit}")
    method = _checked_method(method, algorithm, length, start, unit)
    if not 1 <= samples <= limits.SAMPLES:
        raise InputError(f"--samples must be from 1 to {limits.SAMPLES:,}, not {samples:,}")
    workers, space = Workers(executor, progress), chain.space
    columns = files.columns_of(space)
    if out is not None:
        files.check_target(out, chain)
    elif 16 * samples * len(columns or "1") > limits.ARRAY_BYTES:
        raise InputError("so many samples do not fit in memory; write them to a file with --out")
    if length is None:
        request = SampleRequest(
            chain=problem.chain,
            timed=problem.timed,
            count=samples,
            eps=problem.eps,
            budget=problem.budget,
            seed=branch(seed, 0),
            workers=workers,
            registry=problem.registry,
            method=method,
            algorithms=(algorithm,) if algorithm else (),
        )
        try:
            plan = request.choose()
        except Declined as reason:
            raise Declined(
                f"no {method or 'guaranteed'} samples ({problem.worded(reason)}). "
                f"--{unit} T runs without a guarantee",
                reason.details,
            ) from None
    else:
        length = as_time(length, "--time") if problem.timed else length
        plan = SamplingPlan.of_runs(chain, length, starting_state(chain, start))
    drawn = Samples(
        instance=describe_instance(chain, problem.registry),
        method=plan.method,
        evidence=plan.evidence,
        how=plan.how,
        eps=plan.eps,
        steps=plan.steps,
        time=plan.time,
        condition=plan.condition,
        seed=seed,
        count=samples,
        columns=columns,
        value_names=Wording.of(chain.space).value_names(),
        out=None if out is None else os.fspath(out),
        chain=chain,
    )
    blocks = workers.replicate(plan.job, branch(seed, 1), samples, plan.cost, "sampling")
    if out is None:
        return attrs.evolve(drawn, block_of_states=np.concatenate(list(blocks)))
    files.write(drawn, out, blocks)
    return drawn


def _checked_method(
    method: str | None, algorithm: str | None, length: Length | None, start: State, unit: str
) -> str | None:
    if method not in (None, *METHODS, unit):
        raise InputError(f"unknown --method {method!r}; choose from {', '.join([*METHODS, unit])}")
    method = method or (None if length is None else unit)
    if algorithm and method == unit:
        raise InputError(f"--algorithm is for samples with a guarantee, so leave out --{unit}")
    if (method == unit) != (length is not None):
        raise InputError(
            f"--{unit} T and --method {unit} go together; other methods choose the {unit}"
        )
    if unit == "steps" and length is not None and not 0 <= length <= limits.STEPS:
        raise InputError(f"--steps must be from 0 to {limits.STEPS:,}, not {length:,}")
    if start is not None and length is None:
        raise InputError(f"start= needs {unit}=; samples with a guarantee do not depend on it")
    return method
