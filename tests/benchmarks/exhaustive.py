"""Every bound by name, for every graph chain, on all 34 graphs with 5 vertices. Takes minutes.

PYTHONPATH=tests python tests/benchmarks/exhaustive.py
"""

from collections import Counter

import mixwell
from test_soundness import FIVE_VERTICES, GRAPH_CHAINS, check_five_vertices

bounds, tally = [entry.name for entry in mixwell.plugins().all("bound")], Counter()
for name, options in GRAPH_CHAINS:
    for graph in FIVE_VERTICES:
        report = check_five_vertices(graph, name, options, bounds)
        for row in report.bounds if report else ():
            if row.evidence == "statistical":
                truth = report.mixing_time.upper
                tally["statistical, wrong"] += not (row.lower or 0) <= truth <= (row.upper or truth)
            tally[str(row.evidence or "declined")] += 1
    print(name, options, dict(tally), flush=True)
