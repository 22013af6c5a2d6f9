"""Composes a chain, a coupling, a metric and bounds into a report."""

from __future__ import annotations

import reprlib
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs

from mixwell.answers import as_asked, bracket_of, refuted_by, report_of
from mixwell.budget import (
    BUDGETS_FOR_A_COMMAND,
    DEFAULT_SECONDS,
    NAMED_SECONDS,
    SETTLED_SECONDS,
    Budget,
    Deadline,
    Listener,
)
from mixwell.capabilities import Planning
from mixwell.components import flag
from mixwell.compose.all_graphs import max_degree_of
from mixwell.compose.asking import take_in_changes
from mixwell.compose.conditions import is_fitted, supposing
from mixwell.compose.product import sole_factor
from mixwell.compose.supports import supported_target
from mixwell.compose.tracing.sealing import sharing_traces
from mixwell.continuous import NO_STEPS, Continuous, timed
from mixwell.engine.lazy import Lazy
from mixwell.errors import (
    CompileError,
    ContradictionError,
    Declined,
    InputError,
    MixwellError,
    NotApplicable,
    StepError,
    located,
)
from mixwell.numbers import Numeral, exact
from mixwell.problem import Problem, tolerance
from mixwell.protocols import Bound, Chain, Coupling, Metric, StateSpace
from mixwell.registry import Entry, Registry, installed
from mixwell.results import GIVEN, WORST, Bracket, Evidence, Finding, Report, Result
from mixwell.start import as_start
from mixwell.transfers import NO_TRANSFER, in_time

if TYPE_CHECKING:
    from concurrent.futures import Executor


Named: TypeAlias = str | tuple[str, Mapping[str, object]]
"""A component's name, alone or with its options."""
_RISK_OF_A_FALSE_ALARM = 1e-9
_FROM_START = "/start"
PROTOCOLS = {
    "metric": Metric,
    "bound": Bound,
    "chain": Chain,
    "coupling": Coupling,
    "space": StateSpace,
}


@sharing_traces()
def analyze(
    chain: Chain,
    eps: Numeral = 0.25,
    *,
    start: object = None,
    bounds: Iterable[Named | Bound] | str | None = None,
    coupling: Named | Coupling | None = None,
    metric: Named | Metric | None = None,
    budget: Numeral | None = None,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Listener | None = None,
    executor: Executor | None = None,
) -> Report:
    """How long the chain must run to be within `eps` of its stationary law.

    Components are names, (name, options) pairs, or objects. With no `bounds`, every installed one
    is tried. `budget` is the seconds that any one piece of work may be expected to take: 5, or 300
    if bounds were named, and 1 for the unnamed ones that follow an exact answer. The whole call is
    held to five budgets, or five for each named bound, by leaving less to the later bounds.

    Args:
        chain: The chain, from `create` or of your own.
        eps: The total variation distance to reach, as a number or as text such as "1/100".
        start: Where runs begin: a state, or a law as a mapping, a Series or a file. By default,
            the answer is for the worst start.
        bounds: The bounds to try.
        coupling: For the bounds that use one.
        metric: For the bounds that use one.
        budget: The seconds that any one piece of work may be expected to take.
        seed: Fixes every random choice.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.
        executor: Where runs are made. By default, on the local cores.

    Returns:
        A report, with the `answer`, the guaranteed `mixing_time`, and a row for each bound.

    Examples:
        >>> import mixwell
        >>> mixwell.analyze(mixwell.create("hypercube", dimension=4)).mixing_time
        Bracket(lower=5, upper=5)
    """
    bounds = several(bounds)
    if coupling is None and metric is None and start is None:
        chain = sole_factor(chain)
    unasked = not bounds and budget is None and coupling is None and metric is None
    if budget is None:
        budget = NAMED_SECONDS if bounds else DEFAULT_SECONDS
    problem = pose(chain, eps, coupling, metric, budget, seed, registry, progress, in_time=True)
    registry, problem.executor, problem.asked = problem.registry, executor, bool(bounds)
    problem.start = None if start is None else as_start(chain.space, start)
    if supported_target(chain.space):
        _require_member(chain.space)
    if bounds:
        chosen = [resolve("bound", bound, problem) for bound in bounds]
        named = [(registry.name_of(bound), bound) for bound in chosen]
    else:
        entries = registry.in_order("bound")
        named = [(entry.name, entry) for entry in entries]
    findings, each, sources = problem.findings, problem.budget, list[Bound | Entry]()
    with each.clock("the analysis", BUDGETS_FOR_A_COMMAND * max(1, len(bounds))) as deadline:
        for name, bound in named:
            for row_name in _questions(name, bound, problem):
                findings += _run(row_name, bound, problem.under(_within(deadline, each)))
                sources += [bound] * (len(findings) - len(sources))
                problem.known = bracket_of(findings)
                problem.known_from_start = bracket_of(as_asked(problem, findings))
                if unasked and problem.settled:
                    each = each.at_most(SETTLED_SECONDS)
        if problem.known.upper is None:
            # The states may still show that the chain never mixes.
            with suppress(Declined):
                _ = problem.under(_within(deadline, each.at_most(DEFAULT_SECONDS))).finite
    for row, bound in zip(findings, sources, strict=True):
        _require_agreement(row, bound, problem)
    return report_of(problem)


def _require_agreement(row: Finding, bound: Bound | Entry, problem: Problem) -> None:
    """Runs that speak against a guarantee are made afresh, until chance cannot be the cause."""
    risk, seeds = 1.0, count(problem.seed + 1)
    while row.evidence is Evidence.STATISTICAL and (conflict := refuted_by(row, problem.findings)):
        if risk <= _RISK_OF_A_FALSE_ALARM:
            raise ContradictionError(
                f"{conflict}, and fresh runs say so too; one of them is wrong, so neither is "
                "reported"
            )
        # What is known already could tell the bound that it is not needed.
        afresh = attrs.evolve(problem, seed=next(seeds), known=Bracket(), findings=[])
        afresh.known_from_start = Bracket()
        row = _run(row.name, bound, afresh)[0]
        risk *= min(1 - (row.confidence or 0), 1 / 2)


def several(bounds: Iterable[Named | Bound] | str | Bound | None) -> list[Named | Bound]:
    return [bounds] if isinstance(bounds, str | Bound) else list(bounds or ())


def _within(deadline: Deadline, budget: Budget) -> Budget:
    """Half of the time that is left, so that work which overruns its estimate can still end."""
    return budget.at_most(max(0.1, round(deadline.left() / 2, 1)))


def pose(
    chain: Chain,
    eps: Numeral,
    coupling: Named | Coupling | None,
    metric: Named | Metric | None,
    budget: Numeral,
    seed: int,
    registry: Registry | None,
    progress: Listener | None,
    *,
    any_graph: bool = False,
    in_time: bool = False,
) -> Problem:
    """Check the arguments that all analyses share. Only those `in_time` take a continuous chain."""
    if isinstance(chain, type):
        raise InputError(f"pass an instance of {chain.__name__} as the chain, not the class")
    if not isinstance(chain, Chain):
        raise InputError(
            "a chain needs a space and a step; make one with create or chain_from_step"
        )
    take_in_changes(chain)
    if clocked := timed(chain):
        if not in_time:
            raise InputError("this command is for chains in discrete time")
        if is_fitted(chain := clocked.discrete):
            raise InputError("observed runs have their own unit of time; leave out --continuous")
        any_graph = False
    if not any_graph and max_degree_of(chain) is not None:
        raise InputError("--max-degree is for prove and threshold; this needs one --graph")
    eps, registry = tolerance(eps), registry or installed()
    if not 0 < (seconds := exact(budget)) <= 10**9:
        raise InputError(f"--budget must be a positive number of seconds up to 1e9, not {budget}")
    if seed < 0:
        raise InputError(f"--seed must be at least 0, not {seed}")
    # To find a state of a model may take a long search, which most commands can do without.
    if supported_target(chain.space) is None and max_degree_of(chain) is None:
        _require_member(chain.space)
    problem = Problem(chain, eps, None, None, Budget(float(seconds), progress), seed, registry)
    problem.timed = clocked
    problem.metric = None if metric is None else resolve("metric", metric, problem)
    problem.coupling = None if coupling is None else resolve("coupling", coupling, problem)
    return problem


def _require_member(space: StateSpace) -> None:
    """Lower bounds start from it, and one from outside the space says nothing of the chain."""
    with suppress(Declined):
        if (member := space.member()) not in space:
            raise StepError(
                f"the space's member() gives {reprlib.repr(member)}, which is not in the space; "
                "give the space a member() that is"
            )


def lacking(kind: str, component: object) -> list[str]:
    """The members of the protocol that it does not have. No property is run to find that out."""
    members = [name for name in vars(PROTOCOLS[kind]) if not name.startswith("_")]
    return [name for name in members if name not in dir(component)]


def resolve(kind: str, choice: object, problem: Problem) -> Any:
    """The component that a name stands for, or the object itself once it is seen to fit."""
    if not isinstance(choice, str | tuple):
        if isinstance(choice, type):
            raise InputError(f"pass an instance of {choice.__name__} as the {kind}, not the class")
        if missing := lacking(kind, choice):
            raise InputError(f"{type(choice).__name__} is not a {kind}: it has no {missing[0]}")
        return choice
    name, options = (choice, {}) if isinstance(choice, str) else choice
    try:
        return problem.build(kind, name, options)
    except Declined as reason:
        raise InputError(f"the {kind} {name} does not apply: {reason}") from None


def _questions(name: str, given: Bound | Entry, problem: Problem) -> list[str]:
    """The names of a bound's rows: for the given start, if it answers that apart, and its own."""
    planning = given.planning if isinstance(given, Entry) else Planning.of(given)
    return [name + _FROM_START, name] if problem.start and planning.from_start else [name]


def _run(name: str, given: Bound | Entry, problem: Problem) -> list[Finding]:
    """The row with this name, and then any that come with it."""
    try:
        planning = given.planning if isinstance(given, Entry) else Planning.of(given)
        if problem.timed and not planning.continuous:
            raise NotApplicable(NO_TRANSFER)
        bound = _built(given, problem) if isinstance(given, Entry) else given
        planning = Planning.of(bound)
        with problem.budget.clock("this bound", BUDGETS_FOR_A_COMMAND):
            if planning.simulates:
                problem = problem.under(problem.budget_for_runs)
            if planning.cost:
                problem.budget.require(planning.cost(problem), "this bound")
            evaluate = name.endswith(_FROM_START) and planning.from_start
            result = (evaluate or bound.evaluate)(problem)
        if not isinstance(result, Result):
            raise TypeError(f"evaluate returned {result!r}, not a Result")
    except Declined as reason:
        start = GIVEN if name.endswith(_FROM_START) else WORST
        text = problem.worded(reason)
        return [Finding(name=name, start=start, declined=text, details=reason.details)]
    except CompileError as error:
        # Bounds that need no compiler may have answered already.
        if problem.asked or problem.known.upper is None:
            raise
        return [Finding(name=name, declined=str(error))]
    except MixwellError:
        raise
    except Exception as error:
        # One faulty plugin must not cost the user every other answer.
        reason_text = f"it failed with {type(error).__name__}: {error}"
        details = {"traceback": traceback.format_exc()}
        return [Finding(name=name, declined=reason_text, details=details)]
    results = {name: result}
    for word, more in result.also.items() if result.evidence is not Evidence.ESTIMATE else ():
        if result.condition:
            more = attrs.evolve(more, evidence=Evidence.CONDITIONAL, condition=result.condition)
        results[f"{name}/{word}"] = more
    if package := problem.registry.outside_package(bound):
        results = {
            key: attrs.evolve(found, details={**found.details, "package": package})
            for key, found in results.items()
        }
    return [
        _row(key, supposing(found, problem.chain, about_fit=True), problem)
        for key, found in results.items()
    ]


def _row(name: str, found: Result, problem: Problem) -> Finding:
    if problem.timed is None:
        return Finding.of(name, found)
    if fields := in_time(found, problem.eps, problem.timed.rings, problem.seed):
        return attrs.evolve(Finding.of(name, found), **fields)
    return Finding(name=name, start=found.start, declined=NO_TRANSFER, details={"applies": False})


def _built(entry: Entry, problem: Problem) -> Bound:
    if needed := [flag(option.name) for option in entry.options if option.required]:
        raise Declined(f"it needs {needed[0]}")
    bound: Bound = problem.build("bound", entry.name)
    return bound


def create(
    name: str, /, *, lazy: Numeral = 0, registry: Registry | None = None, **options: object
) -> Chain:
    """The chain registered under this name. Options are those of the command line.

    The name may also be `path/to/file.py:name`.

    Args:
        name: As `mixwell plugins` lists it.
        lazy: The probability that a step holds.
        registry: The components to choose from. By default, those that are installed.
        **options: The chain's own, such as `graph` or `beta`. With `continuous=True`, it steps
            at the rings of a clock of rate 1.

    Returns:
        The chain, for any other function to take.

    Examples:
        >>> create("colorings", graph="cycle:4", colors=5).space.member()
        (0, 1, 0, 1)
    """
    with located("--lazy"):
        hold = exact(lazy)
    entry = (registry or installed()).locate("chain", name)
    own = any(option.name == "continuous" for option in entry.options)
    continuous = not own and options.pop("continuous", False)
    chain: Chain = entry.build(options)
    if timed(chain):
        if hold:
            raise InputError(f"leave out --lazy: {NO_STEPS}")
        return chain
    chain = Lazy(chain, hold) if hold else chain
    return Continuous(chain) if continuous else chain
