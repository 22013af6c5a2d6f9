"""Start-up, and every command through the command line and through Python, at two sizes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import Row, against, command, process, seconds

README = "analyze independent-sets --graph cycle:8 --fugacity 1/2"
# Each large input is about ten times its small one.
JOBS = [
    ("analyze", "independent-sets", {"graph": "cycle:{}"}, {}, (14, 19)),
    ("analyze", "colorings", {"graph": "regular:4,{}", "colors": 9}, {}, (10**5, 10**6)),
    ("inspect", "ising", {"graph": "cycle:{}", "beta": "0.3"}, {}, (14, 17)),
    ("prove", "independent-sets", {"graph": "cycle:{}"}, {}, (6, 11)),
    (
        "prove",
        "colorings",
        {"graph": "barabasi:{},3", "colors": 6000},
        {"out": "proof.json"},
        (10**5, 10**6),
    ),
    ("threshold", "ising", {"graph": "barabasi:{},2"}, {"vary": "beta"}, (3000, 30_000)),
    (
        "sample",
        "independent-sets",
        {"graph": "regular:3,{}"},
        {"samples": 20, "out": "s.csv"},
        (10**4, 10**5),
    ),
    (
        "sample",
        "potts",
        {"graph": "petersen", "colors": 3, "beta": 1},
        {"samples": "{}", "out": "s.npy"},
        (10**6, 10**7),
    ),
    ("count", "independent-sets", {"graph": "grid:12x{}"}, {}, (12, 120)),
    ("count", "ising", {"graph": "regular:3,{}", "beta": "0.2"}, {"method": "sampling"}, (30, 100)),
    ("sweep", "hypercube", {}, {"vary": "dimension=1..{}", "bound": "influence"}, (100, 1000)),
    ("check", "matchings", {"graph": "cycle:{}"}, {}, (8, 13)),
]


def starting():
    def run(*words, **options):
        return seconds(lambda: subprocess.run(words, capture_output=True, check=True, **options), 5)

    script = Path(sys.executable).with_name("mixwell")
    numpy = run(sys.executable, "-c", "import numpy")
    yield against("mixwell --help", run(script, "--help"), numpy, "import numpy", 1 / 4)
    yield against(
        "the README's example", run(script, *README.split()), numpy, "import numpy", 1 / 15
    )
    with tempfile.TemporaryDirectory() as empty:
        cold = command(README, env={**os.environ, "NUMBA_CACHE_DIR": empty})[0]
    yield against("the same, cache empty", cold, numpy, "import numpy", 1 / 40)


def in_python(name, chain, own, more):
    more = {key: int(value) if key == "samples" else value for key, value in more.items()}
    if name == "sweep":
        vary = dict([more["vary"].split("=")])
        return f"mixwell.sweep({chain!r}, {vary!r}, bounds={more['bound']!r})"
    if name == "threshold":
        return f"mixwell.threshold({chain!r}, **{own | more!r})"
    saved = f".save({more.pop('out')!r})" if name == "prove" and "out" in more else ""
    made = f"mixwell.create({chain!r}, **{own!r})"
    return f"mixwell.{name}({made}, **{more!r}){saved}" + ".summary" * (name == "inspect")


def every_command():
    """These have no peer, so they are printed as they come."""
    print(f"{'command line':>16}{'Python':>9}{'MiB':>7}")

    def report(line, code, folder):
        command(line, cwd=folder)
        (typed, peak), called = (
            command(line, cwd=folder),
            process(f"import mixwell; {code}", cwd=folder),
        )
        print(f"{typed:14.2f} s{called[0]:7.2f} s{peak:7.0f}  {line}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        report("plugins", "mixwell.plugins()", folder)
        print(f"{command('new one', cwd=folder)[0]:14.2f} s{'':16}  new one")
        report(
            f"{README} --html r.html",
            "mixwell.to_html(mixwell.analyze(mixwell.create('independent-sets', graph='cycle:8')))",
            folder,
        )
        for name, chain, *options, sizes in JOBS:
            for size in sizes:
                own, more = ({k: str(v).format(size) for k, v in some.items()} for some in options)
                line = " ".join([name, chain, *(f"--{k} {v}" for k, v in (own | more).items())])
                report(line, in_python(name, chain, own, more), folder)
                if more.get("out") == "proof.json":
                    report("verify proof.json", "mixwell.verify('proof.json')", folder)
    return ()


def large_proofs():
    import mixwell

    with tempfile.TemporaryDirectory() as folder:
        edges = mixwell.as_graph("barabasi:1000000,3").edges().tolist()
        Path(folder, "g.txt").write_text("".join(f"{u} {v}\n" for u, v in edges))
        peer = process(
            "import networkx; networkx.read_edgelist('g.txt', nodetype=int)", cwd=folder
        )[0]
        for line in "prove colorings --graph g.txt --colors 6000 --out c.json", "verify c.json":
            ours, peak = command(line, cwd=folder)
            yield against(
                f"{line.split()[0]}, a million vertices ({peak:.0f} MiB)",
                ours,
                peer,
                "networkx reading",
                1,
            )


def published_counts():
    """From samples alone. The intervals must cover the published values."""
    import math

    import mixwell

    cases = [
        ("independent-sets", {"graph": "grid:8x8"}, math.log(660_647_962_955)),
        ("ising", {"graph": "torus:10x10", "beta": "10/23"}, 92.750216286),
    ]
    for name, options, truth in cases:
        start = time.perf_counter()
        low, high = mixwell.count(mixwell.create(name, **options), method="sampling").log_interval
        ours = f"[{low:.3f}, {high:.3f}] in {time.perf_counter() - start:.0f} s"
        yield Row(
            f"ln count, {name} on {options['graph']}",
            ours,
            f"published {truth:.3f}",
            low <= truth <= high,
            1,
        )
