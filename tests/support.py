"""Helpers that many tests use."""

from pathlib import Path

import pytest

import mixwell
from mixwell.engine.local.sites import site_at
from mixwell.engine.local.steppers import stepper_of

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def from_matrix(rows):
    return mixwell.chain_from_step(lambda x, draw: draw.weighted(rows[x]), states=range(len(rows)))


def from_words(text):
    """The chain that these command-line words name."""
    name, *words = text.split()
    pairs = zip(words[::2], words[1::2], strict=True)
    return mixwell.create(name, **{flag[2:]: value for flag, value in pairs})


def site_of(chain, state, vertex):
    return site_at(stepper_of(chain), state, vertex)


def finding(chain, bound, **options):
    return mixwell.analyze(chain, bounds=[bound], **options).bounds[0]


def is_for_other_chains(chain, bound, eps=0.25):
    """Whether the bound says so at once. Unlike `analyze`, this lists no states afterwards."""
    problem = mixwell.Problem(chain, eps)
    try:
        problem.build("bound", *([bound] if isinstance(bound, str) else bound)).evaluate(problem)
    except mixwell.NotApplicable:
        return True
    return False


def assert_brackets(report, true_time):
    """Every worst-start result with a guarantee is on the right side of the truth."""
    assert report.mixes == (true_time is not None)
    for row in report.bounds:
        assert "traceback" not in row.details, row.details["traceback"]
        if row.guaranteed and true_time is None:
            assert row.upper is None, row
        elif row.guaranteed:
            assert row.lower is None or row.lower <= true_time, row
            assert row.upper is None or row.upper >= true_time, row
