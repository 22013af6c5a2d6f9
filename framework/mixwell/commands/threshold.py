"""How far an option can go while there is still a proof."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any, Never

import attrs

from mixwell.budget import PROOF_SECONDS, Listener
from mixwell.capabilities import Advice
from mixwell.commands.choice import successes
from mixwell.commands.prove import best_argument
from mixwell.commands.threshold_search import Attempt, Search, Value, range_of
from mixwell.components import describe_instance, did_you_mean, flag
from mixwell.compose.all_graphs import AllGraphs, bound_of, max_degree_of
from mixwell.compose.conditions import condition_of
from mixwell.compose.tracing.sealing import sharing_traces
from mixwell.errors import Declined, InputError, NotApplicable, StepError
from mixwell.numbers import Numeral
from mixwell.problem import Problem, tolerance
from mixwell.registry import Entry, Registry, installed
from mixwell.results import WORST, Displayed, Evidence, Result
from mixwell.runner import Named, create, pose

_SHARE_FOR_A_GLANCE = 1 / 20


@attrs.frozen(kw_only=True)
class Threshold(Displayed):
    """What `threshold` returns. `value` is the `side` ("least" or "most") of `option` that has a
    proof, which gives `steps`.

    `beyond` is the next value tried, where none was found; it is None if every value that way had
    one. The bounds in `over_budget` could not be tried there, or at some value if none has a proof,
    so they may reach further. At the `limit`, if there is one between the two, the contraction is
    exactly 1. A theorem for all graphs has no `steps`.
    """

    instance: Mapping[str, Any] | None
    eps: Fraction
    option: str
    value: int | Fraction | None
    side: str | None = None
    beyond: int | Fraction | None = None
    limit: int | Fraction | None = None
    steps: int | None = None
    how: str = ""
    reason: str | None = None
    over_budget: tuple[str, ...] = ()
    textbook: int | float | None = None
    textbook_condition: str | None = None


def threshold(
    name: str,
    /,
    vary: str,
    *,
    eps: Numeral = 0.25,
    lazy: Numeral = 0,
    coupling: Named | None = None,
    metric: Named | None = None,
    budget: Numeral | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
    **options: object,
) -> Threshold:
    """The least or most positive value of the chain's option `vary` for which there is a proof.

    Every bound counts that is `proved` without listing the states, unless a coupling or a metric
    is named, and then only proofs with those do. The search bisects, to four digits, so it finds
    one edge of the proved range. `vary` may give the values to search, as in "beta=-1..0.5". A
    value at which there is no chain counts as having no proof.

    Args:
        name: The chain's name, or `file.py:Class`.
        vary: The option to vary, with or without a range.
        eps: The total variation distance to reach, as a number or as text such as "1/100".
        lazy: The probability that a step holds.
        coupling: A name, or a pair of a name and its options.
        metric: The same, for the metric.
        budget: The seconds that any one piece of work may be expected to take.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.
        **options: The chain's other options.

    Returns:
        The furthest `value` that has a proof, and the `textbook` value if the chain states one.

    Examples:
        >>> found = threshold("colorings", vary="colors", graph="star:10")
        >>> found.value, found.textbook
        (11, 19)
    """
    registry = registry or installed()
    vary, sign, span = vary.partition("=")
    entry, vary = registry.locate("chain", name), vary.lstrip("-").replace("-", "_")
    kinds = {option.name: option for option in entry.options}
    numeric = [key for key, option in kinds.items() if option.kind in (int, float, Fraction)]
    if vary not in numeric:
        raise InputError(f"--vary needs an option that is a number; {did_you_mean(vary, numeric)}")
    if options.pop(vary, None) is not None:
        raise InputError(f"{flag(vary)} is being varied, so leave it out")
    options = entry.converted({**options, vary: 1})
    others = {key: value for key, value in options.items() if key != vary}
    textbook, side, condition = _textbook(entry, vary, others)
    theorems = [
        bound
        for bound in registry.in_order("bound")
        if not (bound.planning.argue or bound.planning.simulates)
        and not any(option.required for option in bound.options)
    ]

    def attempt(value: Value) -> Attempt:
        try:
            chain = create(name, lazy=lazy, registry=registry, **others, **{vary: value})
            seconds = PROOF_SECONDS if budget is None else budget
            problem = pose(
                chain, eps, coupling, metric, seconds, 0, registry, progress, any_graph=True
            )
            with problem.budget.task(f"trying {flag(vary)} {float(value):g}"):
                return _attempt(problem, theorems)
        except (Declined, StepError, InputError) as refusal:
            # There is no chain at this value, as when a probability would pass 1.
            return Attempt(refusal)
        except (ValueError, ArithmeticError) as error:
            return Attempt(InputError(f"{name} is not defined: {error}"))

    whole = kinds[vary].kind is int
    search = Search(attempt, whole, range_of(span, whole=whole) if sign else None)
    edge = search.edge(textbook, side)
    built = [one for one in search.tried.values() if one.instance is not None]
    if not built:
        raise next(one.refusal for one in search.tried.values() if one.refusal)
    if edge is not None and edge.side != side:
        textbook = condition = None
    found = Threshold(
        instance=built[0].instance,
        eps=tolerance(eps),
        option=vary,
        value=None,
        textbook=textbook if textbook is None or type(textbook) is int else float(textbook),
        textbook_condition=condition,
    )
    if edge is None:
        nearest = min(built, key=lambda one: (one.over_budget, one.contraction))
        unfinished = dict.fromkeys(name for one in built for name in one.unfinished)
        return attrs.evolve(found, reason=str(nearest.refusal), over_budget=tuple(unfinished))
    inside = search.attempt(edge.inside)
    if edge.outside is not None:
        outside = search.attempt(edge.outside)
        telling = [*outside.unfinished, inside.bound or ""][0]
        reason = str(outside.refusals.get(telling, outside.refusal))
        found = attrs.evolve(found, reason=reason, over_budget=outside.unfinished)
    return attrs.evolve(
        found,
        instance=inside.instance,
        value=edge.inside,
        side=edge.side,
        beyond=edge.outside,
        limit=search.limit(edge),
        steps=inside.steps,
        how=inside.how,
    )


class _Unlisted(Problem):
    """Every chain that mixes has a bound from its matrix, so such a bound marks no threshold."""

    @property
    def finite(self) -> Never:
        raise NotApplicable("the states are not listed")


@sharing_traces()
def _attempt(problem: Problem, theorems: list[Entry]) -> Attempt:
    """By a path coupling argument, or failing that by one of the `theorems`."""
    instance = describe_instance(problem.chain, problem.registry)
    if condition := condition_of(problem.chain):
        return Attempt(Declined(f"it holds only if {condition}"), instance)
    best, failures = best_argument(problem, {}, costly=False)
    if best is not None and not best.condition:
        steps = None if best.for_all_graphs else best.steps(problem.eps)
        return Attempt(None, instance, steps, best.how)
    # An argument that could not be tried in one way says nothing, if it failed in another.
    refusals = dict([one for one in failures if "contraction" in one[1].details] or failures)
    chosen = problem.coupling is not None or problem.metric is not None
    if not chosen and max_degree_of(problem.chain) is None:
        # A theorem may spend a whole budget on a better constant, where any proof will do.
        for budget in problem.budget.share(_SHARE_FOR_A_GLANCE), problem.budget:
            unlisted = _Unlisted(
                problem.chain, problem.eps, budget=budget, registry=problem.registry, asked=False
            )
            ways = [(bound.name, partial(_apply, bound, unlisted, theorems)) for bound in theorems]
            if found := min(successes(ways, refusals), default=None):
                return Attempt(None, instance, *found)
    refusal = failures[0][1] if best is None else Declined(f"it holds only if {best.condition}")
    return Attempt(refusal, instance, refusals=refusals)


def _apply(bound: Entry, problem: Problem, theorems: list[Entry]) -> tuple[int, str, str]:
    """The steps that it proves, how, and its name. A numerical bound is struck from the `theorems`."""
    result: Result = problem.build("bound", bound.name).evaluate(problem)
    if result.evidence is Evidence.NUMERICAL:
        theorems.remove(bound)
    if result.evidence is not Evidence.PROVED or result.upper is None or result.start != WORST:
        raise NotApplicable("it proves no upper bound")
    return result.upper, f"by {bound.name}, {result.how}", bound.name


def _textbook(
    entry: Entry, vary: str, given: Mapping[str, object]
) -> tuple[Fraction | float | None, str | None, str | None]:
    """The limit, its side and its condition, if the chain states them for these options.

    Holding slows a contraction but never ends it, so `lazy` moves no limit.
    """
    if (limits := Advice.of(entry.component).textbook_limits) is None:
        return None, None, None
    defaults = {
        option.name: option.convert(option.default)
        for option in entry.options
        if option.name != vary and not (option.required or type(option.default) is attrs.Factory)
    }
    if isinstance(graph := given.get("graph"), AllGraphs):
        given = entry.converted(
            {**given, "graph": f"star:{(bound_of(graph) or 0) + 1}"}, partial=True
        )
    limit, side, condition = limits(**(defaults | dict(given))).get(vary, (None, None, None))
    # A limit that was stated without regard to an option is known only for its default.
    for name in (given.keys() & defaults.keys()) - inspect.signature(limits).parameters.keys():
        if given[name] != defaults[name]:
            return None, side, None
    return limit, side, condition
