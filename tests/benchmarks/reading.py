"""Reading an edge list: mixwell against networkx, each in a fresh process."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import Row, against

LINES = {"numbered": "{} {}\n", "named": "user{} user{}\n"}
OURS = "from mixwell.io import as_graph", "as_graph(path)", "graph.n, graph.m"
THEIRS = (
    "import networkx as nx",
    "nx.read_edgelist(path, nodetype=nodetype, data=[('weight', float)])",
    "len(graph), graph.number_of_edges()",
)
# VmHWM, unlike ru_maxrss, does not start from the parent's peak.
MEASURE = """
import re, sys, time
{}
path, nodetype = sys.argv[1], str if sys.argv[2] == "named" else int
start = time.perf_counter()
graph = {}
seconds = time.perf_counter() - start
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(seconds, int(peak) / 1024, {})
"""


def write_edges(path, edges, kind):
    random, n = np.random.default_rng(0), edges // 5
    tails = random.integers(n, size=edges)
    heads = (tails + random.integers(1, n, size=edges)) % n
    weights = random.integers(1, 1000, size=edges)
    with path.open("w") as stream:
        stream.writelines(map(LINES[kind].format, tails.tolist(), heads.tolist(), weights.tolist()))


def measure(reader, path, kind):
    command = [sys.executable, "-c", MEASURE.format(*reader), path, kind]
    seconds, megabytes, *sizes = subprocess.check_output(command, text=True).split()
    return float(seconds), float(megabytes), sizes


def edge_lists():
    for kind, edges, target in ("numbered", 5_000_000, 5), ("named", 1_000_000, 2):
        with tempfile.TemporaryDirectory() as folder:
            small, large = Path(folder, "small.txt"), Path(folder, "large.txt")
            write_edges(small, edges // 10, kind)
            write_edges(large, edges, kind)
            tenth = measure(OURS, small, kind)
            ours, theirs = (measure(reader, large, kind) for reader in (OURS, THEIRS))
        assert ours[2] == theirs[2], "the two readers found different graphs"
        work = f"read {edges:,} {kind} edges"
        yield against(work, ours[0], theirs[0], "networkx", target)
        yield against(work, ours[0], 10 * tenth[0], "ten times a tenth", 0.7)
        if kind == "numbered":
            yield Row(
                work, f"{ours[1]:.0f} MiB", f"networkx {theirs[1]:.0f} MiB", theirs[1] / ours[1], 4
            )
