"""Tries every bound that can write a certificate, and keeps the best proof."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from functools import partial

import attrs

from mixwell.answers import why_it_never_mixes
from mixwell.budget import PROOF_SECONDS, Listener
from mixwell.commands.choice import successes
from mixwell.commands.proof import Proof, formula_of
from mixwell.commands.proofs_in_time import with_clock
from mixwell.components import describe_instance
from mixwell.compose.all_graphs import max_degree_of
from mixwell.compose.conditions import condition_of, joined
from mixwell.compose.product import sole_factor
from mixwell.compose.tracing.sealing import sharing_traces
from mixwell.errors import Declined, InputError, OverBudget
from mixwell.numbers import Numeral
from mixwell.problem import Problem
from mixwell.proofs.certificates.arguments import Argument, LocalSupport
from mixwell.protocols import Chain, Coupling, Metric
from mixwell.registry import Registry
from mixwell.runner import Named, pose
from mixwell.spaces import describe

Failures = list[tuple[str, Declined]]


@sharing_traces()
def prove(
    chain: Chain,
    eps: Numeral = 0.25,
    *,
    coupling: Named | Coupling | None = None,
    metric: Named | Metric | None = None,
    block: int = 1,
    radius: int | None = None,
    budget: Numeral | None = None,
    registry: Registry | None = None,
    progress: Listener | None = None,
) -> Proof:
    """A path coupling proof that the chain comes within `eps`, or why none was found.

    With no coupling or metric, both are searched for, and `radius` may limit how many moves apart
    adjacent pairs are. `block` steps are coupled at a time. A proof has passed the checker already.

    Args:
        chain: The chain, from `create` or of your own.
        eps: The total variation distance to reach, as a number or as text such as "1/100".
        coupling: A name, a pair of a name and its options, or an object.
        metric: The same, for the metric.
        block: How many steps are coupled as one.
        radius: The most moves between two states that the search calls adjacent.
        budget: The seconds that any one piece of work may be expected to take.
        registry: The components to choose from. By default, those that are installed.
        progress: Called with a label and the share of the work that is done.

    Returns:
        A proof. If it is not `proved`, it has the `reason` and a `counterexample`.

    Examples:
        >>> import mixwell
        >>> proof = prove(mixwell.create("hypercube", dimension=100))
        >>> proof.steps, proof.contraction
        (597, Fraction(99, 100))
    """
    if coupling is None and metric is None:
        chain = sole_factor(chain)
    problem = pose(
        chain,
        eps,
        coupling,
        metric,
        budget or PROOF_SECONDS,
        0,
        registry,
        progress,
        any_graph=True,
        in_time=True,
    )
    options: dict[str, object] = {} if block == 1 else {"block": block}
    if radius is not None:
        options["radius"] = radius
    best, failures = best_argument(problem, options)
    instance = describe_instance(chain, problem.registry)
    unproved = Proof(instance=instance, eps=problem.eps, chain=chain, proved=False, block=block)
    if best is None:
        return _with_reason(unproved, problem, failures)

    from mixwell.proofs.certificates.facts import facts_of
    from mixwell.proofs.certificates.format import certificate_of
    from mixwell.proofs.certificates.instances import store_instance

    chain = problem.chain
    facts = facts_of(best.checked, best.support if isinstance(best.support, LocalSupport) else None)
    condition = joined(best.condition or facts.get("condition"), condition_of(chain))
    stored = store_instance(chain, problem.registry)
    certificate = certificate_of(best, problem.eps, stored, condition)
    proof = attrs.evolve(
        unproved,
        proved=not condition,
        condition=condition,
        steps=certificate["steps"],
        block=best.block,
        contraction=best.rate,
        how=best.how,
        formula=formula_of(facts),
        facts={**facts, "pair_rates": best.details.get("pair_rates")},
        certificate=certificate,
    )
    return with_clock(proof, problem.timed) if problem.timed else proof


def best_argument(
    problem: Problem, options: dict[str, object], *, costly: bool = True
) -> tuple[Argument | None, Failures]:
    """The best that has passed the checker, from the bounds that take these options. Unless `costly`,
    leave out those that come last."""
    chosen = problem.coupling is not None or problem.metric is not None
    entries = [
        entry
        for entry in problem.registry.in_order("bound")
        if entry.planning.argue
        and (entry.planning.uses_choices == chosen or entry.planning.accepts_choices)
        and (entry.planning.any_graph or max_degree_of(problem.chain) is None)
        and options.keys() <= {option.name for option in entry.options}
        and (costly or entry.planning.order <= 0)
    ]
    if not entries:
        raise InputError(f"no installed way to prove takes --{' with --'.join(options)} here")

    def argue(name: str) -> tuple[str, Argument]:
        argument: Argument = problem.build("bound", name, options).argue(problem)
        return name, argument

    def check(argument: Argument) -> Argument:
        with problem.budget.task("checking the proof"):
            _ = argument.checked if argument.for_all_graphs else argument.checked_steps(problem.eps)
        return argument

    refusals: dict[str, Declined] = {}
    found = successes(((entry.name, partial(argue, entry.name)) for entry in entries), refusals)
    ranked = sorted(found, key=lambda one: (bool(one[1].condition), one[1].steps(problem.eps)))
    best = next(successes(((name, partial(check, one)) for name, one in ranked), refusals), None)
    return best, sorted(refusals.items(), key=lambda refusal: not refusal[1].applies)


def _with_reason(unproved: Proof, problem: Problem, failures: Failures) -> Proof:
    def telling(failure: tuple[str, Declined]) -> tuple[bool, bool, Fraction | float]:
        details = failure[1].details
        example = details.get("counterexample", {})
        return "x" not in example, "edges" in example, details.get("contraction", math.inf)

    failures = sorted([one for one in failures if one[1].applies] or failures, key=telling)
    details = failures[0][1].details
    reason = "; ".join(f"{name}: {why}" for name, why in failures)
    reason = reason if len(failures) > 1 else str(failures[0][1])
    if isinstance(failures[0][1], OverBudget):
        reason += ". `analyze` also tries the theorems that write no certificate"
    example = details.get("counterexample")
    with suppress(Declined):
        if (finite := problem.enumerated) is not None and not finite.structure.mixes:
            reason = "the chain never mixes, as {}. Remedy: {}".format(
                *why_it_never_mixes(finite, problem.timed)
            )
            if len(closed := finite.structure.closed) > 1 and "x" not in (example or {}):
                x, y = (describe(problem.chain.space, finite.states[c[0]]) for c in closed[:2])
                details, example = {}, {"x": x, "y": y}
    return attrs.evolve(
        unproved,
        reason=problem.worded(reason),
        counterexample=example,
        contraction=details.get("contraction"),
        facts={"pair_rates": details.get("pair_rates")},
    )
