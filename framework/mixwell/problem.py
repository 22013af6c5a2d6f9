"""What a bound is asked about, and how that is named in a result."""

from __future__ import annotations

import copy
import math
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

import attrs

from mixwell.budget import Budget
from mixwell.capabilities import Advice, Pairing
from mixwell.components import fields_of
from mixwell.compose.local import plain_base
from mixwell.continuous import ContinuousChain
from mixwell.engine.lazy import split_laziness
from mixwell.errors import Declined, InputError, NotApplicable, located
from mixwell.numbers import (
    Ball,
    Number,
    Numeral,
    exact,
    exp,
    lower,
    show,
    steps_still_above,
    steps_to_shrink,
    to_arb,
    to_ball,
    upper,
)
from mixwell.protocols import Chain, Coupling, Metric
from mixwell.registry import Registry, installed
from mixwell.results import GIVEN, Bracket, Evidence, Finding, Result
from mixwell.transfers import Decay, in_words_of_time

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from mixwell.finite import FiniteChain
    from mixwell.start import Start


Family = TypeVar("Family")
_NARROW = 1.001


def tolerance(value: Numeral) -> Fraction:
    with located("--eps"):
        eps = exact(value)
    if not 0 < eps < 1:
        raise InputError(f"--eps must lie strictly between 0 and 1, not {show(eps)}")
    return eps


@attrs.define(eq=False)
class _Work:
    """What has been computed for a problem, under whatever budget."""

    finite: FiniteChain | None = None
    refusal: Declined | None = None
    """Why the chain was not listed, within `refused_within` seconds."""
    refused_within: float = 0
    slowness: float | None = None


@attrs.define(eq=False, slots=False)
class Problem:
    """What a bound is asked about: a `chain` and `eps`, with any `coupling`, `metric` and `start`.

    The states and matrix are computed on first use, once for all bounds. `under(budget)` gives
    the same problem with another budget.
    """

    chain: Chain
    eps: Fraction = attrs.field(default=Fraction(1, 4), converter=tolerance)
    coupling: Coupling | None = None
    metric: Metric | None = None
    budget: Budget = attrs.field(factory=Budget)
    seed: int = 0
    registry: Registry = attrs.field(factory=installed)
    executor: Executor | None = None
    """Where to run replicates; None for all local cores."""
    asked: bool = True
    """False if the bound is being tried only because none was named."""
    known: Bracket = attrs.field(factory=Bracket)
    """What the bounds before this one have established."""
    findings: list[Finding] = attrs.field(factory=list)
    """The rows of the bounds before this one."""
    start: Start | None = None
    """The start that the user gave, if any. A result that is only about it has `start="given"`."""
    known_from_start: Bracket = attrs.field(factory=Bracket)
    """As `known`, for that start."""
    timed: ContinuousChain | None = None
    """In continuous time, the user's chain. `chain` is then what steps at its clock's rings, and
    `known` and `findings` hold times."""
    shared: dict[object, Any] = attrs.field(factory=dict, init=False)
    """Where bounds that do the same work keep it for each other, under a key of their own."""
    _work: _Work = attrs.field(factory=_Work, init=False)

    def under(self, budget: Budget) -> Self:
        """A copy with another budget. What either of them computes is known to both."""
        problem = copy.copy(self)
        problem.budget = budget
        return problem

    @property
    def enumerated(self) -> FiniteChain | None:
        """The listed chain, if some bound has asked for it already."""
        return self._work.finite

    @cached_property
    def base(self) -> Chain:
        """The chain without its laziness."""
        return plain_base(self.chain)

    @property
    def budget_for_runs(self) -> Budget:
        """The budget, cut in proportion if the step is far slower than its estimate."""
        from mixwell.engine.running.probe import probe

        if self._work.slowness is None:
            self._work.slowness = probe(self.base, self.chain.space.member()).slowness
        return self.budget.share(1 / self._work.slowness)

    def build(self, kind: str, name: str, options: Mapping[str, object] | None = None) -> Any:
        """An installed coupling, metric or bound, made for this problem.

        Its field `chain` gets `base`, or the chain itself if the class sets `sees_laziness`. Fields
        named `metric` and `problem` get the chosen metric, if any, and this problem.
        """
        entry = self.registry.locate(kind, name)
        offered = {"metric": self.metric, "problem": self}
        given = {o.name: offered[o.name] for o in entry.options if offered.get(o.name) is not None}
        chain = self.chain if Pairing.of(entry.component).sees_laziness else self.base
        return entry.build({**given, **(options or {})}, chain)

    def default(self, kind: Literal["coupling", "metric"]) -> str:
        """The name that the chain suggests, or else the first installed one that `suits` it."""
        advice = Advice.of(self.base)
        if name := advice.default_coupling if kind == "coupling" else advice.default_metric:
            return name
        for entry in self.registry.in_order(kind):
            if entry.planning.suits and entry.planning.suits(self.base):
                return entry.name
        raise Declined(f"no installed {kind} suits this chain; name one with --{kind}")

    def chosen_coupling(self) -> Coupling:
        """The coupling that the user chose, or else the default."""
        coupling: Coupling = self.coupling or self.build("coupling", self.default("coupling"))
        return coupling

    def chosen_metric(self) -> Metric:
        """The metric that the user chose, or that their coupling was made with, or else the default."""
        metric = self.metric or fields_of(self.coupling).get("metric")
        return self.build("metric", self.default("metric")) if metric is None else metric

    def of_family(self, family: type[Family], name: str) -> Family:
        """`base`, if it is of just the class `family`, since a subclass may step in another way.
        Otherwise it raises `NotApplicable`, with the family's `name`."""
        if type(self.base) is not family:
            raise NotApplicable(f"it is for {name}")
        return self.base

    def from_rate(self, rate: Fraction, start: int, why: str) -> Result:
        """The `Result` for a proof of d(t) ≤ start × rateᵗ for `base`. Holding slows that in
        proportion."""
        rate = self.slowed(rate)
        return Result(
            evidence=Evidence.PROVED,
            upper=steps_to_shrink(rate, start, self.eps),
            how=f"{why}, so d(t) ≤ {start:,} × ({show(rate, up=True)})ᵗ",
            details={"rate": rate},
            transfer=Decay(start, 1 - rate, why),
        )

    def from_spectrum(
        self,
        gap: Number,
        log_rarity: Number,
        why: str,
        details: Mapping[str, object] | None = None,
        *,
        negative: Number = 0,
    ) -> Result:
        """The `Result` for a proof that `base` is reversible, with at least this `gap` and no
        eigenvalue below −`negative`. `log_rarity` is a Λ ≥ ln(1/π_min), or 0 for one state.

        Then d(t) ≤ ½ σᵗ e^(Λ/2), where σ is the larger of 1 − gap and `negative`, after holding.
        The details give 1 − σ as "reversible_gap", on which `expect` rests an interval.
        """
        rarity, least = upper(log_rarity), lower(gap)
        rate = max(self.slowed(1 - least), -self.slowed(-upper(negative)), Fraction(0))
        if rarity and rate >= 1:
            cause = "no gap was proved" if least <= 0 else "an eigenvalue may be −1; add --lazy 1/2"
            raise Declined(f"{why}, but {cause}")

        def steps(rarity: Fraction) -> int:
            if rate and rarity:
                return steps_to_shrink(rate, exp(rarity / 2) / 2, self.eps)
            return min(1, math.ceil(rarity))

        def decay(rarity: Fraction) -> Decay:
            return Decay(exp(rarity / 2) / 2, 1 - rate, why)

        return Result(
            evidence=Evidence.PROVED,
            upper=steps(rarity),
            also=self.by_start_weight(steps, rarity, decay),
            how=f"{why}, so d(t) ≤ ½ e^({show(rarity / 2, up=True)}) × ({show(rate, up=True)})ᵗ",
            details={
                **(details or {}),
                "least_gap": float(1 - self.slowed(1 - least)),
                "reversible_gap": math.nextafter(max(0.0, float(1 - rate)), 0),
                "log_rarity": float(rarity),
            },
            transfer=decay(rarity),
        )

    def from_entropy(
        self,
        share: Number,
        log_rarity: Number,
        why: str,
        details: Mapping[str, object] | None = None,
    ) -> Result:
        """The `Result` for a proof that each step of `base` removes this `share` κ of KL(ν‖π), for
        every ν. `log_rarity` is a Λ ≥ ln(1/π_min), or 0 for one state.

        Then d(t)² ≤ ½ Λ (1 − κ)ᵗ by Pinsker's inequality. Holding lowers κ in proportion.
        """
        rarity, rate = upper(log_rarity), self.slowed(1 - min(lower(share), Fraction(1)))
        if rarity and rate >= 1:
            raise Declined(f"{why}, but no loss of entropy was proved")

        def steps(rarity: Fraction) -> int:
            return steps_to_shrink(rate, rarity / 2, self.eps**2)

        def decay(rarity: Fraction) -> Decay:
            return Decay(rarity / 2, 1 - rate, why, power=2)

        return Result(
            evidence=Evidence.PROVED,
            upper=steps(rarity),
            also=self.by_start_weight(steps, rarity, decay),
            how=f"{why}, so d(t)² ≤ {show(rarity / 2, up=True)} × ({show(rate, up=True)})ᵗ",
            details={
                **(details or {}),
                "entropy_share": float(1 - rate),
                "log_rarity": float(rarity),
            },
            transfer=decay(rarity),
        )

    def by_start_weight(
        self,
        steps: Callable[[Fraction], int],
        log_rarity: Fraction,
        decay: Callable[[Fraction], Decay] | None = None,
    ) -> dict[str, Result]:
        """A result's `also`, from the given start. `steps` bounds τ given a Λ such as `log_rarity`.

        From a law ν, ln Σ ν²/π does as well: it bounds both the L² distance and the entropy.
        `decay` gives the transfer to continuous time for a Λ.
        """
        if self.start is None or (found := self._start_rarity()) is None:
            return {}
        if (rarity := max(Fraction(0), Fraction(found[0]))) >= log_rarity:
            return {}
        how = f"the same, with the start's own weight: Λ = {show(float(rarity), up=True)}"
        transfer = attrs.evolve(decay(rarity), why=how) if decay else None
        return {
            "start": Result(
                evidence=found[1], upper=steps(rarity), start=GIVEN, how=how, transfer=transfer
            )
        }

    def _start_rarity(self) -> tuple[float, Evidence] | None:
        from mixwell.proofs import stationary_target

        assert self.start is not None
        with suppress(Declined):
            if self.enumerated is not None:
                return self.start.rarity_in(self.finite), Evidence.NUMERICAL
            target, condition = stationary_target(self.chain, self.budget.share(1 / 4))
            return None if condition else (self.start.rarity_under(target), Evidence.PROVED)
        return None

    def from_listed_rate(self, rate: float | Fraction) -> dict[str, Result]:
        """`by_start_weight`, given at least the second singular value of the listed chain."""

        def steps(rarity: Fraction) -> int:
            return steps_to_shrink(Fraction(rate), exp(rarity / 2) / 2, self.eps)

        def decay(rarity: Fraction) -> Decay:
            return Decay(exp(rarity / 2) / 2, 1 - Fraction(rate), "")

        return self.by_start_weight(steps, Fraction(-self.finite.stationary.logs.min()), decay)

    def from_gap(self, gap: float, how: str, details: Mapping[str, object] | None = None) -> Result:
        """The `Result` for a proof that the listed chain's `gap` is at least this. Negative
        eigenvalues, and a chain that is not reversible, are allowed for."""
        from mixwell.finite import Flows

        rate, argument = Flows(self.mixing).rate(gap)
        return Result(
            evidence=Evidence.NUMERICAL,
            upper=self.finite.spectrum.steps_at_rate(rate, self.eps),
            how=how,
            details={**(details or {}), "least_gap": gap, "rest_of_spectrum": argument},
            transfer=self.finite.spectrum.decay(rate, how),
        )

    def least_by_eigenfunction(
        self, height: Number, rate: Number, jump: Number, slack: Number = 0
    ) -> int:
        """Wilson's lower bound on τ, for a proof that at every state of `base` a function Φ has
        |PΦ − `rate` × Φ| ≤ `slack` and E(Φ(X₁) − Φ(x))² ≤ `jump`. Somewhere |Φ| ≥ `height`.

        With no slack the rate is an eigenvalue, and d(t) ≥ ½ rateᵗ is used if that is better.
        """
        moving = to_ball(split_laziness(self.chain)[1])
        gap = moving * (1 - rate)
        if lower(gap) <= 0 or lower(1 - gap) <= 0:
            return 0
        shift = moving * slack / gap
        variance = upper(moving * jump / (gap * (2 - gap)))
        deviation = shift + Ball(to_arb(variance).sqrt())
        goal = 2 * shift + 2 * deviation * Ball(to_arb(self.eps / (1 - self.eps)).sqrt())
        steps = steps_still_above(1 - gap, height, upper(goal)) if upper(goal) else 0
        if upper(slack) or lower(height) <= 0:
            return steps
        return max(steps, steps_still_above(1 - gap, Fraction(1, 2), self.eps))

    def slowed(self, rate: Fraction) -> Fraction:
        """The chain's contraction rate, given that of `base`."""
        return 1 - split_laziness(self.chain)[1] * (1 - rate)

    @property
    def finite(self) -> FiniteChain:
        """The enumerated chain. Declines if that is over the budget."""
        work = self._work
        if work.finite is None and self.budget.seconds > work.refused_within:
            from mixwell.finite import enumerate_chain

            try:
                with self.budget.clock("listing the chain"):
                    work.finite = enumerate_chain(self.chain, self.budget)
            except Declined as refusal:
                work.refusal, work.refused_within = refusal, self.budget.seconds
                # Its frames would keep all that had been listed.
                traceback.clear_frames(refusal.__traceback__)
        if work.finite is None:
            assert work.refusal is not None
            raise work.refusal
        return work.finite.under(self.budget)

    def worded(self, account: object) -> str:
        """What is said of work on `chain`, with times for its counts of steps if the user's are."""
        return in_words_of_time(str(account), self.timed.rings) if self.timed else str(account)

    def skip_if_settled(self, instead: str) -> None:
        """Decline, naming what the user can do `instead`, if τ is known and nobody asked for more."""
        chosen = self.asked or self.coupling is not None or self.metric is not None
        if not chosen and self.settled:
            raise NotApplicable(f"not needed, as τ is known; {instead}")

    @property
    def settled(self) -> bool:
        """Whether τ is known exactly, or a time to within 0.1%, from the start that was asked about."""
        known = self.known if self.start is None else self.known_from_start
        if self.timed and known.upper and known.lower:
            return bool(known.upper <= _NARROW * known.lower)
        return known.upper is not None and known.lower == known.upper

    @property
    def mixing(self) -> FiniteChain:
        """As `finite`, but also declines if the chain never mixes."""
        if not self.finite.structure.mixes:
            raise Declined("the chain never mixes")
        return self.finite
