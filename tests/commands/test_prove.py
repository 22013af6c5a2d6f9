"""Proofs are found, and are never better than the truth."""

import json
import random
import statistics
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from support import SHARED, finding, from_matrix, from_words, needs_shared


@pytest.mark.parametrize(
    ("words", "published", "true"),
    [
        ("independent-sets --graph cycle:6", 75, 21),
        ("independent-sets --graph grid:3x3", 213, 51),
        ("ising --graph grid:2x3 --beta 0.6", 219, 50),
        ("colorings --graph path:3 --colors 4", 48, 10),
        ("colorings --graph path:5 --colors 3", 200, 64),
    ],
)
def test_the_search_proves_what_unit_lengths_cannot(words, published, true):
    chain = from_words(words)
    assert not mixwell.prove(chain, metric="path").proved
    proof = mixwell.prove(chain)
    assert proof.block == 1
    assert true <= proof.steps <= published


@needs_shared
def test_every_small_reference_chain_has_a_proof_near_the_truth():
    ratios = []
    for case in json.loads((SHARED / "reference.json").read_text()):
        if case["mixes"] and case["states"] <= 300:
            proof = mixwell.prove(from_words(case["chain"]))
            assert proof.proved, case["chain"]
            assert 1 - proof.contraction <= case["absolute_gap"] + 1e-9
            ratios.append(proof.steps / case["mixing_time"]["0.25"])
    assert min(ratios) >= 1
    assert statistics.median(ratios) <= 3.5


@pytest.mark.parametrize("seed", range(40))
def test_no_proof_beats_the_spectrum_or_the_mixing_time(seed):
    chance = random.Random(seed)
    rows, block = oracle.random_matrix(chance, chance.randint(1, 6)), chance.choice([1, 1, 2, 3])
    eps = chance.choice([Fraction(1, 4), Fraction(1, 100), Fraction(2, 3)])
    chosen = chance.choice([{}, {}, {"metric": "path"}, {"coupling": "shared-draws"}])
    proof, true = (
        mixwell.prove(from_matrix(rows), eps, block=block, **chosen),
        oracle.mixing_time(rows, eps),
    )
    if not chosen:
        assert proof.proved == (true is not None), proof.reason
    if proof.proved:
        assert proof.steps >= true
        # A defective eigenvalue is found only to a root of the rounding error.
        moduli = np.sort(np.abs(np.linalg.eigvals(np.array(rows, float))))
        assert len(rows) == 1 or proof.contraction >= moduli[-2] ** block - 1e-3
        assert mixwell.verify(
            json.loads(json.dumps(proof.certificate)), chain=from_matrix(rows)
        ).proved


def test_lengths_are_not_driven_to_zero():
    doubling = mixwell.chain_from_step(lambda x, draw: (2 * x + draw.integer(2)) % 64, start=0)
    proof = mixwell.prove(doubling)
    assert 6 <= proof.steps <= 8
    assert proof.facts["reachable_from"] == "0"


def test_a_block_proves_what_one_step_cannot():
    chain = from_words("independent-sets --graph cycle:6")
    one, several = (mixwell.prove(chain, metric="path", block=block) for block in (1, 6))
    assert (one.proved, one.contraction) == (False, 1)
    assert several.steps % 6 == 0
    assert several.steps >= 21


@pytest.mark.parametrize("coupling", ["shared-draws", "optimal"])
@pytest.mark.parametrize("block", [1, 2])
def test_irrational_lazy_chains(coupling, block):
    chain = from_words("ising --graph path:3 --beta 0.3 --field 0.1 --lazy 1/3")
    proof = mixwell.prove(chain, coupling=coupling, block=block)
    assert proof.steps >= finding(chain, "exact").upper
    assert mixwell.verify(proof).contraction == proof.contraction


@mixwell.component
class Gossip(mixwell.SiteChain):
    graph: mixwell.Graph
    values = (0, 1, 2)

    def update(self, site, draw):
        if draw.coin(Fraction(1, 3)):
            return draw.integer(3)
        return (draw.choice(site.around) + 1) % 3


def test_a_new_chain_is_proved_on_a_large_graph_from_its_update_alone():
    proof = mixwell.prove(Gossip("regular:4,100000"))
    assert proof.contraction == 1 - Fraction(1, 3) / 100_000
    assert (proof.facts["derived"], proof.facts["by_formula"]) == (1, 0)
    verdict = mixwell.verify(proof)
    assert (verdict.steps, verdict.sealed_only) == (proof.steps, True)
    with pytest.raises(mixwell.InputError, match="defined in Python"):
        mixwell.verify(proof, graph="cycle:5")


def test_a_failure_is_shown_in_the_users_names(cli, tmp_path):
    nx.write_edgelist(nx.cycle_graph(["ann", "bo", "cy", "[red]"]), tmp_path / "g.txt", data=False)
    line = "prove colorings --colors 5 --coupling shared-draws --graph"
    result = cli(line, tmp_path / "g.txt", "--out", tmp_path / "proof.json")
    assert result.status == 1
    assert "β = 21/20" in result.out
    assert "[red]: 1" in result.out
    assert "with probability 1/20: x → stays, y → {cy: 1} (distance 2)" in result.out
    assert not (tmp_path / "proof.json").exists()


def test_a_failure_at_any_size_names_the_vertex_and_its_moves(cli):
    found = cli("prove independent-sets --graph star:100 --json").json
    assert (found["proved"], found["steps"]) == (False, None)
    example = found["counterexample"]
    assert (example["heals"], example["spreads"][0]["probability"]) == ("1/100", "1/200")


@pytest.mark.parametrize(
    ("words", "reason"),
    [("walk --graph cycle:8", "periodic"), ("colorings --graph cycle:6 --colors 3", "reducible")],
)
def test_chains_that_never_mix_have_no_proof(words, reason):
    proof = mixwell.prove(from_words(words))
    assert reason in proof.reason
    assert proof.counterexample["x"] != proof.counterexample["y"]


def test_a_missing_certificate_is_named():
    with pytest.raises(mixwell.InputError, match="has no certificate"):
        mixwell.verify(None)
