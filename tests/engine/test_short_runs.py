"""A short run on a large state does not spend its time on copying that state."""

import numpy as np

import mixwell
from mixwell import sampling
from mixwell.engine.running.batches import Runner


@mixwell.kernel
def flip(x, draw):
    k = draw.integer(len(x))
    x[k] = 1 - x[k]
    return x


def calls_in_python(monkeypatch, runs, steps):
    calls, interpret, start = [], Runner._interpret, (0,) * 200_000
    monkeypatch.setattr(Runner, "_interpret", lambda *given: calls.append(interpret(*given)))
    runner = sampling.chain_runner(mixwell.chain_from_step(flip, start=start), start)
    states = np.repeat(runner.rows(start)[None], runs, axis=0)
    runner.advance(states, sampling.streams_of(0, runs), steps)
    assert states.any(axis=2).all()
    return len(calls)


def test_a_short_run_is_one_piece(monkeypatch):
    assert calls_in_python(monkeypatch, 1, 1_000) == 1


def test_many_short_runs_are_compiled(monkeypatch):
    # The one call holds the compiled step against Python.
    assert calls_in_python(monkeypatch, 60, 1) == 1
