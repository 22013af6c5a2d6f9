"""Bounds from the second eigenvalue or singular value."""

from __future__ import annotations

from fractions import Fraction

import mixwell
from mixwell import Declined, Evidence, NotApplicable, Problem, Result, show
from mixwell.numbers import steps_still_above


@mixwell.component
class Spectral:
    """Lower and upper bounds from the spectrum.

    For any chain d(t) ≥ ½ λ*ᵗ, where λ* is the largest modulus of an eigenvalue other than the top
    one. For an irreducible chain d(t) ≤ ½ σᵗ √((1 − π_min)/π_min), where σ is the second singular
    value of diag(√π) P diag(1/√π); if the chain is reversible, σ = λ* (Diaconis and Stroock 1991;
    Fill 1991).

    >>> mixwell.analyze(mixwell.create("walk", graph="petersen"), bounds="spectral").mixing_time
    Bracket(lower=2, upper=5)
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        earlier = [] if problem.asked else problem.findings
        for row in earlier:
            if "most_gap" in row.details:
                raise NotApplicable(f"not needed: {row.name} has found the gap")
        finite = problem.mixing
        spectrum = finite.spectrum
        if any("slowest_start" in row.details and row.upper is None for row in earlier):
            # Its lower bound could add nothing, so it declines at once if it has no upper one.
            _ = spectrum.ceiling
        rate, allowance = map(Fraction, spectrum.floor)
        lower = 0
        if len(finite) > 1:
            lower = steps_still_above(rate, Fraction(1, 2), problem.eps + allowance)
        details: dict[str, object] = {"reversible": spectrum.symmetric}
        how = "the spectrum"
        if allowance < 1e-6 and (spectrum.symmetric or rate):
            details["absolute_gap"] = 1 - spectrum.estimate
            if spectrum.estimate < 1 - 1e-12:
                how = f"absolute gap {show(1 - spectrum.estimate)}"
        try:
            upper = spectrum.steps_at_rate(spectrum.ceiling, problem.eps)
        except Declined as reason:
            if lower <= 1:
                raise
            how += f"; no upper bound: {reason}"
            return Result(evidence=Evidence.NUMERICAL, lower=lower, how=how, details=details)
        details["rate"] = spectrum.ceiling
        if not spectrum.symmetric:
            how = f"not reversible; second singular value {show(spectrum.ceiling)}"
        also = problem.from_listed_rate(spectrum.ceiling)
        return Result(
            evidence=Evidence.NUMERICAL,
            lower=lower,
            upper=upper,
            how=how,
            details=details,
            also=also,
            transfer=spectrum.decay(spectrum.ceiling, "the spectrum"),
        )
