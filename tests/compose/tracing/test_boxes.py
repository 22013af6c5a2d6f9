from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import mixwell
import plain_steps as steps
from mixwell import Cells, chain_from_step, sampling


def monotone_only_in_law(x, draw):
    """Its law rises with x, yet on one uniform number 0 and 2 may cross, with 1 outside them."""
    x[0] = draw.choice([[0, 0, 1, 2], [2, 0, 1, 1], [0, 2, 2, 1]][x[0]])
    return x


SMALL = {
    "rods": steps.rods(6),
    "corner flips": steps.corner_flips(6),
    "wards": steps.wards(2, 3),
    "queues": steps.queues(2, 3),
    "plane partitions": steps.plane_partitions(2),
    "only in law": chain_from_step(monotone_only_in_law, start=[0]),
}


@pytest.mark.parametrize("name", SMALL)
def test_boxes_give_the_stationary_law_and_a_true_bound(name):
    chain = SMALL[name]
    report = mixwell.analyze(chain, bounds=["exact", "coalescence"])
    assert report.mixing_time.upper <= report.bound("coalescence").upper
    drawn = mixwell.sample(chain, 4000, algorithm="cftp", seed=1)
    assert drawn.evidence == "proved"
    finite, counts = mixwell.Problem(chain).finite, Counter(map(tuple, drawn.samples))
    seen = [counts[state] for state in finite.states]
    assert sum(seen) == 4000
    assert chisquare(seen, 4000 * np.exp(finite.stationary.logs)).pvalue > 1e-4


def test_a_box_holds_the_states_between_its_corners_too():
    envelope = sampling.envelope_of(SMALL["only in law"], mixwell.Budget())
    boxes = envelope.opened(200)
    envelope.runner.advance(boxes, sampling.streams_of(0, 200), 1)
    # In the first quarter both corners go to 0, but 1 goes to 2.
    assert [0, 0] not in boxes[:, :, 0].tolist()
    points = np.array([[[1], [1]]] * 200)
    envelope.runner.advance(points, sampling.streams_of(0, 200), 1)
    assert ((boxes[:, :1] <= points) & (points <= boxes[:, 1:])).all()


def test_a_site_chain_with_no_order_and_many_values_gets_boxes():
    class Folded(mixwell.SiteChain):
        graph, values = mixwell.as_graph("path:2"), range(70)

        def update(self, site, draw):
            return abs(site.around[0] - 35) // 3 + draw.integer(2)

    assert mixwell.sample(Folded(), algorithm="cftp", seed=0).evidence == "proved"


@pytest.mark.parametrize(
    ("chain", "reason"),
    [
        (steps.tables(3, 2), "fixed total"),
        (chain_from_step(lambda x, draw: x, states=Cells([range(2)])), "never meet"),
        (chain_from_step(lambda x, draw: [1 - x[0]], start=[0]), "did not close"),
    ],
)
def test_boxes_that_cannot_close_give_no_sample(chain, reason):
    with pytest.raises(mixwell.Declined, match=reason):
        mixwell.sample(chain, algorithm="cftp", budget=0.05)


def test_a_mean_comes_from_perfect_samples():
    """By symmetry, the cubes fill half of their box on average."""
    found = mixwell.expect(
        steps.plane_partitions(5), sum, range=(0, 125), error=5, budget=2, seed=0
    )
    assert "perfect samples" in found.how
    low, high = found.interval
    assert low < 62.5 < high < low + 25


def test_a_region_chain_gets_boxes():
    class Pairs(mixwell.RegionChain):
        graph, values, region = mixwell.as_graph("cycle:30"), (0, 1), "edge"

        def redraw(self, patch, draw):
            value = int(draw.coin(0.2) and 1 not in patch.around(0))
            patch.set(0, value)
            patch.set(1, value)

    assert "boxes" in mixwell.sample(Pairs(), algorithm="cftp", seed=0).how
