"""The growth that a sweep fits, and its pictures."""

import json

import numpy as np
import pytest

import mixwell
from mixwell.commands.sweep.growth import sizes_of


def test_the_cycle_grows_as_a_square_and_has_no_cutoff():
    graphs = [f"cycle:{n}" for n in (8, 16, 32, 64)]
    found = mixwell.sweep("walk", {"graph": graphs, "lazy": [0.5, 0.75]}, bounds="exact")
    for fit, lazy in zip(found.growth, (0.5, 0.75), strict=True):
        assert (fit.of, fit.where, fit.logarithm) == ("τ", {"lazy": lazy}, False)
        assert fit.power == pytest.approx(2, abs=0.05)
    assert "An estimate: τ ≈" in str(found)
    assert json.loads(mixwell.to_json(found))["growth"][0]["evidence"] == "estimate"
    axes = mixwell.plots.growth(found).axes[0]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert np.ptp(halfway(found)) < 0.06


def halfway(found):
    lines = mixwell.plots.cutoff(found).axes[0].lines[:-1]
    return [np.interp(0.5, *line.get_data()) for line in lines]


def test_the_cube_grows_as_n_log_n_and_has_a_cutoff(tmp_path):
    out = tmp_path / "cubes.csv"
    found = mixwell.sweep(
        "hypercube", {"dimension": [10, 30, 100, 300]}, bounds="lumped-counts", out=out
    )
    (fit,) = found.growth
    assert fit.logarithm
    assert fit.power == pytest.approx(1, abs=0.1)
    assert min(np.diff(halfway(found))) > 0.05
    assert "curve" not in out.read_text()


def test_a_bracket_is_fitted_side_by_side():
    vary, options = {"cards": [20, 40, 80, 160]}, {"bounds": "adjacent-transpositions"}
    found = mixwell.sweep("shuffle", vary, rule="adjacent", **options)
    assert [fit.of for fit in found.growth] == ["the upper bound", "the lower bound"]
    assert (round(found.growth[0].power, 1), found.growth[0].logarithm) == (3, True)
    with pytest.raises(mixwell.Declined):
        mixwell.plots.cutoff(found)


def test_what_counts_as_a_size():
    assert (
        sizes_of(["torus:4x4", "torus:12x12"])
        == sizes_of(["regular:3,4", "regular:3,12"])
        == [4, 12]
    )
    for values in (
        [0.1, 0.2],
        ["1/2", "1/3"],
        [-1, -2],
        ["cycle:4", "path:5"],
        ["grid:2x3", "grid:3x5"],
    ):
        assert sizes_of(values) is None
    assert not mixwell.sweep("hypercube", {"dimension": [2, 4]}, bounds="exact").growth
