"""`spin-system --evidence`."""

import csv
import json
from fractions import Fraction

import numpy as np
import pytest

import mixwell
from mixwell.commands.pvalue.data import state_from_text
from support import SHARED, needs_shared

RAIN = """network lawn {}
variable rain { type discrete [2] { no, yes }; }
variable hose { type discrete [2] { off, on }; }
variable lawn { type discrete [3] { dry, damp, wet }; }
probability (rain) { table 0.8, 0.2; }
probability (hose) { table 0.6, 0.4; }
probability (lawn | rain, hose) {
  (no, off) 0.9, 0.1, 0; (no, on) 0.2, 0.3, 0.5; (yes, off) 0.1, 0.3, 0.6; (yes, on) 0.1, 0.1, 0.8;
}
"""
WET_AND_RAIN = Fraction("0.2") * Fraction("0.68")
WET = Fraction("0.16") + WET_AND_RAIN


@pytest.fixture
def lawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lawn.bif").write_text(RAIN)
    return tmp_path


@pytest.mark.parametrize("text", ["1 2 2", "1\n1 2 2\n", "2\n2 2\n2 2", "lawn = wet\n"])
def test_every_form_gives_the_probability_of_the_evidence(lawn, text):
    (lawn / "seen").write_text(text)
    for given in "seen", lawn / "seen", "lawn=wet", {"lawn": "wet"}, ["lawn=wet"]:
        found = mixwell.count(mixwell.create("spin-system", file="lawn.bif", evidence=given))
        assert (found.count, found.instance["options"]["evidence"]) == (WET, ("lawn=wet",))
        assert "--evidence lawn=wet" in str(found)


def test_samples_and_means_are_given_the_evidence(lawn):
    chain = mixwell.create("spin-system", file="lawn.bif", evidence="lawn=wet")
    assert set(chain.space.states()) == {(0, 1, 2), (1, 0, 2), (1, 1, 2)}
    assert mixwell.expect(chain, lambda x: x[0]).mean == pytest.approx(WET_AND_RAIN / WET)
    drawn = mixwell.sample(chain, 20, seed=0)
    assert (list(drawn.columns), set(drawn.samples[:, 2])) == (["rain", "hose", "lawn"], {2})
    assert mixwell.describe(chain.space, (1, 0, 2)) == {"rain": "yes", "hose": "off", "lawn": "wet"}
    everything = mixwell.create("spin-system", file="lawn.bif", evidence="lawn=wet,rain=no,hose=on")
    assert mixwell.count(everything).count == Fraction("0.16")


def test_a_file_beside_the_model_is_named_unless_it_was_applied(lawn):
    (lawn / "other").mkdir()
    for folder in lawn, lawn / "other":
        (folder / "lawn.bif.evid").write_text("1 0 1")
    for given in None, "hose=on", "other/lawn.bif.evid", "lawn.bif.evid":
        notes = mixwell.count(mixwell.create("spin-system", file="lawn.bif", evidence=given)).notes
        assert any("not applied" in note for note in notes) == (given != "lawn.bif.evid")


def test_a_certificate_holds_the_evidence(lawn, cli):
    (seen := lawn / "seen.evid").write_text("1 2 1")
    assert (
        cli("prove spin-system --file lawn.bif --evidence seen.evid --out proof.json").status == 0
    )
    seen.unlink()
    verified = cli("verify proof.json")
    assert (verified.status, "lawn=damp" in verified.out) == (0, True)
    document = json.loads((lawn / "proof.json").read_text())
    document["instance"]["options"]["evidence"] = None
    (lawn / "proof.json").write_text(json.dumps(document))
    assert cli("verify proof.json").status == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("lwan=wet", "try lawn"),
        ("lawn=2", "try dry, damp, wet"),
        ("lawn=wet,lawn=dry", "two values"),
        ("lawn=wet,rain", "name=value"),
        ("lawn=wet,rain=no,hose=off", "weight 0"),
        ("2 0 1", "announces 2"),
        ("1 2 3", "no variable 2 with a value 3"),
        ("1 -1 0", "whole numbers"),
        ("# none", "whole numbers"),
        ("2\n1 0 1\n0\n", "2 sets"),
    ],
)
def test_wrong_evidence_is_refused(lawn, cli, text, words):
    (lawn / "seen").write_text(text)
    result = cli("count spin-system --file lawn.bif --evidence seen")
    assert (result.status, words in result.err) == (2, True), result.err


@needs_shared
def test_a_published_network_with_its_evidence():
    file = SHARED / "data/Promedus_24.uai"
    found = mixwell.count(mixwell.create("spin-system", file=file, evidence=f"{file}.evid"))
    assert (found.log_count, found.notes) == (pytest.approx(-13.497319, abs=1e-6), ())


def test_samples_give_values_by_name(lawn, cli):
    line = "spin-system --file lawn.bif --evidence lawn=damp --seed 1"
    drawn = mixwell.sample(mixwell.create("spin-system", file="lawn.bif"), 20, seed=1)
    named = [[drawn.value_names[v][k] for v, k in enumerate(row)] for row in drawn.samples]
    assert drawn.to_frame().to_numpy().tolist() == named
    assert json.loads(mixwell.to_json(drawn))["samples"] == named
    cli(f"sample {line} --out one.npy")
    (lawn / "one.csv").write_text(cli(f"sample {line}").out)
    (row,) = csv.DictReader((lawn / "one.csv").read_text().splitlines())
    names = json.loads((lawn / "one.npy.json").read_text())["value_names"]
    assert row["lawn"] == "damp"
    assert list(row.values()) == [names[v][k] for v, k in enumerate(np.load("one.npy")[0])]
    assert state_from_text(drawn.chain.space, "one.csv") == tuple(np.load("one.npy")[0])
