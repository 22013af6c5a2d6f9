"""Whatever an author overrides changes the seal, or changes nothing."""

import numpy as np
import pytest

import mixwell
from sealed.authors import authors_chain, matrix_of

BOUNDS = ["influence", "scan-influence", "entropy-factorization", "coupon-collector"]


def distance(matrix, steps):
    """From the worst start to the limit of the lazy chain from the first, so it is at least ½ for
    a chain that never mixes."""
    limit = np.linalg.matrix_power((matrix + np.eye(len(matrix))) / 2, 2**26)[0]
    return abs(np.linalg.matrix_power(matrix, min(steps, 2**26)) - limit).sum(axis=1).max() / 2


def guarantees(chain):
    problem = mixwell.Problem(chain.factors[0] if type(chain) is mixwell.Product else chain)
    by_regions = isinstance(problem.base, mixwell.RegionChain) or getattr(problem.base, "region", 0)
    for name in [*BOUNDS, "local-coupling"] if by_regions else BOUNDS:
        try:
            result = problem.build("bound", name).evaluate(problem)
        except mixwell.Declined:
            continue
        if result.evidence == "proved":
            yield name, result


@pytest.mark.parametrize("first", range(0, 1200, 300))
def test_no_guarantee_contradicts_brute_force(first):
    made = proved = 0
    for seed in range(first, first + 300):
        try:
            chain = authors_chain(seed)
        except mixwell.InputError:
            continue
        found, matrix = list(guarantees(chain)), matrix_of(chain)
        made, proved = made + 1, proved + any(result.upper is not None for _, result in found)
        for name, result in found:
            if result.upper is not None:
                assert distance(matrix, result.upper) <= 0.25 + 1e-9, (seed, name)
            if result.lower:
                assert distance(matrix, result.lower - 1) > 0.25 - 1e-9, (seed, name)
    assert made >= 250
    assert 2 * proved >= made
