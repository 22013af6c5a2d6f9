"""Jobs that should be linear, each at a size and at ten times that, with start-up left out.

To run only those whose names hold some words: python tests/benchmarks/growth.py WORD …
"""

import ctypes
import gc
import re
import sys
import tempfile
import time
import tracemalloc
from contextlib import chdir
from pathlib import Path

from growth_jobs import JOBS

MOST_GROWTH = 12
# Less than these is lost in noise.
LEAST_SECONDS, LEAST_MIB = 0.005, 4


def _mebibytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def cost(work):
    """Its CPU seconds, and the most memory that it adds."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    held, began = _mebibytes("VmRSS"), time.process_time()
    work()
    return max(LEAST_SECONDS, time.process_time() - began), max(
        LEAST_MIB, _mebibytes("VmHWM") - held
    )


def traced_mebibytes(work):
    """This is slow, but also sees the objects that fit into gaps which earlier ones left."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def measured(size, prepare):
    """The growth of time and of memory, and the figures behind it."""

    def least(n, *earlier):
        return tuple(map(min, zip(cost(prepare(n)), *earlier, strict=True)))

    # A first run may import and compile, so each size that matters is run again.
    small, large = least(size, least(size)), least(10 * size)
    if large[0] > MOST_GROWTH * small[0] or large[1] > MOST_GROWTH * small[1]:
        large = least(10 * size, large)
    if large[1] > MOST_GROWTH * small[1]:
        small = small[0], max(small[1], traced_mebibytes(prepare(size)))
    figures = f"{small[0]:6.2f}{large[0]:6.2f} s{small[1]:6.0f}{large[1]:5.0f} MiB{size:11,}"
    return large[0] / small[0], large[1] / small[1], figures


def growth(words=()):
    """These have no peer, so they have a table of their own, worst first."""
    rows = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, (size, prepare) in JOBS.items():
            if not words or any(word in name for word in words):
                slower, larger, figures = measured(size, prepare)
                worst = max(slower, larger)
                verdict = "ok  " if worst <= MOST_GROWTH else "MISS"
                rows.append((worst, f"{verdict}{slower:6.1f}×{larger:6.1f}×{figures}  {name}"))
                print(rows[-1][1], file=sys.stderr)
    print(f"{'time':>11}{'memory':>7}{'at both sizes':>24}{'smaller size':>16}")
    for _, line in sorted(rows, reverse=True):
        print(line)
    return ()


if __name__ == "__main__":
    growth(sys.argv[1:])
