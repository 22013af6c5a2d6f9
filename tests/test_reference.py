"""Agreement with values that were computed elsewhere."""

import json

import pytest

import mixwell
from support import SHARED, assert_brackets, finding, from_words, needs_shared

pytestmark = needs_shared
INSTALLED = {entry.name for entry in mixwell.discover().all("chain")}
CASES = json.loads((SHARED / "reference.json").read_text()) if SHARED.is_dir() else []
CASES = [case for case in CASES if case["chain"].split()[0] in INSTALLED]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["chain"])
def test_reference_case(case):
    chain = from_words(case["chain"])
    report = mixwell.analyze(chain)
    assert (report.states, report.mixes) == (case["states"], case["mixes"])
    assert_brackets(report, case.get("mixing_time", {}).get("0.25"))
    for eps, steps in case.get("mixing_time", {}).items():
        exact = finding(chain, "exact", eps=eps)
        assert (exact.lower, exact.upper) == (steps, steps)
    if case["mixes"] and report.bound("spectral").details.get("reversible"):
        gap = report.bound("spectral").details["absolute_gap"]
        assert gap == pytest.approx(case["absolute_gap"], abs=1e-9)


@pytest.mark.parametrize(
    ("name", "eps", "steps"),
    [("karate.mtx", 0.25, 21), ("karate.gml", 0.01, 69), ("Abilene.graphml", 0.01, 58)],
)
def test_lazy_walks_on_real_graphs(name, eps, steps):
    walk = mixwell.create("walk", graph=SHARED / "data" / name, lazy=0.5)
    assert finding(walk, "exact", eps=eps).upper == steps


def test_the_default_command_is_exact_on_myciel4(cli):
    result = cli("analyze independent-sets --json --graph", SHARED / "data/myciel4.col").json
    assert result["states"] == 7407
    assert result["mixing_time"] == {"lower": 172, "upper": 172}


@pytest.mark.parametrize("chain", ["colorings --colors 1500", "ising --beta 0.02"])
def test_weights_prove_what_the_largest_degree_cannot(cli, chain):
    result = cli(f"analyze {chain} --json --graph", SHARED / "data/as20graph.txt")
    best = result.json["bounds"][0]
    assert (best["name"], best["evidence"]) == ("influence", "proved")
    assert result.json["mixing_time"]["upper"] == best["upper"] < 3_000_000
    assert "1,323 loops" in result.err
