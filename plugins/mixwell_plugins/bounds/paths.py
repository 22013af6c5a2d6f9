"""Bounds from routing pairs of states along the chain's moves."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, cast

import attrs

import mixwell
from mixwell import Advice, Chain, Declined, InputError, NotApplicable, Problem, Result, State, show
from mixwell_plugins.bounds.geometric import AFTER_THE_SHARP_ONES, briefly, described

if TYPE_CHECKING:
    from mixwell.finite import Flows


@mixwell.component
class _Routed:
    paths: Callable[[State, State], Iterable[State]] | None = None
    """The states on the way from x to y, both included."""
    routing: Literal["shortest", "bit-fixing"] | None = None
    """Spread each pair over its shortest paths, or correct the vertices in order. The default is
    the chain's own canonical_path if it has one, bit-fixing if no edge joins the vertices, as in
    the hypercube, and else shortest."""

    order = AFTER_THE_SHARP_ONES

    def __attrs_post_init__(self) -> None:
        if self.paths is not None and not callable(self.paths):
            raise InputError("paths must be a function of two states")
        if self.paths is not None and self.routing is not None:
            raise InputError("give paths or routing, not both")

    def route(
        self, problem: Problem, flows: Flows, other: Flows | None = None
    ) -> tuple[float, str, dict[str, object]]:
        """The congestion, with words and details."""
        from mixwell_plugins.bounds.routing import congestion

        free = isinstance(space := problem.chain.space, mixwell.Assignments) and not space.graph.m
        default = Advice.of(problem.base).canonical_path or ("bit-fixing" if free else "shortest")
        paths = self.paths or self.routing or default
        found, finite = congestion(flows, paths, other), flows.finite
        name = paths if isinstance(paths, str) else "the given"
        how = f"{name} paths have congestion {show(found.value)}"
        if problem.asked:
            how += ", at the move from {} to {}".format(*finite.pair_text(found.tail, found.head))
        move = {"from": described(finite, found.tail), "to": described(finite, found.head)}
        return found.value, how, {"congestion": found.value, "congested_move": move}


@mixwell.component
class CanonicalPaths(_Routed):
    """A path between each pair of states, and the move that they crowd most.

    The congestion is the largest Σ π(x) π(y) × length over the paths through a move, divided by its
    flow Q. The gap is at least 1/congestion (Diaconis and Stroock 1991; Sinclair 1992).

    >>> cube = mixwell.create("hypercube", dimension=5)
    >>> round(mixwell.analyze(cube, bounds="canonical-paths").bounds[0].details["congestion"], 6)
    15.0
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        finite = problem.mixing
        from mixwell.finite import Flows

        with briefly(problem) as brief:
            flows = Flows(finite.under(brief.budget))
            value, how, details = self.route(brief, flows)
            return brief.from_gap(1 / value, how, details)


@mixwell.component
class Comparison(_Routed):
    """The gap of another chain on the same states, carried over by routing its moves.

    With B the largest Σ Q′(x, y) × length over the paths through a move, divided by its flow Q,
    gap ≥ gap′ / (B max π/π′) (Diaconis and Saloff-Coste 1993). gap′ is computed, not assumed.

    >>> sets = mixwell.create("independent-sets", graph="cycle:5")
    >>> report = mixwell.analyze(sets, bounds=[("comparison", {"against": "rule=metropolis"})])
    >>> round(report.bounds[0].details["congestion"], 6)
    2.0
    """

    against: Any = None
    """The other chain, as changes to this one's options, such as rule=drag,fugacity=2. In Python
    it may be any chain."""

    def evaluate(self, problem: Problem) -> Result:
        if self.against is None:
            raise NotApplicable("it needs a chain to compare with: give --against")
        # Holding halves the flows and the gap alike, and leaves no negative eigenvalues.
        slowed = mixwell.Lazy(self._other_chain(problem), Fraction(1, 2))
        finite = problem.mixing
        from mixwell.finite import Flows, enumerate_chain
        from mixwell_plugins.bounds.routing import positions_in

        flows = Flows(finite)
        try:
            other = Flows(enumerate_chain(slowed, problem.budget))
            gap = 1 - other.finite.spectrum.ceiling
            if gap <= 0:
                raise Declined("its gap is too small for floating point")
        except Declined as reason:
            raise Declined(f"the other chain is of no use: {reason}", reason.details) from None
        ratios = flows.masses / other.masses[positions_in(other.finite, finite)]
        excess = float(ratios.max()) * flows.slack * other.slack
        value, _, details = self.route(problem, flows, other)
        move = cast(dict[str, object], details["congested_move"])
        how = f"the other chain's gap {show(2 * gap)}, B = {show(2 * value)} at the move from "
        how += f"{move['from']} to {move['to']}, and max π/π′ = {excess:.6g}"
        details |= {"congestion": 2 * value, "other_gap": 2 * gap, "mass_ratio": excess}
        return problem.from_gap(gap / (value * excess), how, details)

    def _other_chain(self, problem: Problem) -> Chain:
        if isinstance(self.against, Chain):
            return self.against
        changes = [change.partition("=") for change in str(self.against).split(",")]
        if not all(sign for _, sign, _ in changes):
            raise InputError(f"--against takes changes such as rule=drag, not {self.against!r}")
        base = problem.base
        try:
            entry = problem.registry.find("chain", problem.registry.name_of(base))
        except InputError:
            raise InputError(
                "this chain has no options to change; pass a chain as against"
            ) from None
        fields = [field for field in attrs.fields(entry.component) if field.init]
        options = {field.alias: getattr(base, field.name) for field in fields}
        options |= {name.strip(" -").replace("-", "_"): value for name, _, value in changes}
        return mixwell.create(entry.name, registry=problem.registry, **options)
