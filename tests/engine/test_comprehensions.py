"""Comprehensions compile alike on every version of Python."""

import mixwell


@mixwell.kernel
def sifting(x, draw):
    low = [k for k in range(len(x)) if x[k] < 3]
    odd = [x[k] for k in range(len(x)) for j in range(k) if x[j] % 2 if j + k > 2]
    signs = [1 if value > 1 else 0 for value in odd]
    k = low[draw.integer(len(low))] if len(low) else 0
    x[k] = (x[k] + sum(signs) + draw.integer(3)) % 4
    return x


def test_comprehensions_with_conditions():
    chain = mixwell.chain_from_step(sifting, start=(0, 1, 2, 3))
    quick, slow = (mixwell.simulate(chain, 500, seed=1, compiled=way) for way in (True, False))
    assert quick == slow


def test_spanning_trees_compile():
    chain = mixwell.create("spanning-trees", graph="grid:4x4")
    quick, slow = (mixwell.simulate(chain, 200, seed=1, compiled=way) for way in (True, False))
    assert quick == slow
