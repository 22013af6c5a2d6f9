"""A certificate holds its seal, and those of version 2, which do not, still verify."""

import copy
import json
import random
import tracemalloc
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

import mixwell
from commands.test_verify import places
from compose.brute import random_target
from proofs.test_local_coupling import LOW_FORBIDDEN, EdgeGas, proved
from support import ROOT, from_words

VERSION_2 = sorted((Path(__file__).parent / "version_2").glob("*.json"))


@pytest.mark.parametrize("path", VERSION_2, ids=lambda path: path.stem)
def test_version_2_still_verifies(path):
    stored = json.loads(path.read_text())
    chain = None if stored["instance"]["installed"] else f"{ROOT}/docs/examples/edge_gas.py:EdgeGas"
    verdict = mixwell.verify(path, chain=chain)
    assert (stored["format_version"], verdict.reason) == (2, None)
    assert (verdict.proved, verdict.steps, verdict.sealed_only) == (True, stored["steps"], False)
    bolder = 1 - (1 - Fraction(stored["contraction"])) * Fraction(101, 100)
    assert not mixwell.verify(stored | {"contraction": str(bolder)}, chain=chain).proved


class Voter(mixwell.SiteChain):
    values, compiles = (3, -1), False

    def __init__(self, graph="cycle:30", noise=Fraction(1, 2)):
        self.graph, self.noise = mixwell.as_graph(graph), noise

    def update(self, site, draw):
        return draw.choice(self.values if draw.coin(self.noise) else site.around)


def faint(seed):
    return mixwell.chain_from_target(random_target(seed, most_states=30)[0])


CHAINS = {
    "own sites": Voter,
    "own sites, irrational": lambda: mixwell.Lazy(Voter(noise=mixwell.exp(-1)), "1/3"),
    "own regions": lambda: EdgeGas("grid:5x5"),
    "tiles": lambda: from_words("ising --graph grid:5x5 --beta 0.1 --region 2x2"),
    "listed regions": lambda: mixwell.LocalChain(
        from_words("ising --graph path:30 --beta 0.1"), [[v, 29 - v] for v in range(15)]
    ),
    "fields": lambda: mixwell.create("ising", graph="cycle:30", beta=0.2, field=[0.5, -1, 0] * 10),
    "degrees": lambda: mixwell.create("ising", beta=0.1, max_degree=3),
    "stars": lambda: mixwell.create("independent-sets", rule="drag", max_degree=3),
    "pairs": lambda: from_words("ising --graph path:3 --beta 0.8"),
    "windows": lambda: proved(LOW_FORBIDDEN).chain,
    **{f"target {seed}": lambda seed=seed: faint(seed) for seed in (0, 1, 2, 3, 5)},
}


@cache
def proof_of(name):
    return mixwell.prove(CHAINS[name](), budget=1)


def without_its_code(proof):
    document = json.loads(json.dumps(proof.certificate))
    document["instance"]["installed"] = False
    return document


@pytest.mark.parametrize("name", CHAINS)
def test_a_certificate_is_checked_without_the_code_and_says_so(name):
    proof = proof_of(name)
    document = without_its_code(proof)
    alone, compared = mixwell.verify(document), mixwell.verify(document, chain=proof.chain)
    assert (alone.reason, alone.proved, alone.steps, alone.sealed_only) == (
        None,
        True,
        proof.steps,
        True,
    )
    assert str(alone).startswith("Verified for the sealed tables only")
    assert (compared.reason, compared.proved, compared.sealed_only) == (None, True, False)
    bolder = 1 - (1 - proof.contraction) * Fraction(101, 100)
    assert not mixwell.verify(document | {"contraction": str(bolder)}).proved


def test_a_seal_that_is_not_the_chains_is_rejected_even_if_the_proof_holds_for_both():
    document = without_its_code(proof_of("own sites"))
    assert "not this chain's" in mixwell.verify(document, chain=Voter(noise=Fraction(3, 4))).reason
    document = copy.deepcopy(proof_of("tiles").certificate)
    document["seal"]["target"]["couplings"] = ["1/2"]
    assert "not this chain's" in mixwell.verify(document).reason


def test_a_seal_that_lacks_a_case_is_rejected():
    document = without_its_code(proof_of("own regions"))
    document["seal"]["cases"]["laws"][0]["cases"].pop()
    assert "lacks the case" in mixwell.verify(document).reason


@pytest.mark.parametrize(
    "name", ["own sites", "own regions", "tiles", "pairs", "stars", "target 5"]
)
def test_a_damaged_seal_gets_a_verdict(name):
    chance, junk = (
        random.Random(0),
        [None, True, -1, 0, 2, 10**30, 0.5, "", "-1/3", "0", [], [[]], {}],
    )
    rejected = 0
    for _ in range(40):
        document = without_its_code(proof_of(name))
        owner, key = chance.choice(list(places(document["seal"])))
        owner[key] = chance.choice(junk)
        rejected += not mixwell.verify(document).proved
    assert rejected > 20


def test_a_conditional_seal_gives_a_conditional_verdict():
    chain = Voter("complete:40")
    document = without_its_code(mixwell.prove(chain, budget=1))
    stripped = document | {"seal": document["seal"] | {"condition": None}}
    for verdict in mixwell.verify(document), mixwell.verify(stripped, chain=chain):
        assert (verdict.proved, verdict.steps) == (False, document["steps"])
        assert "unordered = True" in verdict.condition


def test_an_object_in_a_file_must_be_the_certificates_instance(cli, tmp_path):
    (script := tmp_path / "chains.py").write_text(
        "import mixwell\n"
        "hot = mixwell.create('ising', graph='cycle:9', beta=0.01)\n"
        "same = mixwell.create('ising', graph='cycle:9', beta=0.2)\n"
    )
    mixwell.prove(from_words("ising --graph cycle:9 --beta 0.2"), budget=1).save(
        tmp_path / "p.json"
    )
    old = json.loads((tmp_path / "p.json").read_text()) | {"format_version": 2}
    for certificate in tmp_path / "p.json", old:
        assert mixwell.verify(certificate, chain=f"{script}:same").proved
        assert "other options" in mixwell.verify(certificate, chain=f"{script}:hot").reason


@pytest.mark.parametrize("source", ["complete:14000", "torus:4000x4000", "path:9_000_000"])
def test_a_large_graphs_name_costs_nothing(source):
    graph = mixwell.as_graph("empty:14000")
    document = copy.deepcopy(proof_of("pairs").certificate)
    document["instance"]["options"]["graph"]["graph"].update(
        source=source, vertices=graph.n, tails=[], heads=[], sha256=graph.digest
    )
    tracemalloc.start()
    reason, peak = mixwell.verify(document).reason, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (reason, peak < 10**7) == (f"the graph is not {source}", True)


def test_nor_does_a_large_number_in_a_seal():
    document = without_its_code(proof_of("own sites"))
    document["seal"]["graph"]["vertices"] = 20_000_000
    assert "too short for its graph" in mixwell.verify(document).reason
    document = without_its_code(proof_of("own regions"))
    document["seal"]["values"] = 10_000_000
    assert "lacks a case for some value" in mixwell.verify(document).reason


def test_the_printed_proof_names_the_states_that_were_tried():
    text = " ".join(str(proof_of("stars")).split())
    assert "no two neighbours both have the value 1" in text
    assert "two assignments" not in text
    assert "on every simple, unweighted graph with n vertices" in text
    assert "two assignments" in " ".join(str(proof_of("degrees")).split())
