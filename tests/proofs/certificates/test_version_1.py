"""Certificates that mixwell 0.1.0 wrote stay about the models that it used."""

import json
from pathlib import Path

import pytest

import mixwell

HERE = Path(__file__).parent / "version_1"
FILES = {
    "ising-signed": "signed.txt",
    "independent-signed": "signed.txt",
    "walk-looped": "looped.txt",
    "uniform-looped": "looped.txt",
    "walk-asym": "arcs.txt",
    "walk-arcs": "arcs.txt",
    "switch-sided": "sided.gml",
}


@pytest.mark.parametrize("name", FILES)
def test_it_verifies_and_says_what_it_is_about(name):
    path = HERE / f"{name}.json"
    stored = json.loads(path.read_text())
    assert stored["format_version"] == 1
    for graph in None, HERE / FILES[name]:
        verdict = mixwell.verify(path, graph=graph)
        assert (verdict.reason, verdict.steps) == (None, stored["steps"])
        if name.endswith("signed"):
            assert "set aside 1 loop, 1 repeated or reversed edge, weights" in str(verdict)
        else:
            kind = "weighted, directed" if name == "walk-arcs" else "unweighted, undirected"
            assert f"version 1, so it is about the {kind} graph" in str(verdict)
    assert not mixwell.verify(path, graph="star:3").proved


@pytest.mark.parametrize(
    ("name", "chain", "hint", "options", "same"),
    [
        ("ising-signed", "ising", ":simple", {"beta": "1/10"}, True),
        ("ising-signed", "ising", "", {"beta": "1/10"}, False),
        ("ising-signed", "ising", ":simple", {"beta": "1/11"}, False),
        ("independent-signed", "independent-sets", "", {}, True),
        ("walk-looped", "walk", ":simple", {}, True),
        ("walk-looped", "walk", ":undirected", {}, False),
        ("uniform-looped", "uniform-walk", ":simple", {}, True),
        ("walk-asym", "walk", ":simple", {"lazy": "1/2"}, True),
        ("walk-asym", "walk", "", {"lazy": "1/2"}, False),
        ("walk-arcs", "walk", "", {}, False),
        ("switch-sided", "switch", ":simple", {}, True),
        ("switch-sided", "switch", ":simple", {"simplify": True}, False),
        ("switch-sided", "switch", "", {}, False),
    ],
)
def test_a_given_chain_must_be_the_same_model(name, chain, hint, options, same):
    given = mixwell.create(chain, graph=f"{HERE / FILES[name]}{hint}", **options)
    assert mixwell.verify(HERE / f"{name}.json", chain=given).proved == same


@pytest.mark.parametrize(("chain", "file"), [("walk", "arcs.txt"), ("switch", "sided.gml")])
def test_a_new_certificate_is_about_all_that_the_graph_says(chain, file):
    given = mixwell.create(chain, graph=HERE / file)
    document = json.loads(json.dumps(mixwell.prove(given).certificate))
    assert document["format_version"] == 3
    for known in {}, {"chain": given}, {"graph": HERE / file}:
        verdict = mixwell.verify(document, **known)
        assert (verdict.reason, verdict.notes) == (None, ())
    assert not mixwell.verify(document, graph=f"{HERE / file}:simple").proved


def test_a_failing_library_is_no_verdict(monkeypatch):
    def broken(*_, **__):
        raise ValueError("Buffer dtype mismatch")

    monkeypatch.setattr("scipy.sparse.csgraph.dijkstra", broken)
    with pytest.raises(mixwell.InputError, match=r"could not be finished .*dtype mismatch"):
        mixwell.verify(HERE / "walk-arcs.json")


@pytest.mark.parametrize("part", ["steps", "instance", "proof"])
def test_a_missing_part_is_damage(part):
    document = json.loads((HERE / "walk-arcs.json").read_text())
    del document[part]
    assert f"damaged: {part} is missing" in mixwell.verify(document).reason
