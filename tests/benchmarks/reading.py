"""Reading an edge list: mixwell against networkx, each in a fresh process.

python tests/benchmarks/reading.py [--edges 5000000] [--kind numbered|weighted|named]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

LINES = {"numbered": "{} {}\n", "weighted": "{} {} 0.{}\n", "named": "user{} user{}\n"}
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=5_000_000)
    parser.add_argument("--kind", choices=LINES, default="numbered")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.txt"), Path(folder, "large.txt")
        write_edges(small, options.edges // 10, options.kind)
        write_edges(large, options.edges, options.kind)
        tenth = measure(OURS, small, options.kind)
        ours, theirs = (measure(reader, large, options.kind) for reader in (OURS, THEIRS))
    assert ours[2] == theirs[2], "the two readers found different graphs"
    for name, (seconds, megabytes, _) in ("mixwell", ours), ("networkx", theirs):
        print(f"{name:9}{seconds:7.2f} s{megabytes:7.0f} MiB")
    print(f"{theirs[0] / ours[0]:.1f} times as fast, in {ours[1] / theirs[1]:.0%} of the memory")
    print(f"ten times the edges took {ours[0] / tenth[0]:.1f} times as long")


if __name__ == "__main__":
    main()
