"""Times mixwell beside its peers, and prints the ratios, worst first. Linux only.

pip install -e '.[benchmark]' && python tests/benchmarks/run.py [GROUP …]
"""

import os
import sys
from contextlib import nullcontext

# One thread is compared with one thread, which BLAS must know before numpy loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def main(wanted):
    import continuous_time
    import growth
    import matrices
    import reading
    import sampling_jobs
    import stepping
    from timing import one_core

    import commands

    alone = [stepping.steps, stepping.coupled, matrices.building, matrices.exact_times]
    alone += [
        matrices.sketches,
        matrices.linear_algebra,
        matrices.transport,
        reading.edge_lists,
        commands.large_proofs,
        growth.growth,
    ]
    alone += [*sampling_jobs.GROUPS, continuous_time.law_at_a_time, continuous_time.events]
    on_all = [
        stepping.threads,
        commands.starting,
        commands.published_counts,
        commands.every_command,
    ]
    groups = {group.__name__: group for group in [*alone, *on_all]}
    if "sampling" in wanted:
        parts = [group.__name__ for group in sampling_jobs.GROUPS]
        wanted = [*parts, *(name for name in wanted if name not in {"sampling", *parts})]
    if not groups.keys() >= set(wanted):
        sys.exit(f"the groups are {', '.join(groups)}, and sampling for several of those")
    rows = []
    for group in map(groups.get, wanted or groups):
        print(f"{group.__name__} …", file=sys.stderr)
        with one_core() if group in alone else nullcontext():
            rows += group()
    for row in sorted(rows, key=lambda row: row.ratio / row.target):
        verdict = "ok  " if row.ratio >= row.target else "MISS"
        print(
            f"{verdict}{row.ratio:9.3g}× (target {row.target:.3g})  {row.work}: {row.ours}; {row.peer}"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
