"""What a search has found, as the checker takes it."""

from __future__ import annotations

from itertools import pairwise

import attrs
import numpy as np

from mixwell.checker.claims import (
    ByDegrees,
    ByMoves,
    ByPairs,
    ByRegions,
    ByWeights,
    ByWindows,
    Rejected,
)
from mixwell.checker.contraction import Reasoning
from mixwell.engine.lazy import split_laziness
from mixwell.engine.local.steppers import seal_of, stepper_of
from mixwell.proofs.certificates.adviser import contradicting_rejection
from mixwell.proofs.certificates.arguments import Argument, LocalSupport
from mixwell.proofs.certificates.checked import Checked, checked, seal_on
from mixwell.proofs.certificates.traced import traced_to_check
from mixwell.proofs.local.bounded_degree import DegreeCosts
from mixwell.proofs.local.groups import require_own_space
from mixwell.proofs.local.influences import Influences
from mixwell.proofs.local.weights import Weighting
from mixwell.proofs.local.windows import Windows
from mixwell.proofs.path_coupling.contraction import Contraction
from mixwell.protocols import Chain
from mixwell.sealed.seal import Sealed


def check_argument(argument: Argument) -> Checked:
    """The seal is the chain's own, whichever the search may have used."""
    support, chain = argument.support, argument.chain
    with contradicting_rejection():
        if isinstance(support, Contraction):
            listed = seal_on(list(support.geometry.states), chain)
            return checked(listed, _pairs(support), argument.rate)
        if isinstance(support, LocalSupport) and isinstance(support.analysis, ByMoves):
            return checked(traced_to_check(chain), support.analysis, argument.rate)
        proof, no_order = _local(support)
        return checked(seal_to_check(chain, no_order), proof, argument.rate)


def seal_to_check(chain: Chain, no_order: str | None) -> Sealed:
    """If `no_order` is given, it is the condition that the neighbours' order does not matter."""
    seal, stepper = seal_of(chain), stepper_of(split_laziness(chain)[0])
    if seal is None or stepper is None:
        raise Rejected("the chain does not make one local move at a time")
    require_own_space(stepper)
    if (cases := seal.cases) is None:
        return seal
    # It keeps just the cases that the checker asks for, which are those that a certificate needs.
    asked = attrs.evolve(
        cases, unordered=bool(cases.unordered or no_order), trees={}, ask=cases.tree
    )
    return attrs.evolve(seal, cases=asked, condition=no_order)


def _local(support: LocalSupport | tuple[Influences, Weighting]) -> tuple[Reasoning, str | None]:
    if isinstance(support, tuple):
        return ByWeights(support[1].weights, support[0]), support[0].seal.condition
    found, chosen = support.analysis, support.chosen
    if isinstance(found, DegreeCosts):
        return ByDegrees(found.own, found.neighbor), found.found.seal.condition
    assert chosen is not None
    assert not isinstance(found, ByMoves)
    if isinstance(found, Windows):
        return ByWindows(found.sides, np.array(found.offsets), found.keys, chosen), None
    return ByRegions(chosen, found.patches), found.seal.condition


def _pairs(found: Contraction) -> ByPairs:
    plans = found.plans
    cells = np.column_stack([plans.cells, plans.mass]).ravel().tolist()
    lengths = map(int, found.geometry.units[*plans.pairs.T].tolist())
    listed = zip(plans.pairs.tolist(), lengths, pairwise(plans.starts.tolist()), strict=True)
    pairs = [(x, y, length, cells[3 * first : 3 * end]) for (x, y), length, (first, end) in listed]
    return ByPairs(pairs, plans.unit, plans.symmetric, found.block)
