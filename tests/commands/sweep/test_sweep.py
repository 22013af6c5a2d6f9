import csv
import json

import numpy as np
import pytest

import mixwell
from mixwell.commands.sweep import rows, spreading


def test_a_grid_to_both_files(cli, tmp_path):
    line = "sweep hypercube --vary dimension=4,8 --vary eps=0.25,0.01 --bound exact --out"
    for name in "s.csv", "s.jsonl":
        assert cli(line, tmp_path / name).status == 0
    table = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    lines = list(map(json.loads, (tmp_path / "s.jsonl").read_text().splitlines()))
    assert (
        [int(row["upper"]) for row in table] == [row["upper"] for row in lines] == [5, 16, 12, 36]
    )
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("run", "column", "values"),
    [
        ("count", "count", [4, 7, 11]),
        ("inspect", "states", [4, 7, 11]),
        ("prove", "proved", [True] * 3),
    ],
)
def test_other_analyses(run, column, values):
    found = mixwell.sweep("independent-sets", {"graph": "cycle:{3..5}"}, run=run)
    assert [row[column] for row in found.rows] == values


def test_a_bad_point_stops_no_other():
    found = mixwell.sweep("colorings", {"colors": range(2, 5)}, graph="complete:3").rows
    assert [row["mixes"] for row in found] == [None, False, True]
    assert "no proper colouring" in found[0]["note"]


def test_an_interrupted_sweep_resumes(tmp_path, monkeypatch):
    (graph := tmp_path / "g.txt").write_text("a b\nb c\n")
    out, done, work, fatal = tmp_path / "s.csv", [], rows.Task.row, {3}

    def row(self, point, progress=None):
        if point["fugacity"] in fatal:
            raise KeyboardInterrupt
        done.append(point["fugacity"])
        return work(self, point)

    def sweep():
        return mixwell.sweep(
            "independent-sets", {"fugacity": [1, 2, 3]}, graph=graph, run="count", out=out
        )

    monkeypatch.setattr(rows.Task, "row", row)
    monkeypatch.setattr(spreading, "_can_be_sent", lambda *_: False)
    for edges in "a b\nb c\n", "a b\nb c\nc a\n":
        graph.write_text(edges)
        with pytest.raises(KeyboardInterrupt):
            sweep()
    assert (done, out.exists()) == ([1, 2, 1, 2], False)
    with (tmp_path / "s.csv.partial").open("a") as journal:
        journal.write('\n{"key": "cut sho')
    fatal.clear()
    found = sweep()
    assert (done[4:], found.resumed) == ([3], 2)
    assert [row["count"] for row in found.rows] == [4, 7, 10]


@pytest.mark.filterwarnings("ignore")
def test_other_processes_give_the_same_rows(monkeypatch):
    def sweep():
        return mixwell.sweep(
            "ising",
            {"beta": "0.1..0.4:0.1"},
            graph="cycle:5",
            bounds=[("coalescence", {"runs": 40})],
        ).rows

    here = sweep()
    monkeypatch.setattr(spreading, "_SPREAD_FROM_SECONDS", -1)
    assert sweep() == here


@pytest.mark.parametrize(
    "options",
    [
        "--vary dimension",
        "--vary size=1..3",
        "--vary dimension=1..999999999",
        "--vary dimension=1..3:0",
        "--vary dimension=x,y",
        "--vary dimension=1..3 --dimension 2",
        "--vary dimension=1..3 --run count --eps 0.1",
        "--vary dimension=1..3 --out s.xlsx",
    ],
)
def test_bad_sweeps(cli, options):
    result = cli(f"sweep hypercube {options}")
    assert (result.status, result.err.count("\n")) == (2, 1)


def test_a_varied_option_keeps_its_column():
    model = {(0, 1): [[2, 1], [1, 5]]}
    rows = mixwell.sweep("spin-system", {"evidence": "0=0,0=1"}, run="count", file=model).rows
    found = [(row["evidence"], row["count"], row["result_evidence"]) for row in rows]
    assert found == [("0=0", 3, "proved"), ("0=1", 6, "proved")]


def test_a_switch_can_vary():
    rows = mixwell.sweep(
        "ising", {"binary": "true,False"}, run="count", graph="path:2", beta=1
    ).rows
    exact = [np.log(3 + np.e), np.log(4 * np.cosh(1))]
    assert [row["log_count"] for row in rows] == pytest.approx(exact)


def test_p_values_over_the_null_model(cli):
    line = "sweep ising --graph empty:12 --beta 0 --run pvalue --statistic magnetization --json"
    more = "--vary field=0,9 --vary samples=9,19 --spacing 200 --start " + ",".join("1" * 12)
    found = cli(f"{line} {more}").json["rows"]
    # Fair coins are next to never all heads, and in a strong field next to always.
    assert [row["p_value"] for row in found] == [1 / 10, 1 / 20, 1, 1]
    assert "pvalue needs --statistic" in cli("sweep switch --run pvalue --vary graph=cycle:6").err


def test_the_seed_can_vary():
    found = mixwell.sweep("hypercube", {"seed": "1..2"}, dimension=4, bounds="exact")
    assert [(row["seed"], row["upper"]) for row in found.rows] == [(1, 5), (2, 5)]
