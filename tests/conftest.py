import gc
import json
import os
import shlex
import signal
from types import SimpleNamespace

import pytest

from mixwell.cli import main

# Test processes run side by side, and spinning BLAS threads would starve each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Many tests start a process, and each would otherwise translate the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The compiler makes millions of small objects, and each full collection walks all that are alive.
gc.set_threshold(100_000, 20, 100)


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process."""

    def run(line, *more):
        status = main([*shlex.split(line), *map(str, more)])
        out, err = capsys.readouterr()
        document = json.loads(out) if "--json" in (*line.split(), *more) and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=document)

    return run


@pytest.fixture
def children_heed_signals():
    """A child inherits that a signal is ignored, as under nohup, but does not inherit a handler."""
    ignored = [one for one in signal.Signals if signal.getsignal(one) is signal.SIG_IGN]
    ignored = [one for one in ignored if one.name in ("SIGINT", "SIGHUP")]
    for one in ignored:
        signal.signal(one, lambda *_: None)
    yield
    for one in ignored:
        signal.signal(one, signal.SIG_IGN)


@pytest.fixture
def by_authors_code(monkeypatch):
    """An update then runs as its author wrote it, as one does that has too many cases to seal."""
    monkeypatch.setattr("mixwell.compose.asking._CASES_AT_ONCE", 0)
