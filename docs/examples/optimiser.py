"""Metropolis as an optimiser: with weights λ^f, the maxima of f take over as λ grows."""

import mixwell

SIZES, VALUES, ROOM = (3, 4, 5, 2, 6), (4, 5, 7, 1, 7), 12


def value(packed):
    def total(amounts):
        return sum(amount for amount, taken in zip(amounts, packed, strict=True) if taken)

    return total(VALUES) if total(SIZES) <= ROOM else 0


proposals = mixwell.create("hypercube", dimension=len(SIZES))
for base in 1, 2, 4:
    chain = mixwell.Metropolis(proposals, lambda packed, base=base: base ** value(packed))
    law = mixwell.inspect(chain).stationary
    best = max(law, key=value)
    steps = mixwell.analyze(chain, bounds="exact").mixing_time.upper
    print(f"λ = {base}: the best packing {best} has probability {law[best]:.2f}; τ = {steps:,}")
