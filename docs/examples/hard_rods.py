"""Rods on a line, of which no two may touch."""

import mixwell


@mixwell.kernel
def step(x, draw):
    k = 1 + draw.integer(len(x) - 2)
    x[k] = int(draw.coin(0.4) and not x[k - 1] and not x[k + 1])
    return x


rods = mixwell.chain_from_step(step, start=[0] * 9)
