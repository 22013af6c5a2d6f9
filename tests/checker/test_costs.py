"""The checker accepts the true costs of random targets, and nothing less."""

import random
from fractions import Fraction

import attrs
import numpy as np
import pytest

import mixwell
from compose.brute import random_target
from mixwell.checker.claims import ByRegions, Limit, Rejected
from mixwell.checker.moves import can_be_coupled, every_case
from mixwell.checker.regions import check_regions
from mixwell.proofs import region_costs
from mixwell.proofs.certificates.adviser import SearchingAdviser
from support import from_words

SHAVED = Fraction(1, 10**6)


def check_costs(seal, patches, adviser=None):
    """With a gain that any costs give."""
    proof = ByRegions(np.ones(seal.graph.n, int), patches)
    check_regions(seal, proof, Fraction(-1000), adviser or SearchingAdviser())


def require_just_enough(chain, seed):
    found, seal = region_costs(chain, mixwell.Budget(100)), mixwell.seal_of(chain)
    check_costs(seal, found.patches)
    places = [(k, p) for k, patch in enumerate(found.patches) for p in range(len(patch.totals))]
    places = [(k, p) for k, p in places if found.patches[k].totals[p] > 100 * SHAVED]
    for k, place in np.random.default_rng(seed).permutation(places)[:2].tolist():
        patches, totals = found.patches.copy(), found.patches[k].totals.copy()
        totals[place] -= SHAVED
        patches[k] = attrs.evolve(patches[k], totals=totals)
        with pytest.raises(Rejected, match="understated"):
            check_costs(seal, patches)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rule", ["heat-bath", "metropolis"])
def test_edges_of_a_random_target(seed, rule):
    chain = mixwell.chain_from_target(random_target(seed)[0], rule)
    require_just_enough(mixwell.LocalChain(chain, "edge"), seed)


@pytest.mark.parametrize(
    "words",
    [
        "potts --graph star:5 --colors 5 --beta 0.4",
        "independent-sets --graph star:4 --rule metropolis --fugacity 2",
        "independent-sets --graph grid:2x3 --rule drag",
        "ising --graph grid:3x3 --beta -0.3 --field 0.2 --region 2x2",
        "colorings --graph grid:2x3 --colors 6 --region edge",
    ],
)
def test_bundled_chains(words):
    require_just_enough(from_words(words), 0)


@pytest.mark.parametrize("seed", [110, 111])
def test_an_authors_regions_with_values_out_of_order(seed):
    chance = random.Random(seed)

    class Scrambled(mixwell.RegionChain):
        graph = mixwell.as_graph(chance.choice(["path:4", "cycle:4"]))
        values, region = chance.choice([(0, 1), (1, 0), (2, -1, 0)]), "edge"
        weights = tuple(
            mixwell.exp(chance.randint(-2, 2)) if seed % 2 else chance.randint(1, 3)
            for _ in range(11)
        )

        def redraw(self, patch, draw):
            seen, count = 2 * sum(patch.around(0)) + sum(patch.around(1)), len(self.values)
            picks = [(seen * (k % 2 + 1) + k) % 11 for k in range(count**2)]
            for cell, k in enumerate(
                divmod(draw.weighted([self.weights[k] for k in picks]), count)
            ):
                patch.set(cell, self.values[k])

    require_just_enough(Scrambled(), seed)


@pytest.mark.parametrize("twins", [[[0], [1], [2], [3]], [[0, 1], [2, 3]], [[0], [1, 2, 3]]])
def test_every_orbit_has_a_case(twins):
    def orbit(case):
        holders = [[sum(case[p] == value for p in some) for some in twins] for value in range(5)]
        return repr((holders[:2], sorted(holders[2:])))

    listed = every_case([5] * 4, twins, relabel=True)
    assert set(map(orbit, listed)) == set(map(orbit, np.ndindex(5, 5, 5, 5)))


ROWS = np.array([[0, 0], [1, 1], [0, 1], [1, 0]])
FIRST, SECOND, HALF = np.array([2, 2, 0, 0]), np.array([0, 0, 2, 2]), Fraction(1, 2)


def test_a_plan_is_found_that_keeps_each_cell_within_its_limit():
    # The cheapest plans change only the first cell or only the second, or are a mixture of those.
    for each, possible in ([HALF, HALF], True), ([1, 0], True), ([0, 1], True), ([HALF, 0], False):
        limit = Limit(Fraction(1), list(map(Fraction, each)))
        assert can_be_coupled(ROWS, FIRST, SECOND, 4, limit, SearchingAdviser()) == possible


@pytest.mark.parametrize(
    "plan", [([0], [0], [4]), ([0], [2], [4]), ([0, 1], [2, 3], [5, -1]), ([-4], [2], [1])]
)
def test_a_plan_that_is_not_feasible_is_rejected(plan):
    class Lying(SearchingAdviser):
        def plans(self, *_):
            yield tuple(map(np.array, plan))

    with pytest.raises(Rejected, match="does not have"):
        can_be_coupled(ROWS, FIRST, SECOND, 4, Limit(HALF, [HALF, HALF]), Lying())


def test_a_permutation_that_is_no_symmetry_is_rejected():
    class Lying(SearchingAdviser):
        def symmetries(self, cells, terms, unordered, ends):
            exchanged = dict([ends, ends[::-1]])
            yield [exchanged.get(place, place) for place in range(12)]

    chain = from_words("ising --graph torus:5x5 --beta 0.2 --region 2x2")
    with pytest.raises(Rejected, match="no symmetry"):
        check_costs(mixwell.seal_of(chain), region_costs(chain, mixwell.Budget()).patches, Lying())
