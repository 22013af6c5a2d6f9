"""Proofs in continuous time. Their certificate is about one ring of the clock, and has a `clock`
with the rate of those rings and the time that follows."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeVar

import attrs

from mixwell.commands.proof import Proof
from mixwell.components import describe_instance
from mixwell.components.scripts import is_script
from mixwell.continuous import Continuous, ContinuousChain, clock_rate
from mixwell.engine.lazy import split_laziness
from mixwell.numbers import exact
from mixwell.protocols import Chain
from mixwell.registry import Registry
from mixwell.transfers import Decay

Found = TypeVar("Found", bound=Proof)


def in_time(found: Found, rings: Fraction) -> Found:
    """From what the checker established, with a time in place of the steps."""
    assert found.contraction is not None
    assert found.eps is not None
    decay = Decay.in_blocks(found.facts["spread"], found.contraction, found.block or 1, found.how)
    facts = {**found.facts, "rings": rings, "decay": decay.formula(rings)}
    time = decay.time(found.eps, rings)
    return attrs.evolve(
        found, steps=None, time=time, facts=facts, how=decay.how(rings) * bool(found.how)
    )


def with_clock(proof: Proof, chain: ContinuousChain) -> Proof:
    proof = in_time(proof, chain.rings)
    parts = list((proof.certificate or {}).items())
    clock = "clock", {"rate": str(chain.rings), "time": repr(proof.time)}
    return attrs.evolve(proof, certificate=dict([*parts[:4], clock, *parts[4:]]))


def under_clock(
    certificate: Mapping[str, Any], chain: Chain | str | None, registry: Registry
) -> Chain | str | None:
    """The discrete chain that the certificate must be about, if the given one is continuous."""
    from mixwell.checker.claims import need

    given = (
        registry.locate("chain", chain).ready
        if isinstance(chain, str) and is_script(chain)
        else chain
    )
    if not isinstance(given, ContinuousChain):
        return chain
    same = "clock" in certificate and _clock_of(certificate)[0] == given.rings
    need(same, "the certificate is not about a chain in continuous time with this clock")
    return given.discrete


def _clock_of(certificate: Mapping[str, Any]) -> tuple[Fraction, Fraction]:
    from mixwell.checker.claims import need

    clock = certificate["clock"]
    fits = type(clock) is dict and {type(clock.get("rate")), type(clock.get("time"))} == {str}
    need(
        fits and certificate["steps"] is not None,
        "the certificate is damaged: its clock is misshapen",
    )
    return clock_rate(clock["rate"]), exact(clock["time"])


def with_checked_clock(verdict: Found, subject: Chain | None, registry: Registry) -> Found:
    """Raises `Rejected` unless the time follows from the contraction that was checked."""
    from mixwell.checker.claims import need

    rings, claimed = _clock_of(verdict.certificate or {})
    verdict = in_time(verdict, rings)
    need(
        claimed >= exact(verdict.time or 0),
        f"the contraction gives the time {verdict.time}, and no less",
    )
    if subject is None:
        return verdict
    base, moving = split_laziness(subject)
    instance = describe_instance(Continuous(base, moving * rings), registry)
    return attrs.evolve(verdict, instance=instance)
