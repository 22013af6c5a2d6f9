"""A sweep reuses no row of edited code, and loses no row to another's failure."""

import pickle
import subprocess
import sys
from concurrent.futures import Executor, Future
from pathlib import Path
from types import ModuleType

import pytest

import mixwell
from mixwell.commands.sweep import code

RING = """
import os
import mixwell

@mixwell.component
class Ring:
    '''A lazy walk.'''
    n: int

    @property
    def space(self):
        if self.n == 3:
            raise RuntimeError("no room")
        if self.n == 4:
            raise MemoryError
        return mixwell.spaces.Listed(range(self.n))

    def step(self, x, draw):
        if self.n == 5:
            os._exit(9)
        import holding
        return x if draw.coin(holding.CHANCE) else (x + draw.choice([-1, 1])) % self.n
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("ring.py").write_text(RING)
    Path("holding.py").write_text("CHANCE = 0.5")


def sweep(values, **options):
    return mixwell.sweep("ring.py:Ring", {"n": values}, run="inspect", **options)


def test_a_row_that_fails_or_kills_its_process_stops_no_other():
    rows = sweep([5, 3, 4, 6]).rows
    assert [row["states"] for row in rows] == [None, None, None, 6]
    assert "killed" in rows[0]["note"]
    assert "no room" in rows[1]["note"]
    assert "memory" in rows[2]["note"].lower()


def test_rows_are_redone_once_a_module_that_the_script_imports_is_edited():
    Path("s.csv.partial").write_text('\n{"key": "of another sweep, so the file stays", "row": {}}')
    assert sweep([6], out="s.csv").rows[0]["absolute_gap"] == pytest.approx(1 / 4)
    assert sweep([6], out="s.csv").resumed == 1
    Path("holding.py").write_text("CHANCE = 0.9")
    assert sweep([6], out="s.csv").rows[0]["absolute_gap"] == pytest.approx(1 / 20)


def test_any_file_of_a_plugin_is_in_the_key(monkeypatch):
    Path("rings").mkdir()
    hook = "\n@mixwell.hookimpl\ndef mixwell_chains(): return {'ring': Ring}"
    Path("rings/__init__.py").write_text(RING + hook)
    monkeypatch.syspath_prepend(Path.cwd())

    def digest(version, unused):
        Path("rings/later.py").write_text(unused)
        monkeypatch.delitem(sys.modules, "rings", raising=False)
        plugin = mixwell.registry.Plugin("rings", "rings", version, lambda: __import__("rings"))
        return code.plugins_digest(mixwell.Registry.of([plugin]))

    assert digest("1", "") == digest("1", "") != digest("1", "x = 1") != digest("2", "x = 1")


class WithoutOurFiles(Executor):
    """Each job runs in a new process that cannot import from the script's folder."""

    def submit(self, job, *arguments):
        run = "import pickle, sys; job, given = pickle.load(sys.stdin.buffer); "
        run += "pickle.dump(job(*given), sys.stdout.buffer)"
        sent = pickle.dumps((job, arguments))
        done = subprocess.run([sys.executable, "-P", "-c", run], input=sent, stdout=subprocess.PIPE)
        future = Future()
        if done.returncode:
            future.set_exception(ChildProcessError("the worker died"))
        else:
            future.set_result(pickle.loads(done.stdout))
        return future


def test_a_script_takes_its_neighbours_to_a_cluster():
    Path("chances").mkdir()
    Path("chances/__init__.py").write_text("")
    Path("chances/half.py").write_text("def of(x): return x / 2")
    script = RING.replace("        import holding\n", "").replace("holding.CHANCE", "half.of(1)")
    Path("ring.py").write_text("from chances import half" + script)
    rows = sweep([5, 6], executor=WithoutOurFiles()).rows
    assert "worker died" in rows[0]["note"]
    assert rows[1]["absolute_gap"] == pytest.approx(1 / 4)


def test_code_that_no_other_process_can_import_runs_in_this_one(monkeypatch):
    monkeypatch.setitem(sys.modules, "only_here", module := ModuleType("only_here"))
    exec("def ones(x): return sum(x)", vars(module))
    found = mixwell.sweep("hypercube", {"dimension": [2]}, run="expect", statistic=module.ones)
    assert found.rows[0]["mean"] == pytest.approx(1)
