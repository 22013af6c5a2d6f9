"""Checks all that a certificate says."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixwell.budget import Budget
from mixwell.checker.claims import need
from mixwell.checker.contraction import Facts, check_steps
from mixwell.checker.pairs import LONGEST_BLOCK
from mixwell.compose.local import plain_base
from mixwell.proofs.certificates.checked import ListedSeal, checked, seal_on, states_named
from mixwell.proofs.certificates.facts import facts_of
from mixwell.proofs.certificates.fields import Certificate, array, fraction, items, whole
from mixwell.proofs.certificates.format import edges_unless_stored
from mixwell.proofs.certificates.reading import reasoning_in, require_true_tables
from mixwell.proofs.certificates.stating import seal_to_check
from mixwell.proofs.local.influences import influences_of
from mixwell.proofs.local.patches import Patches
from mixwell.protocols import Chain
from mixwell.sealed.seal import Sealed

MOST_STATES = 12_000
# For what a certificate of an earlier version leaves to be found again, and for the whole check.
_SEARCH, _CHECK = Budget(60.0), Budget(3_600.0)


def check_certificate(certificate: Certificate, chain: Chain) -> Facts:
    """Raise `Rejected` unless the chain is within ε of its stationary law after the claimed steps."""
    eps, rate = fraction(certificate["eps"], "ε"), fraction(certificate["contraction"], "β")
    block = whole(certificate["block"], "the block", 1, LONGEST_BLOCK)
    need(0 < eps < 1, "ε must lie strictly between 0 and 1")
    proof: dict[str, Any] = certificate["proof"]
    with _CHECK.clock("checking the certificate"):
        seal: Sealed | ListedSeal
        if proof["kind"] == "pairs":
            whole(len(proof["states"]), "the number of states", 1, MOST_STATES)
            seal = seal_on(states_named(proof["states"], chain), chain)
        else:
            seal, proof = _completed(proof, chain)
        found = checked(seal, reasoning_in(proof, seal, block), rate)
    if (steps := certificate["steps"]) is not None:
        check_steps(rate, found.facts["spread"], block, eps, steps)
    edges = isinstance(seal, Sealed) and edges_unless_stored(seal.graph, certificate["instance"])
    require_true_tables(proof, found, edges)
    return facts_of(found)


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
