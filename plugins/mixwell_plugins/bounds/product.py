"""The spectrum of a product, from its factors'."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import cache

import mixwell
from mixwell import Chain, Declined, Evidence, NotApplicable, Problem, Result, show
from mixwell.numbers import steps_to_shrink


@mixwell.component
class ProductSpectrum:
    """For a product of reversible chains, of any size: the spectral bound from the factors alone.

    Each eigenvalue of the product is the mean of one from each factor, and π is the product of
    theirs.

    >>> rings = mixwell.Product(*[mixwell.create("walk", graph="cycle:5")] * 40)
    >>> mixwell.analyze(rings, bounds="product").mixing_time.upper
    1887
    """

    continuous = True

    def evaluate(self, problem: Problem) -> Result:
        if type(base := problem.base) is not mixwell.Product:
            raise NotApplicable("it is for products of chains")
        factors = {id(factor): factor for factor in base.factors}
        measure = cache(lambda key: _measured(factors[key], problem))
        gaps, bottoms, rarities = zip(*(measure(id(one)) for one in base.factors), strict=True)
        count = len(base.factors)
        rate = max(
            problem.slowed(1 - min(gaps) / count), -problem.slowed(Fraction(sum(bottoms), count))
        )
        if rate >= 1:
            raise Declined("the product's spectrum cannot be kept away from ±1")
        odds = mixwell.exp(sum(rarities)) - 1
        return Result(
            evidence=Evidence.NUMERICAL,
            upper=steps_to_shrink(max(Fraction(0), rate), odds ** Fraction(1, 2) / 2, problem.eps),
            how=f"absolute gap at least {show(float(1 - rate))}, from the factors' spectra",
            details={"rate": float(rate)},
            transfer=mixwell.Decay(odds ** Fraction(1, 2) / 2, 1 - rate, "the factors' spectra"),
        )


def _measured(factor: Chain, problem: Problem) -> tuple[Fraction, Fraction, Fraction]:
    """At most its gap, at most its least eigenvalue, and at least ln(1/π_min)."""
    from mixwell.finite import enumerate_chain

    # Holding half the time leaves no negative eigenvalue to hide the gap behind.
    slowed = enumerate_chain(mixwell.Lazy(factor, Fraction(1, 2)), problem.budget)
    if not (slowed.structure.irreducible and slowed.spectrum.symmetric):
        raise Declined("a factor is not both reversible and irreducible")
    bottom, law = Fraction(-1), slowed.stationary
    with suppress(Declined):
        bottom = max(bottom, -Fraction(enumerate_chain(factor, problem.budget).spectrum.ceiling))
    rarity = Fraction(law.log_error) - Fraction(float(law.logs.min()))
    return 2 * (1 - Fraction(slowed.spectrum.ceiling)), bottom, rarity
