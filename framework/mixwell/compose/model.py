"""A single-site chain that states its target, and has the rest derived."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeGuard, get_args

import attrs

from mixwell.capabilities import Weights
from mixwell.compose.sites import SiteChain, is_single_site
from mixwell.compose.supports import is_support, support_of
from mixwell.engine.kernel import kernel
from mixwell.engine.local.cluster_moves import CLUSTER_RULES, ClusterMove, derive_cluster_move
from mixwell.engine.local.site_updates import SiteUpdate, derive_update
from mixwell.engine.local.sites import Site
from mixwell.engine.local.tabulated import BySum, UpToDegree, tabulated
from mixwell.errors import InputError, StepError
from mixwell.graph import Array, Graph
from mixwell.numbers import Number
from mixwell.protocols import Chain, Draw, State
from mixwell.sealed.targets import Target
from mixwell.spaces import Assignments

INDEXES_SAFELY = True

Rule = Literal["heat-bath", "metropolis", "swendsen-wang", "wolff"]


@kernel
def _cluster_step(model: Model, x: list[int], draw: Draw) -> list[int]:
    model.cluster_move.move(x, draw)
    return x


class _StepOfRule:
    """Looked up like a method, so that a subclass may override it and still call it."""

    def __get__(self, model: Model | None, kind: type | None = None) -> Any:
        by_clusters = model is not None and model.rule in CLUSTER_RULES
        return (_cluster_step if by_clusters else SiteChain.step).__get__(model, kind)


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

    step: Any = _StepOfRule()

    @property
    @abstractmethod
    def target(self) -> Target:
        """Make it a `cached_property`."""

    @cached_property
    def stated(self) -> Target:
        """`target`, fixed once."""
        if not isinstance(target := self.target, Target):
            raise StepError("a model's target must be a mixwell.Pairwise or a mixwell.Factors")
        return target.levelled()

    @cached_property
    def graph(self) -> Graph:
        return self.stated.graph

    @cached_property
    def values(self) -> Sequence[int]:
        return self.stated.values

    @cached_property
    def space(self) -> Assignments:
        return support_of(self.stated)

    @cached_property
    def plain_update(self) -> SiteUpdate:
        if is_single_site(self) and type(self).update is Model.update:
            _require_known(self.rule)
        return derive_update(self.stated, metropolis=self.rule == "metropolis", flips=self.flips)

    @cached_property
    def kinds(self) -> Array:
        return self.plain_update.kinds

    @cached_property
    def quick_update(self) -> SiteUpdate | BySum | UpToDegree:
        # It reads its tables unchecked.
        if not _fits_its_target(self):
            raise StepError("a model's graph, values and kinds must be those of its target")
        return tabulated(self.plain_update, self.stated)

    def check_rule(self) -> None:
        """Refuse a cluster rule that has no meaning for the target now, and not at the first step."""
        if self.rule in CLUSTER_RULES:
            _ = self.cluster_move

    @cached_property
    def cluster_move(self) -> ClusterMove:
        return derive_cluster_move(self.stated, self.rule)

    @property
    def reads_per_update(self) -> float:
        return 4 + self.plain_update.reads(2 * self.graph.m / self.graph.n, len(self.values))

    def update(self, site: Site, draw: Draw) -> int:
        return self.quick_update.update(site, draw)

    def weight(self, state: State) -> Number:
        return self.stated.weight(state)


def _require_known(rule: str) -> None:
    if rule not in get_args(Rule):
        raise InputError(f"unknown rule {rule!r}; choose from {', '.join(get_args(Rule))}")


def _fits_its_target(model: Model) -> bool:
    target = model.stated
    same = model.graph is target.graph and model.values == target.values
    return same and model.kinds is model.plain_update.kinds


def is_derived(chain: object) -> TypeGuard[Model]:
    """Whether the step and the space are wholly those that the chain's target gives."""
    if not (is_single_site(chain) and isinstance(chain, Model)):
        return False
    parts = "plain_update", "quick_update"
    inherited = all(getattr(type(chain), part) is getattr(Model, part) for part in parts)
    derived = inherited and getattr(chain.update, "__func__", None) is Model.update
    return derived and _fits_its_target(chain) and is_support(chain.space, chain.stated)


def moves_clusters(chain: object) -> TypeGuard[Model]:
    """Whether the step is wholly the cluster move that the chain's `rule` derives from its target,
    on that target's space."""
    if not (isinstance(chain, Model) and getattr(chain.step, "__func__", None) is _cluster_step):
        return False
    inherited = type(chain).cluster_move is Model.cluster_move
    return inherited and is_support(chain.space, chain.stated)


def weight_of(chain: Chain) -> Callable[[State], Number] | None:
    """A model's target, or else the weights that the chain declares."""
    return chain.stated.weight if isinstance(chain, Model) else Weights.of(chain).weight


@attrs.frozen(eq=False)
class TargetChain(Model):
    """The chain of a target, for use in Python."""

    target: Target = attrs.field()
    rule: Rule = "heat-bath"


def chain_from_target(target: Target, rule: Rule = "heat-bath") -> Model:
    """Pick a vertex uniformly and update it by this rule, or make that cluster move.

    >>> import mixwell
    >>> pair = mixwell.Pairwise(mixwell.as_graph("path:2"), (0, 1), mixwell.Alike(3))
    >>> mixwell.transitions(chain_from_target(pair), (0, 0))[0, 1]
    Fraction(1, 8)
    """
    _require_known(rule)
    chain = TargetChain(target, rule)
    chain.check_rule()
    return chain
