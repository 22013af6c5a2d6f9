"""Checks all that a certificate says."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np

from mixwell.budget import Budget
from mixwell.capabilities import InfluenceFormula
from mixwell.checker.claims import ByWeights, Rejected, need
from mixwell.checker.contraction import Facts, check_steps
from mixwell.checker.pairs import LONGEST_BLOCK
from mixwell.compose.asking import take_in_changes
from mixwell.compose.local import plain_base
from mixwell.numbers import lower, number
from mixwell.proofs.certificates.checked import Checked, checked, seal_on, states_named
from mixwell.proofs.certificates.facts import facts_of
from mixwell.proofs.certificates.fields import Certificate, array, fraction, items, whole
from mixwell.proofs.certificates.reading import reasoning_in, require_true_tables
from mixwell.proofs.certificates.seals import require_same_seal, restore_seal
from mixwell.proofs.certificates.stating import seal_to_check
from mixwell.proofs.certificates.traced import traced_to_check
from mixwell.proofs.local.influences import influences_of
from mixwell.proofs.local.patches import Patches
from mixwell.protocols import Chain
from mixwell.sealed.seal import Sealed

MOST_STATES = 12_000
# For what a certificate of an earlier version leaves to be found again, and for the whole check.
_SEARCH, _CHECK = Budget(60.0), Budget(3_600.0)


def check_certificate(certificate: Certificate, chain: Chain | None) -> Facts:
    """Raise `Rejected` unless the chain is within ε of its stationary law after the claimed steps.

    Without a `chain`, that is said of the seal in the certificate. With one, the proof is held against
    the chain's own seal, and the certificate's must be the same.
    """
    eps, rate = fraction(certificate["eps"], "ε"), fraction(certificate["contraction"], "β")
    block = whole(certificate["block"], "the block", 1, LONGEST_BLOCK)
    need(0 < eps < 1, "ε must lie strictly between 0 and 1")
    proof: dict[str, Any] = certificate["proof"]
    instance, stored = certificate["instance"], {}
    if certificate["format_version"] >= 3:
        stored = certificate["seal"]
    if proof["kind"] == "pairs":
        whole(len(proof["states"]), "the number of states", 1, MOST_STATES)
    if chain is not None:
        take_in_changes(chain)
    with _CHECK.clock("checking the certificate"):
        if chain is None:
            seal = restore_seal(stored, instance, proof)
        elif proof["kind"] == "pairs":
            seal = seal_on(states_named(proof["states"], chain), chain)
        elif proof["kind"] == "moves":
            seal = traced_to_check(chain)
        elif certificate["format_version"] >= 3:
            seal = _as_supposed(stored, chain)
        else:
            seal, proof = _completed(proof, chain)
        if chain is not None and certificate["format_version"] >= 3:
            require_same_seal(stored, seal, instance)
        found = checked(seal, reasoning_in(proof, seal, block), rate)
    if (steps := certificate["steps"]) is not None:
        check_steps(rate, found.facts["spread"], block, eps, steps)
    require_true_tables(proof, found)
    facts = facts_of(found)
    if chain is None and stored.get("condition") is not None:
        facts["condition"] = str(stored["condition"])
    elif chain is not None and facts.get("by_formula"):
        _require_formula(found, chain)
    return facts


def _as_supposed(stored: dict[str, Any], chain: Chain) -> Sealed:
    """A proof may have supposed that the order of the neighbours makes no difference."""
    seal, cases = seal_to_check(chain, None), stored.get("cases")
    if type(cases) is dict and cases.get("unordered") and seal.cases and not seal.cases.unordered:
        sampled = Patches(plain_base(chain), Budget()).supposing_no_order()
        return seal_to_check(chain, sampled.seal.condition)
    return seal


def _require_formula(found: Checked, chain: Chain) -> None:
    """The verdict's condition is that the chain's formula is right, so the proof may claim no more."""
    formula, seal = InfluenceFormula.of(plain_base(chain)).influence, found.seal
    if not (
        formula and isinstance(seal, Sealed) and seal.cases and isinstance(found.proof, ByWeights)
    ):
        raise Rejected("the chain has no influence formula")
    (_, group_of, tables), at = found.groups, found.proof.influences.supposed
    sorts = np.column_stack([seal.graph.degrees[at], seal.cases.kinds[at], group_of[at]])
    for degree, kind, group in np.unique(sorts, axis=0).tolist():
        own, across = (min(lower(number(value)), Fraction(1)) for value in formula(degree, kind))
        enough = tables[group][0] >= own and min(tables[group][1:], default=across) >= across
        need(enough, "an influence is below the chain's formula")


def _completed(proof: dict[str, Any], chain: Chain) -> tuple[Sealed, dict[str, Any]]:
    """Versions 1 and 2 do not say what was only supposed, and version 1 has no influences."""
    seal, lacking = (
        seal_to_check(chain, None),
        proof["kind"] == "weights" and "influences" not in proof,
    )
    if not (seal.picks_a_vertex and (lacking or seal.cases)):
        return seal, proof
    found = influences_of(Patches(plain_base(chain), _SEARCH), checked=False)
    if lacking:
        rows = zip(found.own, np.split(found.edges, seal.graph.indptr[1:-1]), strict=True)
        tables = [[str(found.table[k]) for k in (own, *arcs)] for own, arcs in rows]
        proof = proof | {"influences": tables, "table_of": list(range(seal.graph.n))}
    if proof["kind"] == "weights" and len(found.supposed):
        table_of = array(items(proof.get("table_of"), "table_of", seal.graph.n), "table_of")
        proof = proof | {"supposed": np.unique(table_of[found.supposed]).tolist()}
    return seal_to_check(chain, found.seal.condition), proof
