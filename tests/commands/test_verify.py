"""A certificate is accepted only if it supports its claim."""

import copy
import gzip
import json
import random
from fractions import Fraction
from functools import cache

import networkx as nx
import pytest

import mixwell
from support import ROOT, finding, from_words

PAIRS = "independent-sets --graph cycle:6"
WEIGHTS = "colorings --graph star:30 --colors 40 --lazy 1/4"
BALLS = "ising --graph path:3 --beta 0.8"


@cache
def _certificate(words):
    return mixwell.prove(from_words(words)).certificate


def certificate(words):
    return copy.deepcopy(_certificate(words))


def graph_of(document):
    return document["instance"]["options"]["graph"]["graph"]


def other_graph(document):
    denser = mixwell.as_graph(nx.complete_graph(graph_of(document)["vertices"]))
    ends = {"tails": denser.arcs.tails.tolist(), "heads": denser.arcs.heads.tolist()}
    graph_of(document).update(ends, sha256=denser.digest, source="mine.txt")


def smaller_rate(document):
    document["contraction"] = str(1 - (1 - Fraction(document["contraction"])) * Fraction(101, 100))


CHANGES = {
    "bound": lambda d: d.update(steps=d["steps"] - 1),
    "rate": smaller_rate,
    "rate of 1": lambda d: d.update(contraction="1"),
    "eps": lambda d: d.update(eps="1/5"),
    "block": lambda d: d.update(block=2),
    "laziness": lambda d: d["instance"].update(lazy="9/10"),
    "graph": other_graph,
    "edge": lambda d: (graph_of(d)["tails"].pop(), graph_of(d)["heads"].pop()),
    "name of the graph": lambda d: graph_of(d).update(source="cycle:7"),
    "text for the graph": lambda d: d["instance"]["options"].update(graph="cycle:6"),
}


@pytest.mark.parametrize("words", [PAIRS, WEIGHTS, BALLS])
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_claim_is_rejected(words, change):
    document = certificate(words)
    assert mixwell.verify(document).proved
    CHANGES[change](document)
    assert not mixwell.verify(document).proved


def without_state_zero(proof):
    proof["pairs"] = [pair for pair in proof["pairs"] if 0 not in pair[:2]]


def longest_plan(proof):
    return max((pair[3] for pair in proof["pairs"]), key=len)


@pytest.mark.parametrize(
    ("words", "change", "reason"),
    [
        (WEIGHTS, lambda p: p["weights"].__setitem__(0, 1), "influences of vertex 0"),
        (WEIGHTS, lambda p: p["weights"].__setitem__(1, 0), "positive"),
        (WEIGHTS, lambda p: p["weights"].pop(), "a weight for each"),
        (PAIRS, lambda p: p["pairs"][3].__setitem__(2, 0), "positive"),
        (PAIRS, lambda p: p["pairs"][3].__setitem__(2, 1), "contracts only"),
        (PAIRS, lambda p: longest_plan(p).clear(), "contracts only"),
        (PAIRS, lambda p: longest_plan(p).__setitem__(2, p["unit"]), "does not have"),
        (PAIRS, lambda p: longest_plan(p).__setitem__(2, -1), "does not have"),
        ("walk --graph petersen", lambda p: p["pairs"].pop(0), "contracts only"),
        (PAIRS, without_state_zero, "do not lead"),
        (PAIRS, lambda p: p["states"].pop(), "lacks the state"),
        (PAIRS, lambda p: p.update(symmetric=False), "do not lead"),
        (PAIRS, lambda p: p.update(unit=p["unit"] * 2), "contracts only"),
        (PAIRS, lambda p: p["pairs"].append(p["pairs"][0]), "twice"),
    ],
)
def test_a_changed_proof_is_rejected(words, change, reason):
    document = certificate(words)
    # The table would give some changes away sooner; without it, as in version 1, they still fail.
    document["proof"].pop("loose", None)
    change(document["proof"])
    assert reason in mixwell.verify(document).reason


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value[:6]):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


@pytest.mark.parametrize("words", ["walk --graph path:4 --lazy 1/2", BALLS, WEIGHTS])
def test_whatever_is_accepted_after_damage_is_true(words):
    chance, rejected = random.Random(0), 0
    junk = [None, True, -1, 0, 1, 2, 10**30, 0.5, float("nan"), "", "1/3", "0", "x", [], [[]], {}]
    for _ in range(250):
        document = certificate(words)
        owner, key = chance.choice(list(places(document)))
        owner[key] = chance.choice(junk)
        try:
            verdict = mixwell.verify(document)
        except mixwell.InputError:
            continue
        rejected += not verdict.proved
        if verdict.proved and verdict.sealed_only:
            # It was the chain's name that was damaged, so the tables are still the true ones.
            assert verdict.steps == certificate(words)["steps"]
        elif verdict.proved and words != WEIGHTS:
            options = {k: v for k, v in verdict.instance["options"].items() if k != "graph"}
            name, _, graph = words.split()[:3]
            chain = mixwell.create(name, graph=graph, lazy=verdict.instance["lazy"], **options)
            assert verdict.steps >= finding(chain, "exact", eps=verdict.eps).lower
    assert rejected > 120


def test_the_file_stands_alone(cli, tmp_path):
    (tmp_path / "graph.txt").write_text("ann bo\nbo cy\ncy di\n")
    cli("prove colorings --colors 3 --graph", tmp_path / "graph.txt", "--out", tmp_path / "p.json")
    assert str(tmp_path) not in (tmp_path / "p.json").read_text()
    assert cli("verify", tmp_path / "p.json", "--graph", tmp_path / "graph.txt").status == 0
    assert cli("verify", tmp_path / "p.json", "--graph", "star:4").status == 1
    (tmp_path / "graph.txt").unlink()
    resaved = b"\xef\xbb\xbf" + (tmp_path / "p.json").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "p.json.gz").write_bytes(gzip.compress(resaved))
    found = cli("verify --json", tmp_path / "p.json.gz").json
    assert (found["proved"], found["block"], found["counterexample"]) == (True, 1, None)
    assert Fraction(found["contraction"]) < 1


def test_nothing_in_a_certificate_is_run(cli, tmp_path):
    script = tmp_path / "chain.py"
    script.write_text(
        "import mixwell, pathlib\n"
        "pathlib.Path(__file__).with_name('ran').touch()\n"
        "flip = mixwell.chain_from_step(lambda x, draw: x ^ draw.coin(0.25), states=[0, 1])\n"
    )
    document = certificate(PAIRS)
    document["instance"].update(chain=f"{script}:flip")
    (tmp_path / "p.json").write_text(json.dumps(document))
    assert "for the sealed tables only" in cli("verify", tmp_path / "p.json").out
    assert not (tmp_path / "ran").exists()
    assert cli("prove", f"{script}:flip", "--lazy", "1/2", "--out", tmp_path / "p.json").status == 0
    assert "for the sealed tables only" in cli("verify", tmp_path / "p.json").out
    assert cli("verify", tmp_path / "p.json", "--chain", f"{script}:flip").status == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("{", "not valid JSON"),
        ("[" * 200_000, "nested too deeply"),
        ('{"format": "mixwell.analyze"}', "not a certificate"),
        ('{"format": "mixwell.certificate", "format_version": 4}', "upgrade"),
        ('{"steps": 1, "steps": 99}', "twice"),
        ("1" * 10_000, "not valid JSON"),
    ],
    ids=range(7),
)
def test_other_files_get_one_line(cli, tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    result = cli("verify", tmp_path / "p.json")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err


@pytest.mark.parametrize("name", ["pairs", "weights"])
def test_certificates_of_format_1_still_verify(name):
    assert mixwell.verify(ROOT / f"tests/proofs/certificates/{name}-1.json").proved
