"""Holds the guarantees for generated steps against brute force: `generated_steps.py [COUNT]`."""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from odd_steps import trial

if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 1_000)
    for outcome, count in Counter(one for seed in seeds for one in trial(seed)).most_common():
        print(f"{count:6,}  {outcome}")
