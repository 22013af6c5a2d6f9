"""An author's own update gets a guarantee only from cases that were all tried."""

import copy
import math
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np
import pytest

import mixwell
from mixwell.proofs import Patches, influences_of
from mixwell.proofs.certificates.instances import store_instance
from mixwell.testing import audit_sampler
from support import finding


def site_chain(update, graph, values=(0, 1), **members):
    members |= {"graph": mixwell.as_graph(graph), "values": values, "compiles": False}
    return type(
        "Own", (mixwell.SiteChain,), {"update": lambda _, site, draw: update(site, draw), **members}
    )()


def looping(site, draw):
    total = 1
    for value in site.around:
        total += value
    return int(draw.coin(Fraction(total, len(site.around) + 2)))


def early(site, draw):
    total = 0
    for value in site.around:
        total += value
        if total == 2:
            break
    return int(draw.coin(Fraction(total, 4)))


def swallowing(site, draw):
    try:
        return site.around[0]
    except Exception:
        return 0


@pytest.mark.parametrize(
    ("update", "unordered"),
    [
        (lambda site, draw: int(draw.coin(Fraction(1, 2 + sum(site.around)))), True),
        (
            lambda site, draw: draw.weighted((1, 1 + site.around.count(0) * (1 in site.around))),
            True,
        ),
        (lambda site, draw: draw.choice(site.around), True),
        (looping, True),
        (early, True),
        (swallowing, False),
        (lambda site, draw: site.around[draw.integer(2)], False),
        (lambda site, draw: next(iter(site.around)), False),
        (lambda site, draw: sum(k * a for k, a in enumerate(site.around)) % 2, False),
        (lambda site, draw: sum(list(site.around)[1:]) % 2, False),
        (lambda site, draw: int(str(list(site.around))[1]), False),
        (lambda site, draw: site.around[-1] if sum(site.around) == 3 and site.value else 0, False),
    ],
)
def test_orders_are_merged_only_where_they_do_not_matter(update, unordered):
    chain = site_chain(update, "complete:5")
    patches, every = (
        Patches(chain, mixwell.Budget()),
        Patches(chain, mixwell.Budget(), ordered=True),
    )
    found, true = (influences_of(one) for one in (patches, every))
    assert patches.known[0].unordered == unordered
    assert [found.table[k] for k in (*found.own, *found.edges)] == [
        true.table[k] for k in (*true.own, *true.edges)
    ]


def infected(site, draw, pull=4):
    degree = len(site.around)
    return int(draw.coin(1e-6 + min(degree, pull * sum(site.around)) / (2 * degree)))


def test_an_update_that_adds_up_its_neighbours_needs_no_formula():
    def update(site, draw):
        return infected(site, draw, 1)

    supposed = mixwell.prove(site_chain(update, "complete:200"))
    assert not supposed.proved
    assert "add the line `unordered = True`" in supposed.condition
    chain = site_chain(update, "complete:200", unordered=True)
    proof = mixwell.prove(chain)
    assert proof.proved
    assert proof.facts["derived"] == 1
    assert float(proof.facts["load"]) == pytest.approx(1 / 2, abs=1e-6)


def understated(self, degree, kind):
    return 0, Fraction(1, 2 * degree)


def test_a_formula_that_is_wrong_at_lopsided_cases_is_refused():
    for update in (
        infected,
        lambda site, draw: infected(site._replace(around=sorted(site.around)), draw),
    ):
        chain = site_chain(update, "complete:100", influence=understated)
        assert "formula gives" in finding(chain, "influence", budget=5).declined
        assert not mixwell.prove(chain).steps


def test_a_formula_that_is_wrong_at_one_kind_is_refused():
    def update(site, draw):
        if draw.coin(Fraction(999, 1000) * (site.kind == 299)):
            return site.value
        return draw.integer(2) if draw.coin(0.5) else draw.choice(site.around)

    chain = site_chain(update, "cycle:300", influence=understated, kinds=np.arange(300))
    assert finding(chain, "influence").details["counterexample"]["kind"] == 299


def test_a_formula_that_was_only_sampled_is_conditional(cli):
    def update(site, draw):
        return site.around[draw.integer(len(site.around))] if draw.coin(0.5) else draw.integer(2)

    chain = site_chain(update, "complete:40", influence=understated)
    report, proof = (
        mixwell.analyze(chain, bounds="influence", budget=1),
        mixwell.prove(chain, budget=1),
    )
    assert (report.mixing_time.upper, report.answer.evidence) == (None, "conditional")
    for one in proof, mixwell.verify(proof, chain=chain):
        assert (one.proved, one.steps) == (False, report.answer.steps)
        assert str(one).startswith("Conditional")
    drawn = mixwell.sample(chain, method="certified", budget=1, seed=0)
    assert (drawn.evidence, "formula" in drawn.condition) == ("conditional", True)


def test_a_certificate_does_not_choose_the_cases():
    honest = site_chain(lambda site, draw: infected(site, draw, 1), "complete:14")
    chain, forged = (
        site_chain(infected, "complete:14", influence=understated),
        copy.deepcopy(mixwell.prove(honest).certificate),
    )
    forged["instance"] = store_instance(chain, mixwell.plugins())
    forged["proof"]["derived"] = []
    verdict = mixwell.verify(forged, chain=chain)
    assert (verdict.proved, verdict.steps) == (False, None)
    del forged["proof"]["influences"]
    assert mixwell.verify(forged, chain=chain).steps is None


@mixwell.component
class OwnUpdate(mixwell.Model):
    graph: mixwell.Graph
    base: int

    @cached_property
    def target(self):
        return mixwell.Pairwise(self.graph, (0, 1), mixwell.Alike(4))

    def update(self, site, draw):
        return draw.weighted((self.base ** site.around.count(0), self.base ** site.around.count(1)))


@pytest.mark.parametrize("base", [2, 4])
def test_samples_follow_the_step_even_if_the_target_disagrees(base):
    drawn = mixwell.sample(OwnUpdate("path:30", base), 600, seed=0)
    agree = (drawn.samples[:, 1:] == drawn.samples[:, :-1]).mean()
    assert agree == pytest.approx(base / (base + 1), abs=0.015)
    assert ("summing out" in drawn.how) == (base == 4)


def test_weights_of_a_reducible_chain_are_held_against_its_step():
    @attrs.frozen
    class Parity:
        space = mixwell.Listed(range(4))
        weights: tuple

        def step(self, x, draw):
            return x ^ 2 * draw.integer(2)

        def weight(self, x):
            return self.weights[x]

    drawn = mixwell.sample(Parity((1, 3, 1, 3)), 2_000, seed=0)
    assert audit_sampler(drawn.states, {0: 1, 1: 3, 2: 1, 3: 3}).passed
    with pytest.raises(mixwell.Declined, match="not stationary"):
        mixwell.sample(Parity((1, 1, 3, 3)), seed=0)


def test_an_order_that_was_only_sampled_is_conditional():
    class Parallel:
        space = mixwell.Assignments(mixwell.as_graph("cycle:30"), (0, 1))

        def step(self, x, draw):
            return tuple(int(not draw.coin(0.75 - 0.25 * x[k - 1])) for k in range(30))

        def extremes(self):
            return (0,) * 30, (1,) * 30

        def precedes(self, x, y):
            return all(a <= b for a, b in zip(x, y, strict=True))

    row = finding(Parallel(), "coalescence", budget=1)
    assert row.evidence == "conditional"
    # A disagreement survives each step with probability 1/4.
    assert math.log(30 * 4, 4) - 1 < row.upper < 8
    assert mixwell.sample(Parallel(), algorithm="cftp", budget=2, seed=0).evidence == "conditional"
