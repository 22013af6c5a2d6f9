"""`mixwell.pvalue`: the serial test of Besag and Clifford."""

from __future__ import annotations

from concurrent.futures import Executor

import attrs
import numpy as np

from mixwell import limits
from mixwell.budget import BUDGETS_FOR_A_COMMAND, Listener
from mixwell.capabilities import NullModel
from mixwell.commands.expect.estimate import effective_samples_of
from mixwell.commands.pvalue.reversibility import reversibility_of
from mixwell.commands.pvalue.spacing import Looks
from mixwell.commands.sample import SAMPLE_SECONDS
from mixwell.commands.statistic import StatisticLike, statistic_of
from mixwell.components import describe_instance
from mixwell.compose.conditions import condition_of, joined
from mixwell.engine.draws.seeds import seed_or_fresh
from mixwell.engine.running.loops import chain_runner
from mixwell.engine.running.simulate import starting_state
from mixwell.errors import InputError
from mixwell.graph import Array
from mixwell.numbers import Numeral
from mixwell.protocols import Chain, State
from mixwell.registry import Registry
from mixwell.results import Displayed, Evidence, Instance
from mixwell.runner import pose
from mixwell.sampling.workers import Workers, branch
from mixwell.spaces import Reachable
from mixwell.wrappers import chains_within

TAILS = ("upper", "lower", "both")
# Of the budget. Steps often cost more than their estimate, so much of it is left spare.
_CHECK_SHARE, _PILOT_SHARE, _RUN_SHARE = 1 / 12, 1 / 12, 1 / 4
# Values this near, for their size, are a tie that rounding may have broken. Ties only raise p.
_TIE = 1e-12
# Vector code takes rows in fours, twos and ones.
_COPIES = 7
_FEWEST_FOR_AN_ESTIMATE = 8


@attrs.frozen(kw_only=True)
class Significance(Displayed):
    """What `pvalue` returns: the `p_value` of the `observed` statistic. If the data is a draw from
    the stationary law, then P(`p_value` ≤ a) ≤ a for every a.

    `extreme` of the `samples`, which are `spacing` steps apart, were at least as far out as the
    data. `null_mean`, `null_sd` and `effective_samples` are estimates from them.
    """

    instance: Instance
    statistic: str
    p_value: float
    observed: float
    null_mean: float
    null_sd: float
    tail: str
    evidence: Evidence
    condition: str | None
    how: str
    samples: int
    extreme: int
    spacing: int
    effective_samples: float | None
    remark: str | None
    seed: int


def pvalue(
    chain: Chain,
    statistic: StatisticLike,
    *,
    start: State = None,
    tail: str = "upper",
    samples: int = 999,
    spacing: int | None = None,
    budget: Numeral | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
) -> Significance:
    """Test whether the data `start` is a draw from a reversible chain's stationary law.

    The data of `switch` is its graph. It takes a random place in a run, whose other `samples` are
    `spacing` steps apart, and is ranked among them. Slow mixing costs power, but never validity.
    Raises `Declined` if the chain is not reversible.

    Args:
        chain: A reversible chain, whose stationary law is the null model.
        statistic: A name that the chain offers, `file.py:function`, or a function of one state.
        start: The data, as a state.
        tail: Which values are extreme: "upper", "lower" or "both".
        samples: How many samples the data is ranked among.
        spacing: The steps between samples. By default a trial run chooses it.
        budget: The seconds of one core that the work may take.
        seed: Fixes every random choice. By default it is fresh.
        executor: Where runs are made. By default, on the local cores.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.

    Returns:
        The `p_value`, with the `observed` statistic and a summary of the samples.

    Examples:
        >>> import mixwell
        >>> coins = mixwell.create("ising", graph="empty:30", beta=0)
        >>> pvalue(coins, "magnetization", start=(1,) * 30, samples=99, spacing=100, seed=1).p_value
        0.01
    """
    seed = seed_or_fresh(seed)
    seconds = SAMPLE_SECONDS if budget is None else budget
    problem = pose(chain, 0.25, None, None, seconds, seed, registry, progress)
    if tail not in TAILS:
        raise InputError(f"unknown --tail {tail!r}; choose from {', '.join(TAILS)}")
    if not (isinstance(samples, int | np.integer) and 1 <= samples <= limits.SAMPLES):
        raise InputError(f"--samples must be a whole number from 1 to {limits.SAMPLES:,}")
    if spacing is not None and not (isinstance(spacing, int | np.integer) and spacing >= 1):
        raise InputError("--spacing must be a whole number from 1 up")
    null, measured = NullModel.of(chain), statistic_of(chain, statistic)
    if measured.labels:
        raise InputError(f"{measured.name} must give one number for each state, not many")
    # Such a chain was built from a state of the user's, which is then its `member()`.
    built_on_data = any(
        NullModel.of(part).observed or isinstance(part.space, Reachable)
        for part in chains_within(chain)
    )
    if start is None and not (null.observed or isinstance(chain.space, Reachable)):
        raise InputError("give the data to be tested with --start, as this chain's input has none")
    data = null.observed() if start is None and null.observed else starting_state(chain, start)
    # Whatever chooses the spacing must know nothing of the data, not even what its steps cost.
    runner = chain_runner(chain, null.neutral() if null.neutral else chain.space.member())
    looks, workers, allowed = Looks(runner, measured), Workers(executor, progress), problem.budget
    readings, piloted = _readings(looks, data, min(_COPIES, samples)), None
    observed = float(readings[0])
    with allowed.clock("the test", BUDGETS_FOR_A_COMMAND):
        reversible = reversibility_of(chain, data, allowed.share(_CHECK_SHARE))
        if spacing is None and built_on_data and not null.neutral:
            spacing = looks.unpiloted(samples, allowed.seconds * _RUN_SHARE)
        allowed.require(samples * looks.seconds(min(spacing or 1, 10**200)), f"{samples:,} samples")
        if spacing is None:
            widest = looks.widest(samples, allowed.seconds * _RUN_SHARE)
            with workers.watching("choosing the spacing", 0) as tick:
                pilot_seconds = allowed.seconds * _PILOT_SHARE
                spacing, piloted = looks.pilot(widest, pilot_seconds, branch(seed, 0), tick)
        before = int(np.random.default_rng(branch(seed, 1)).integers(samples + 1))
        sides = enumerate((before, samples - before))
        jobs = ((data, spacing, count, branch(seed, 2, side)) for side, count in sides)
        total = samples * looks.seconds(spacing)
        (earlier, _), (later, _) = workers.map(looks.along, jobs, "running from the data", total)
    condition = joined(reversible.condition, condition_of(chain))
    values = np.r_[earlier[::-1], later]
    tie = _TIE * abs(observed)
    above = int((values >= readings.min() - tie).sum())
    below = int((values <= readings.max() + tie).sum())
    extreme = {"upper": above, "lower": below, "both": min(above, below)}[tail]
    effective = _effective(values)
    return Significance(
        instance=describe_instance(chain, problem.registry),
        statistic=measured.name,
        p_value=min(1.0, (2 if tail == "both" else 1) * (1 + extreme) / (1 + int(samples))),
        observed=observed,
        null_mean=float(values.mean()),
        null_sd=float(values.std()),
        tail=tail,
        evidence=Evidence.CONDITIONAL if condition else Evidence.STATISTICAL,
        condition=condition,
        how=f"by the data's rank in a run through it, which needs no mixing, as {reversible.why}",
        samples=int(samples),
        extreme=extreme,
        spacing=int(spacing),
        effective_samples=effective,
        remark=_on_power(values, effective, piloted),
        seed=seed,
    )


def _readings(looks: Looks, data: State, copies: int) -> Array:
    """The statistic of the data alone, and then among other rows, where sums run in another order.

    If its terms cancel, rounding is all that is left of it, and no share of that would cover a tie.
    """
    alone = looks.runner.rows(data)
    blocks = (looks.runner.block(rows) for rows in (alone, alone.repeat(copies, axis=0)))
    return np.concatenate([looks.statistic(block) for block in blocks])


def _effective(values: Array) -> float | None:
    if len(values) < _FEWEST_FOR_AN_ESTIMATE or values.min() == values.max():
        return None
    return max(1.0, min(float(len(values)), effective_samples_of(values[None])))


def _on_power(values: Array, effective: float | None, piloted: Array | None) -> str | None:
    """What slow mixing may have cost, if there is a sign of it."""
    if piloted is not None and (piloted.min() > values.max() or piloted.max() < values.min()):
        return (
            f"a run from another start saw quite other values, near {piloted.mean():.6g}, so the "
            "chain has not mixed, and the test may have little power"
        )
    if values.min() == values.max():
        return (
            "the statistic never changed: it is constant, or the chain too slow to give any power"
        )
    if effective is not None and effective < len(values) / 2:
        return (
            f"slow mixing may leave only the power of a test with {effective:,.0f} independent "
            f"samples, whose p-value is at least {1 / (effective + 1):.2g}; a wider --spacing, or a "
            "larger --budget, would give more"
        )
    return None
