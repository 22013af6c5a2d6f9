"""Each limit gives a refusal that names it, in a process with little memory and time."""

import json
import os
import subprocess
import sys

import pytest

CAPPED = """
import contextlib, io, json, resource, shlex, sys
from mixwell.cli import main

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for line in json.load(sys.stdin):
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.redirect_stderr(text):
        status = main(shlex.split(line))
    print(json.dumps([status, " ".join(text.getvalue().split())]), flush=True)
"""
SCRIPT = """
import mixwell

wide = mixwell.chain_from_step(lambda x, draw: draw.integer(10**12), start=0)
deep = mixwell.chain_from_step(lambda x, draw: sum(draw.integer(1) for _ in range(5000)), start=0)
endless = mixwell.chain_from_step(lambda x, draw: x + 1, start=0)
"""
CASES = {
    "analyze hypercube --dimension 60 --bound exact": (0, "past the limit of 20,000,000"),
    "analyze walk --graph complete:10000000": (2, "edges is past the limit"),
    "analyze walk --graph path:1000000000000": (2, "vertices is past the limit"),
    "analyze hypercube --dimension 1e12": (2, "at most"),
    "analyze shuffle --cards 1e12": (2, "at most"),
    "analyze colorings --graph path:2 --colors 1e12": (2, "at most"),
    "analyze ising --graph path:2 --beta 1e999999999": (2, "digits"),
    "analyze ising --graph path:2 --beta 1e9": (2, "at most"),
    "analyze shuffle --cards 1000000 --rule riffle --bound rising-sequences": (
        0,
        "over the budget",
    ),
    "analyze own.py:wide --bound exact --budget 1": (0, "branches"),
    "analyze own.py:deep --bound exact": (0, "1,000 draws"),
    "analyze own.py:endless --bound exact --budget 1": (0, "too many for the budget"),
    "inspect hypercube --dimension 60": (1, "past the limit"),
    "inspect hypercube --dimension 2 --curves 1000000000000": (2, "--curves"),
    "prove hypercube --dimension 2 --block 1000000000": (2, "at most 1000"),
    "sample hypercube --dimension 1000 --samples 1000000000": (2, "--out"),
    "sample hypercube --dimension 2 --samples 10000000000000": (2, "--samples"),
    "sample hypercube --dimension 2 --steps 10000000000000000": (2, "--steps"),
    "sweep hypercube --vary dimension=1..1000000000000": (2, "rows"),
    "check hypercube --dimension 100000": (1, "smaller instance"),
    "verify huge.json": (2, "limit"),
    "verify nested.json": (2, "nested.json"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="it sets resource limits")
def test_limits(tmp_path):
    (tmp_path / "own.py").write_text(SCRIPT)
    (tmp_path / "nested.json").write_text("[" * 10**6)
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(2**30)
    ran = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps(list(CASES)),
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    answers = list(map(json.loads, ran.stdout.splitlines()))
    for (line, (status, words)), (found, text) in zip(CASES.items(), answers, strict=False):
        assert (found, words in text) == (status, True), (line, text)
    assert len(answers) == len(CASES), ran.stderr
