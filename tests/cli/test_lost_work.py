"""No input is replaced, and no accident ends in a traceback, a draft or a stray process."""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import Executor, Future
from contextlib import chdir
from pathlib import Path

import pytest

import mixwell
from mixwell import Declined, InputError
from mixwell.commands.sweep import spreading

TRIANGLE, SQUARE = "a,b\nb,c\nc,a\n", "a,b\nb,c\nc,d\nd,a\n"
SCRIPT = """
import os, pathlib, signal, time
import mixwell

@mixwell.component
class Ring:
    size: int
    deaths: int = 0
    pause: float = 0

    @property
    def space(self):
        if "LokyProcess" in " ".join(__import__("sys").orig_argv):
            pathlib.Path(f"{os.getpid()}.pid").touch()
            time.sleep(self.pause)
            if self.size == 4 and len(list(pathlib.Path().glob("*.died"))) < self.deaths:
                pathlib.Path(f"{os.getpid()}.died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return mixwell.Listed(range(self.size))

    def step(self, x, draw):
        return (x + draw.integer(2)) % self.size

@mixwell.component
class Stated:
    def evaluate(self, problem):
        return mixwell.Result(evidence="estimate", upper=7, how="so it is said")
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full, /proc and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"a.csv": TRIANGLE, "b.csv": SQUARE, "own.py": SCRIPT}.items():
        Path(name).write_text(text)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "sweep walk --vary graph=a.csv,b.csv --out a.csv",
        "sweep walk --vary graph={a,b}.csv --html b.csv",
        "sweep walk --vary graph=a.csv,b.csv --out link.csv",
        "sweep walk --graph s.csv.partial --vary lazy=0.5 --out s.csv",
        "sweep walk --graph a.csv --vary lazy=0.5 --out s.csv",
        "sweep walk --graph a.csv --vary lazy=0.5 --out t.csv --html t.csv.partial",
        "sample walk --graph s.npy.json:edges --out s.npy",
        "sample walk --graph a.csv --out t.npy --html t.npy.json",
        "prove own.py:Ring --size 3 --out own.py",
        "prove hypercube --dimension 3 --out locked.csv",
        "sample walk --graph a.csv --out locked.csv",
        "analyze walk --graph a.csv --html locked.csv",
    ],
)
def test_no_output_replaces_an_input_or_a_locked_file(cli, line):
    Path("link.csv").symlink_to("a.csv")
    for name in "s.csv.partial", "s.npy.json", "locked.csv":
        Path(name).write_text(TRIANGLE)
    Path("locked.csv").chmod(0o444)
    before, result = contents(), cli(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert any(words in result.err for words in ("would replace", "read-only", "in the way"))
    assert contents() == before


def test_nor_from_python():
    with pytest.raises(InputError, match="would replace an input"):
        mixwell.sweep("walk", {"graph": [Path("a.csv"), "b.csv"]}, out="b.csv")
    chain = mixwell.create("colorings", graph="a.csv", colors=5)
    with pytest.raises(InputError, match="would replace an input"):
        mixwell.sample(chain, out="a.csv")
    proof = mixwell.prove(chain)
    with pytest.raises(InputError, match="would replace an input"):
        proof.save("a.csv")
    assert (Path("a.csv").read_text(), Path("b.csv").read_text()) == (TRIANGLE, SQUARE)
    for _ in range(2):
        proof.save("proof.json")
        assert mixwell.verify("proof.json").proved


class Elsewhere(Executor):
    """Like a worker on another machine, which has other files under the same names."""

    def submit(self, job, *arguments):
        future = Future()
        with chdir("elsewhere"):
            future.set_result(job(*pickle.loads(pickle.dumps(arguments))))
        return future


@pytest.mark.parametrize(
    ("chain", "vary", "options"),
    [
        ("walk", {"graph": "a.csv,b.csv,c.csv"}, {"run": "inspect"}),
        ("matrix", {"lazy": [0]}, {"file": "p.txt", "bounds": "exact"}),
        ("own.py:Ring", {"size": [3]}, {"bounds": ["exact", "own.py:Stated"]}),
    ],
)
def test_a_sweep_sends_its_data(chain, vary, options):
    Path("p.txt").write_text("0.99 0.01\n0.01 0.99\n")
    Path("elsewhere").mkdir()
    theirs = {"a.csv": SQUARE, "c.csv": SQUARE, "p.txt": "0.5 0.5\n0.5 0.5\n"}
    for name, text in {**theirs, "own.py": SCRIPT.replace("upper=7", "upper=8")}.items():
        Path("elsewhere", name).write_text(text)
    here = mixwell.sweep(chain, vary, **options)
    assert mixwell.sweep(chain, vary, executor=Elsewhere(), **options).rows == here.rows


def test_a_file_that_only_a_bound_would_read_is_not_left_to_the_worker():
    Path("elsewhere").mkdir()
    bounds = [("comparison", {"against": "graph=b.csv"})]
    with pytest.raises(InputError, match="--against cannot be sent"):
        mixwell.sweep("walk", {"graph": "a.csv"}, bounds=bounds, executor=Elsewhere())


class Abandoned(Executor):
    """Like Dask's once its scheduler is lost: a job stays pending, and later ones are refused."""

    taken = False

    def submit(self, job, *arguments):
        if self.taken:
            raise RuntimeError("the client is closed")
        self.taken = True
        return Future()


def test_a_lost_scheduler_is_noticed(monkeypatch):
    monkeypatch.setattr("mixwell.sampling.jobs._PING_SECONDS", 0)
    with pytest.raises(Declined, match="scheduler was lost"):
        mixwell.sweep("hypercube", {"dimension": [2]}, executor=Abandoned())
    with pytest.raises(Declined, match="scheduler was lost"):
        mixwell.sample(mixwell.create("hypercube", dimension=2), executor=Abandoned())


@linux
@pytest.mark.filterwarnings("ignore")
def test_a_killed_worker_is_replaced(cli, monkeypatch):
    monkeypatch.setattr(spreading, "_SPREAD_FROM_SECONDS", -1)
    monkeypatch.setattr(spreading, "cores", lambda: 2)
    line = "sweep own.py:Ring --vary size=4,3 --bound own.py:Stated --json --deaths"
    assert [row["Stated.upper"] for row in cli(line, 1).json["rows"]] == [7, 7]
    assert len(list(Path().glob("*.died"))) == 1
    assert "its process was killed" in cli(line, 99).out


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_no_worker_outlives_a_sweep(name):
    code = """
import mixwell
from mixwell.commands.sweep import spreading
spreading._SPREAD_FROM_SECONDS, spreading.cores = -1, lambda: 2
mixwell.sweep("own.py:Ring", {"size": [2, 3]}, pause=120)
"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as run:
        until(lambda: len(list(Path().glob("*.pid"))) == 2)
        run.send_signal(signal.Signals[name])
    assert run.returncode == -signal.Signals[name]
    until(lambda: not any(running(path.stem) for path in Path().glob("*.pid")))


@linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.usefixtures("children_heed_signals")
def test_no_draft_is_left_by_a_signal(name):
    before, line = contents(), "sample own.py:Ring --size 3 --steps 1000000000 --out b.csv"
    command = [sys.executable, "-m", "mixwell", *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        until(lambda: any(Path().glob(".*.part")))
        run.send_signal(signal.Signals[name])
        assert b"Traceback" not in run.stderr.read()
    assert (run.returncode, contents()) == (-signal.Signals[name], before)


def shell(line, **streams):
    command = (
        f"{sys.executable} -m mixwell analyze own.py:Ring --size 3 --bound own.py:Stated {line}"
    )
    return subprocess.run(command, shell=True, stderr=subprocess.PIPE, text=True, **streams)


@linux
@pytest.mark.parametrize(
    ("line", "status", "complaint"),
    [
        ("> /dev/full", 2, "mixwell: cannot write the output: no space left on device\n"),
        ("--json > /dev/full", 2, "mixwell: cannot write the output: no space left on device\n"),
        (">&-", 0, ""),
    ],
)
def test_an_output_that_takes_nothing(line, status, complaint):
    done = shell(line)
    assert (done.returncode, done.stderr) == (status, complaint)


@linux
def test_a_full_disk_under_a_sweep(cli):
    Path("s.csv.partial").symlink_to("/dev/full")
    result = cli("sweep hypercube --vary dimension=2 --bound exact --out s.csv")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert "s.csv.partial: no space left" in result.err


@linux
def test_the_page_is_written_though_the_reader_has_gone():
    pytest.importorskip("matplotlib")
    reading, writing = os.pipe()
    os.close(reading)
    done = shell("--html page.html", stdout=writing)
    os.close(writing)
    assert done.stderr == "wrote page.html\n"
    assert "so it is said" in Path("page.html").read_text()
