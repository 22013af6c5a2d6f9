"""How far an option can go while there is still a proof."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import attrs

from mixwell.budget import PROOF_SECONDS, Listener
from mixwell.capabilities import Advice
from mixwell.commands.prove import best_argument
from mixwell.commands.threshold_search import Attempt, Search, Value, range_of
from mixwell.components import describe_instance, did_you_mean, flag
from mixwell.compose.all_graphs import AllGraphs
from mixwell.errors import Declined, InputError, StepError
from mixwell.numbers import Numeral
from mixwell.problem import tolerance
from mixwell.registry import Entry, Registry, installed
from mixwell.results import Displayed
from mixwell.runner import Named, create, pose


@attrs.frozen(kw_only=True)
class Threshold(Displayed):
    """`value` is the `side` ("least" or "most") of `option` with a proof, which gives `steps`.

    `beyond` is the next value tried, which has none; it is None if every value that way had one.
    At the `limit`, if there is one between the two, the contraction is exactly 1. A theorem for all
    graphs has no `steps`.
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

    Proofs are by weighted Hamming distance, unless a coupling or a metric is named. The search
    bisects, to four digits, so it finds one edge of the proved range. `vary` may give the values
    to search, as in "beta=-1..0.5". A value at which there is no chain counts as having no proof.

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

    def attempt(value: Value) -> Attempt:
        try:
            chain = create(name, lazy=lazy, registry=registry, **others, **{vary: value})
            seconds = PROOF_SECONDS if budget is None else budget
            problem = pose(
                chain, eps, coupling, metric, seconds, 0, registry, progress, any_graph=True
            )
            with problem.budget.task(f"trying {flag(vary)} {float(value):g}"):
                best, failures = best_argument(problem, {}, costly=False)
        except (Declined, StepError, InputError) as refusal:
            # There is no chain at this value, as when a probability would pass 1.
            return Attempt(refusal)
        except (ValueError, ArithmeticError) as error:
            return Attempt(InputError(f"{name} is not defined: {error}"))
        instance = describe_instance(chain, registry)
        if best is None:
            return Attempt(failures[0][1], instance)
        if best.condition:
            return Attempt(Declined(f"it holds only if {best.condition}"), instance)
        steps = None if best.for_all_graphs else best.steps(problem.eps)
        return Attempt(None, instance, steps, best.how)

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
        return attrs.evolve(found, reason=str(nearest.refusal))
    inside = search.attempt(edge.inside)
    return attrs.evolve(
        found,
        instance=inside.instance,
        value=edge.inside,
        side=edge.side,
        beyond=edge.outside,
        limit=search.limit(edge),
        steps=inside.steps,
        how=inside.how,
        reason=None if edge.outside is None else str(search.attempt(edge.outside).refusal),
    )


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
        given = entry.converted({**given, "graph": f"star:{graph.max_degree + 1}"}, partial=True)
    limit, side, condition = limits(**(defaults | dict(given))).get(vary, (None, None, None))
    # A limit that was stated without regard to an option is known only for its default.
    for name in (given.keys() & defaults.keys()) - inspect.signature(limits).parameters.keys():
        if given[name] != defaults[name]:
            return None, side, None
    return limit, side, condition
