"""Proofs in continuous time."""

import json
import math
import re

import pytest

import mixwell
import rate_oracle as models


def test_a_proof_is_a_time_and_its_clock_is_checked(tmp_path):
    cube = mixwell.create("hypercube", dimension=100, continuous=True)
    proof = mixwell.prove(cube)
    assert (proof.steps, proof.time) == (None, pytest.approx(100 * math.log(400), rel=1e-5))
    proof.save(path := tmp_path / "cube.json")
    for verdict in mixwell.verify(path), mixwell.verify(path, chain=cube):
        assert (verdict.proved, verdict.time, verdict.instance) == (
            True,
            proof.time,
            proof.instance,
        )
    texts = str(proof), str(verdict), mixwell.to_json(verdict)
    assert not re.search(r"\bsteps?\b", " ".join(texts))
    # The theorem defines the chain by its step, and gives no length in steps.
    assert "at time $t$" in (latex := mixwell.to_latex(proof))
    assert "steps" not in latex
    document = json.loads(path.read_text())
    for clock in {"rate": "2", "time": "599"}, {"rate": "1", "time": "600"}, {"rate": 2}, None:
        assert not mixwell.verify(document | {"clock": clock}).proved
    assert not mixwell.verify(path, chain=mixwell.Continuous(cube.base, 3)).proved
    assert not mixwell.verify(mixwell.prove(cube.base), chain=cube).proved


@pytest.mark.parametrize("block", [1, 2])
def test_a_proof_for_rates_holds(block):
    proof = mixwell.prove(mixwell.create("rates", file=models.MACHINE), block=block)
    assert 0.01 < max(models.distances(models.MACHINE, proof.time)) <= 0.25
    assert mixwell.verify(proof).time == mixwell.verify(proof, chain=proof.chain).time == proof.time


@pytest.mark.parametrize(
    ("chain", "start", "bound"),
    [
        (lambda: models.call_centre(300, 30), [0], 5.9915),
        (lambda: models.call_centre(10, 30), [0], 13.3692),
        (lambda: models.gene(8, 20), [0, 0], 23.0259),
    ],
)
def test_a_contraction_bounds_the_time_from_a_start(chain, start, bound):
    report = mixwell.analyze(chain(), start=start, bounds="influence", metric="l1")
    row = report.bound("influence/start")
    assert row.evidence == "proved"
    assert bound - 1e-4 <= row.upper <= 1.05 * bound


def test_events_are_verified_with_their_chain_or_from_their_seal():
    proof = mixwell.prove(chain := models.call_centre(40, 20), metric="l1")
    assert mixwell.inspect(chain).mixing_time().upper < proof.time <= math.log(80) + 1e-5
    assert mixwell.verify(proof, chain=chain).time == mixwell.verify(proof).time == proof.time
    assert not mixwell.verify(proof, chain=models.call_centre(19, 20)).proved
