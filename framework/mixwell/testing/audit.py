"""Tests a sampler that is only a black box against the law that it should follow."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

import attrs
import numpy as np

from mixwell.components import describe_instance
from mixwell.distributions import as_law
from mixwell.errors import Declined, InputError
from mixwell.finite import enumerate_chain
from mixwell.finite.naming import Names
from mixwell.numbers import exact
from mixwell.protocols import Chain, State
from mixwell.registry import installed
from mixwell.results import Displayed, Instance
from mixwell.spaces.listed import at_rest

_SHOWN = 5
_LEAST_EXPECTED = 10
_FEWEST_LEFT = 30
Target = Mapping[State, Fraction | float] | Iterable[State] | Chain


@attrs.frozen
class Share:
    """The share of the samples that a state got, and the share that it should get."""

    state: State
    observed: float
    expected: float


@attrs.frozen(kw_only=True)
class Audit(Displayed):
    """What `audit_sampler` returns: whether some samples fit a law, as `passed` and a `p_value`.

    A right sampler fails with about the probability `risk`. To pass shows only that so many
    samples reveal no bias. `strays` counts the samples that the target never gives. If the target
    is a chain, `instance` describes it. If neighbouring samples were alike, only one in every
    `spacing` was tested, and `samples` counts those.
    """

    passed: bool
    p_value: float
    risk: float
    samples: int
    states: int
    strays: int
    oversampled: tuple[Share, ...]
    undersampled: tuple[Share, ...]
    instance: Instance | None = None
    spacing: int = 1


def compare(counts: Mapping[State, int], law: Mapping[State, float], risk: float) -> Audit:
    """Test the counts against the law.

    Pearson's test finds a bias that is spread out, and binomial tests one at a single state."""
    from scipy.special import bdtr, bdtrc, chdtrc

    total, states = sum(counts.values()), list(law)
    chances = np.array([law[state] for state in states]).clip(1e-300, 1)
    seen, means = np.array([counts.get(state, 0) for state in states]), chances * total
    tails = np.minimum(bdtr(seen, total, chances), bdtrc(seen - 1, total, chances))
    # Rare states are pooled, as Pearson's law is wrong for them.
    order = np.argsort(means, kind="stable")
    _, pools = np.unique(
        (means[order].cumsum() // _LEAST_EXPECTED).clip(min=1), return_inverse=True
    )
    pooled, due = np.bincount(pools, seen[order]), np.bincount(pools, means[order])
    spread = chdtrc(len(due) - 1, ((pooled - due) ** 2 / due).sum()) if len(due) > 1 else 1
    strays = Counter({state: count for state, count in counts.items() if state not in law})
    p_value = 0.0 if strays else min(1.0, 2 * float(min(spread, 2 * len(states) * tails.min())))
    scores = (seen - means) / np.sqrt(means)

    def furthest(sign: int) -> list[Share]:
        picked = (
            k for k in np.argsort(-sign * scores, kind="stable")[:_SHOWN] if sign * scores[k] > 0
        )
        return [Share(states[k], float(seen[k] / total), float(chances[k])) for k in picked]

    outside = [Share(state, count / total, 0.0) for state, count in strays.most_common(_SHOWN)]
    return Audit(
        passed=p_value > risk,
        p_value=p_value,
        risk=risk,
        samples=total,
        states=len(states),
        strays=strays.total(),
        oversampled=tuple(outside + furthest(1))[:_SHOWN],
        undersampled=tuple(furthest(-1)),
    )


def audit_sampler(
    sampler: Callable[[int], State] | Iterable[State],
    target: Target,
    *,
    samples: int | None = None,
    risk: float = 0.001,
    seed: int = 0,
) -> Audit:
    """Test whether samples follow a `target`, and return an `Audit`, which wrongly fails with about
    the chance `risk`. `sampler(seed)` gives one sample; or pass those that you have, in order.

    `target` maps states to weights, or lists equally likely states, or is a chain whose stationary
    law is meant. By default there are 100 samples for each state, and at least 5,000.
    A trace whose neighbours are alike is thinned, or declined if too little of it would be left.

    >>> import random
    >>> audit_sampler(lambda seed: random.Random(seed).randrange(10) % 3, range(3)).oversampled[0].state
    0
    """
    law = _law_of(target)
    independent = callable(sampler)
    if callable(sampler):
        count = max(5_000, 100 * len(law)) if samples is None else samples
        seeds = np.random.default_rng(seed).choice(2**32, max(0, count), replace=False)
        sampler = map(sampler, seeds.tolist())
    drawn = list(map(at_rest, sampler))
    try:
        counts = Counter(drawn)
    except TypeError:
        raise InputError("samples must be hashable, such as tuples or frozensets") from None
    if not counts:
        raise InputError("there are no samples to audit")
    instance = describe_instance(target, installed()) if isinstance(target, Chain) else None
    found = attrs.evolve(compare(counts, law, risk), instance=instance)
    # One sample outside the target is wrong, whatever its neighbours are.
    if independent or found.strays or (spacing := _spacing(drawn, counts, law)) == 1:
        return found
    if len(drawn) >= _FEWEST_LEFT * spacing:
        found = compare(Counter(drawn[::spacing]), law, risk)
        return attrs.evolve(found, instance=instance, spacing=spacing)
    if found.passed:
        return found
    raise Declined(
        f"the samples depend on each other, or are sorted, and fewer than {_FEWEST_LEFT} are far "
        "enough apart to audit; give a longer trace, or independent samples in the order drawn"
    )


def _spacing(drawn: list[State], counts: Mapping[State, int], law: Mapping[State, float]) -> int:
    """About three autocorrelation times of how oversampled each sample's state is, or 1 if chance
    explains that time. A trace's slowest changes are those that look most like a bias."""
    from arviz_stats.base import array_stats

    excess = np.array([[counts[state] / max(law[state], 1e-100) for state in drawn]])
    if len(drawn) < _FEWEST_LEFT or excess.min() == excess.max():
        return 1
    time = len(drawn) / array_stats.ess((excess - excess.mean()) / excess.std(), method="mean")
    return 1 if time < 1 + 12 / math.sqrt(len(drawn)) else math.ceil(3 * time - 2)


def _law_of(target: Target) -> dict[State, float]:
    if isinstance(target, Chain):
        finite = enumerate_chain(target)
        pairs = zip(Names(finite).all, finite.stationary.probabilities.tolist(), strict=True)
        return {name: p for name, p in pairs if p}
    weights = target if isinstance(target, Mapping) else dict.fromkeys(map(at_rest, target), 1)
    if not (total := sum(map(exact, weights.values()))):
        raise InputError("the target needs a state of positive weight")
    law = as_law({state: exact(weight) / total for state, weight in weights.items()})
    return {state: float(p) for state, p in law.items()}
