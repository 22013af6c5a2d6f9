"""A single-site chain that states its target, and has the rest derived."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, get_args

import attrs

from mixwell.capabilities import Weights
from mixwell.compose.all_graphs import AllGraphs, bound_of, stars_for
from mixwell.compose.changes import read_for_good
from mixwell.compose.sites import SiteChain
from mixwell.compose.stated_targets import as_stated
from mixwell.compose.supports import safe_constraint, support_of, supported_target
from mixwell.delegation import delegated, owner_of
from mixwell.engine.local.steppers import ClusterStepper, SiteStepper
from mixwell.errors import InputError, StepError
from mixwell.graph import Array, Graph
from mixwell.numbers import Number
from mixwell.protocols import Chain, State
from mixwell.sealed.seal import CLUSTER_RULES, Sealed
from mixwell.sealed.targets import Target
from mixwell.spaces import Assignments

Rule = Literal["heat-bath", "metropolis", "swendsen-wang", "wolff"]


class Model(SiteChain):
    """Base for a chain that is given by its `target`.

    Its space, weights and update follow from that, and so do its influences, perfect samples and
    counts. They cannot disagree with the step. Under the `rule` "swendsen-wang" or "wolff", a step
    moves whole clusters of an Ising-like or Potts-like target.
    """

    if TYPE_CHECKING:

        @property
        def rule(self) -> str: ...
    else:
        rule = "heat-bath"

    flips = False
    """Whether the rule "metropolis" proposes only values other than the present one."""

    @property
    @abstractmethod
    def target(self) -> Target:
        """The law that is wanted, as `Pairwise` or `Factors`. Make it a `cached_property`."""

    @cached_property
    def _stated(self) -> tuple[Target, Graph]:
        """`target` as data, and the graph that the model's own code may see."""
        stated = as_stated(target := read_for_good(self, "target"))
        return stated, target.graph if isinstance(target.graph, AllGraphs) else stated.graph

    @cached_property
    def graph(self) -> Graph:
        return self._stated[1]

    @cached_property
    def values(self) -> Sequence[int]:
        return self._stated[0].values

    @cached_property
    def space(self) -> Assignments:
        return support_of(*self._stated)

    @cached_property
    def kinds(self) -> Array:
        graph = self._stated[1]
        return graph if isinstance(graph, AllGraphs) else self._by_sites.site_kinds  # type: ignore[return-value]

    def _seal(self, rule: str) -> Sealed:
        (target, graph), space = self._stated, self.space
        return Sealed(
            graph=target.graph,
            values=target.values,
            rule=rule,
            target=target,
            flips=bool(read_for_good(self, "flips")),
            allowed=safe_constraint(space, graph, target.values),
            max_degree=bound_of(graph),
        )

    @cached_property
    def _by_sites(self) -> SiteStepper:
        rule = "metropolis" if read_for_good(self, "rule") == "metropolis" else "heat-bath"
        return SiteStepper(self._seal(rule), self.space, self.compiles)

    @cached_property
    def _by_clusters(self) -> ClusterStepper:
        """On a space that is not the target's, it has the step but not the seal."""
        fits = supported_target(self.space) is self._stated[0]
        space = self.space if fits else support_of(*self._stated)
        stepper = ClusterStepper(self._seal(read_for_good(self, "rule")), space, self.compiles)
        _ = stepper.cluster_move
        return stepper

    @delegated
    def update(self) -> Callable[..., int]:
        """The vertex's new value, by heat-bath or Metropolis for the target."""
        target, graph = self._stated[0], stars_for(self.graph)
        same = graph is target.graph or graph.digest == target.graph.digest
        if not same or self.values != target.values:
            raise StepError("a model's graph and values must be those of its target")
        return self._by_sites.update

    @delegated
    def step(self) -> Callable[..., object]:
        """Moves clusters or updates a picked vertex, as the `rule` says."""
        if self.rule in CLUSTER_RULES:
            return self._by_clusters.step  # type: ignore[no-any-return]
        if owner_of(step := super().step) is self._by_sites:
            _require_known(self.rule)
        return step  # type: ignore[no-any-return]

    def weight(self, state: State) -> Number:
        return self._stated[0].weight(state)


def _require_known(rule: str) -> None:
    if rule not in get_args(Rule):
        raise InputError(f"unknown rule {rule!r}; choose from {', '.join(get_args(Rule))}")


def target_of(chain: Chain) -> Target | None:
    """The target that a model states, if its space holds just that target's states."""
    if not isinstance(chain, Model):
        return None
    return chain._stated[0] if supported_target(chain.space) is chain._stated[0] else None


def weight_of(chain: Chain) -> Callable[[State], Number] | None:
    """The function that weighs a state, from a model's target or the chain's own `weight`; or None."""
    return chain._stated[0].weight if isinstance(chain, Model) else Weights.of(chain).weight


@attrs.frozen(eq=False)
class TargetChain(Model):
    """The chain of a target, for use in Python."""

    target: Target = attrs.field()
    rule: Rule = "heat-bath"


def chain_from_target(target: Target, rule: Rule = "heat-bath") -> Model:
    """A chain for the `target` that updates a random vertex by the `rule`, or makes that cluster move.

    >>> import mixwell
    >>> pair = mixwell.Pairwise(mixwell.as_graph("path:2"), (0, 1), mixwell.Alike(3))
    >>> mixwell.transitions(chain_from_target(pair), (0, 0))[0, 1]
    Fraction(1, 8)
    """
    _require_known(rule)
    chain = TargetChain(target, rule)
    _ = chain.step  # A rule that has no meaning for the target is refused now.
    return chain
