"""Times a default analysis of plain steps at full size, and of some that cannot be traced."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import mixwell
import plain_steps as steps

CHAINS = {
    "rods": lambda: steps.rods(10_000),
    "corner flips": lambda: steps.corner_flips(200),
    "tables": lambda: steps.tables(20, 10),
    "hypergraph": lambda: steps.hypergraph(3_000),
    "wards": lambda: steps.wards(20, 30),
    "queues": lambda: steps.queues(10, 20),
    "plane partitions": lambda: steps.plane_partitions(10),
    "ising": lambda: steps.ising(100),
}


def summing(cells):
    def step(x, draw):
        k = draw.integer(len(x))
        x[k] = (sum(x[k - j] for j in range(cells)) + draw.integer(2)) % 2
        return x

    return step


def counting(x, draw):
    x[draw.integer(len(x))] += draw.integer(2)
    return x


UNTRACEABLE = {
    "reads 8 cells": summing(8),
    "reads 30 cells": summing(30),
    "reads all cells": summing(2_000),
    "has no limit": counting,
}

if __name__ == "__main__":
    for name, step in UNTRACEABLE.items():
        began = time.process_time()
        try:
            mixwell.traced_seal(mixwell.chain_from_step(step, start=[0] * 2_000))
        except mixwell.Declined as reason:
            print(f"{name:18} {time.process_time() - began:5.1f} s  {reason}", flush=True)
    for name in sys.argv[1:] or CHAINS:
        began = time.process_time()
        answer = mixwell.analyze(CHAINS[name]()).answer
        print(f"{name:18} {time.process_time() - began:5.1f} s  {answer}", flush=True)
