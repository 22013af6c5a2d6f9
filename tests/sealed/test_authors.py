"""Whatever an author overrides changes the seal, or changes nothing."""

import pytest

import mixwell
import oracle
from sealed.authors import authors_chain, matrix_of

BOUNDS = ["influence", "scan-influence", "entropy-factorization", "coupon-collector"]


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
        found, truth = list(guarantees(chain)), oracle.mixing_time(matrix_of(chain), 0.25)
        made, proved = made + 1, proved + any(result.upper is not None for _, result in found)
        for name, result in found:
            assert result.upper is None or (truth is not None and truth <= result.upper), (
                seed,
                name,
            )
            assert truth is None or (result.lower or 0) <= truth, (seed, name)
    assert made >= 250
    assert 2 * proved >= made
