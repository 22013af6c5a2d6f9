"""A real cluster, and Ctrl-C."""

import importlib
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

import mixwell

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends signals")
SCRIPT = """
import mixwell
import ring_moves

def step(x, draw):
    return (x + ring_moves.move(draw)) % 7

ring = mixwell.chain_from_step(step, states=range(7))
"""


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def launch(stack, *words, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    process = stack.enter_context(
        subprocess.Popen([sys.executable, "-m", *map(str, words)], **options)
    )
    stack.callback(process.kill)
    return process


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker_gives_the_local_result(cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    line = "sample ising --graph torus:24x24 --beta 0.38 --samples 700 --algorithm cftp --seed 5"
    assert cli(f"{line} --out", tmp_path / "local.npy").status == 0
    (script := tmp_path / "own" / "ring.py").parent.mkdir()
    script.write_text(SCRIPT)
    script.with_name("ring_moves.py").write_text("def move(draw): return draw.choice([-1, 0, 1])")
    with ExitStack() as stack:
        file, private = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
        private += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
        launch(stack, "dask", "scheduler", "--port", 0, *private)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        single = ["--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
        workers = [launch(stack, "dask", "worker", *single, *private) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, 90)

        run = launch(
            stack, "mixwell", *line.split(), "--scheduler", address, "--out", tmp_path / "far.npy"
        )
        until(lambda: sum(map(bool, client.processing().values())) == 2)
        workers[0].kill()
        assert run.poll() is None
        assert run.wait(120) == 0
        for other in (
            f"sample {script}:ring --steps 9 --samples 20 --seed 0",
            "sweep hypercube --vary dimension=2..4",
        ):
            assert cli(f"{other} --json --scheduler {address}").json == cli(f"{other} --json").json
    assert np.array_equal(np.load(tmp_path / "far.npy"), np.load(tmp_path / "local.npy"))


@pytest.mark.parametrize(
    "line",
    [
        "sample ising --graph torus:99x99 --beta 0.4 --steps 1000000 --samples 100000 --out kept.csv",
        "sweep ising --graph torus:60x60 --vary beta=0.3..0.4:0.001 --out kept.csv",
    ],
)
@pytest.mark.usefixtures("children_heed_signals")
def test_an_interrupt_leaves_the_old_file(tmp_path, line):
    (tmp_path / "kept.csv").write_text("precious")
    with ExitStack() as stack:
        run = launch(stack, "mixwell", *line.split(), cwd=tmp_path, stderr=subprocess.PIPE)
        until(
            lambda: any(
                path.name != "kept.csv" and path.stat().st_size for path in tmp_path.iterdir()
            )
        )
        run.send_signal(signal.SIGINT)
        assert b"Traceback" not in run.communicate(timeout=30)[1]
    assert run.returncode == -signal.SIGINT
    assert (tmp_path / "kept.csv").read_text() == "precious"
    assert {path.name for path in tmp_path.iterdir()} <= {"kept.csv", "kept.csv.partial"}


def test_workers_see_a_global_that_was_changed(tmp_path, monkeypatch):
    (tmp_path / "tossing.py").write_text(
        "P = 0.1\ndef step(x, draw):\n    return int(draw.coin(P))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("tossing")
    module.P = 0.9
    chain = mixwell.chain_from_step(module.step, states=[0, 1])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        drawn = mixwell.sample(chain, 300, steps=1, executor=pool, seed=1)
    del sys.modules["tossing"]
    assert np.mean(drawn.states) == pytest.approx(0.9, abs=0.06)
