"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple


class Row(NamedTuple):
    """`ratio` is better when higher, and should reach `target`."""

    work: str
    ours: str
    peer: str
    ratio: float
    target: float


def seconds(work, repeats=3):
    """The least of several runs, after one that warms the caches."""

    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min([once() for _ in range(repeats + 1)][1:] or [float("nan")])


def against(work, ours, peer, name, target):
    return Row(work, f"{ours:.3g} s", f"{name} {peer:.3g} s", peer / ours, target)


@contextmanager
def one_core():
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(every)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, every)


# VmHWM, unlike ru_maxrss, does not start from the parent's peak.
PEAK = """
import atexit, re, sys
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""


def process(code, **options):
    """The seconds and the peak MiB of a fresh Python that runs the code."""
    start = time.perf_counter()
    ran = subprocess.run(
        [sys.executable, "-c", PEAK + code], capture_output=True, text=True, **options
    )
    assert ran.returncode == 0, ran.stderr
    return time.perf_counter() - start, int(ran.stdout.split()[-1]) / 1024


def command(line, **options):
    return process(f"from mixwell.cli import main; sys.exit(main({line.split()!r}))", **options)
