"""Odd surroundings get a message, and no traceback."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "line", ["analyze hypercube --dimension 2 --html {}", "analyze {}/chain.py:Ring"]
)
def test_a_loop_of_links(cli, tmp_path, line):
    (loop := tmp_path / "loop").symlink_to(loop)
    result = cli(line.format(loop))
    assert (result.status, result.err.count("\n"), result.out) == (2, 1, "")


def test_numba_turned_off():
    line = "-m mixwell sample hypercube --dimension 9 --steps 100000"
    off = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, *line.split()], env=off, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NUMBA_DISABLE_JIT" in done.stderr
