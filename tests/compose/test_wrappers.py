"""What qualifies a chain reaches every command, through every wrapper."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import mixwell
from mixwell import Lazy, LocalChain, Metropolis, Product


def sticky(x, draw):
    if x == (1, 0) * 12 and not draw.coin(Fraction(1, 10**9)):
        return x
    k = draw.integer(24)
    return (*x[:k], draw.integer(2), *x[k + 1 :])


class Holder:
    """A wrapper of an author's own."""

    def __init__(self, inner):
        self.inner, self.space = inner, inner.space

    def step(self, x, draw):
        return self.inner.step(x, draw)


@pytest.fixture(scope="module")
def sampled_lumping():
    start = mixwell.chain_from_step(sticky, start=(0,) * 24)
    return mixwell.Lumped(start, sum, budget=mixwell.Budget(0.3))


WRAPPERS = {
    "bare": lambda chain: chain,
    "lazy": lambda chain: Lazy(chain, 0.5),
    "product": lambda chain: Product(chain, mixwell.create("hypercube", dimension=1)),
    "product of one": Product,
    "metropolis": lambda chain: Metropolis(chain, lambda x: 1),
    "reversed": mixwell.Reversed,
    "own": Holder,
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_sampled_lumping_is_conditional_everywhere(sampled_lumping, wrapper):
    chain = WRAPPERS[wrapper](sampled_lumping)
    report = mixwell.analyze(chain, bounds="exact")
    assert report.mixing_time == mixwell.Bracket()
    results = [
        report.answer,
        mixwell.count(chain),
        mixwell.sample(chain, seed=1),
        mixwell.expect(chain, lambda x: x == 12, seed=1),
        mixwell.pvalue(chain, hash, start=chain.space.member(), samples=9, spacing=1, seed=1),
    ]
    for result in results:
        assert result.evidence == "conditional"
        assert result.condition.count("members of a block") == 1
    assert mixwell.inspect(chain).gap_evidence == "conditional"


def test_a_proof_about_a_sampled_lumping_is_conditional(sampled_lumping):
    proof = mixwell.prove(sampled_lumping)
    verdict = mixwell.verify(proof, chain=sampled_lumping)
    assert (proof.proved, verdict.proved) == (False, False)
    assert "members of a block" in proof.condition
    assert verdict.condition == proof.condition


@pytest.mark.parametrize("wrapper", ["lazy", "metropolis", "product of one", "own"])
def test_no_pilot_starts_at_the_data(wrapper, monkeypatch):
    from mixwell.commands.pvalue.spacing import Looks

    null = mixwell.create("switch", graph=nx.petersen_graph())
    chain, pilot, starts = WRAPPERS[wrapper](null), Looks.pilot, []

    def watched(looks, *arguments):
        starts.append(looks.runner.like)
        return pilot(looks, *arguments)

    monkeypatch.setattr(Looks, "pilot", watched)
    if wrapper == "metropolis":
        chain = Metropolis(null, lambda x: 1)
        assert mixwell.NullModel.of(chain).neutral() == null.neutral()
        return
    data = chain.space.member()
    mixwell.pvalue(chain, lambda x: hash(x) % 7, start=data, samples=5, budget=2, seed=1)
    assert starts == ([null.neutral()] if wrapper == "lazy" else [])


def test_a_product_is_sampled_factor_by_factor():
    coin = mixwell.create("independent-sets", graph="empty:1", fugacity=3)
    drawn = mixwell.sample(Product(*[coin] * 40), 500, seed=1)
    assert drawn.method == "perfect"
    bits = np.array([[part[0] for part in state] for state in drawn.samples])
    assert bits.mean() == pytest.approx(3 / 4, abs=0.015)
    assert abs(np.corrcoef(bits[:, 0], bits[:, 1])[0, 1]) < 0.15


IDLE = {"local": LocalChain, "lazy": lambda chain: Lazy(chain, 0), "product": Product}


@pytest.mark.parametrize("wrapper", IDLE)
@pytest.mark.parametrize(
    "options",
    [
        {"name": "ising", "graph": "torus:6x6", "beta": 0.2},
        {"name": "independent-sets", "graph": "path:2", "fugacity": 1000, "rule": "drag"},
        {"name": "independent-sets", "graph": "cycle:60", "fugacity": 2, "rule": "drag"},
        {"name": "colorings", "graph": "cycle:40", "colors": 6},
        {"name": "hypercube", "dimension": 50},
    ],
    ids=lambda options: f"{options['name']} {options.get('graph', '')}",
)
def test_a_wrapper_that_changes_nothing_changes_no_answer(options, wrapper):
    quick = mixwell.Registry(
        tuple(
            e for e in mixwell.discover().entries if e.kind != "bound" or not e.planning.simulates
        )
    )

    def answers(chain):
        report = mixwell.analyze(chain, registry=quick)
        drawn, total = mixwell.sample(chain, seed=1), mixwell.count(chain)
        labels = drawn.method, drawn.evidence, total.evidence, total.log_count
        return report.answer, report.at_least, mixwell.prove(chain).steps, labels

    chain = mixwell.create(options["name"], **{k: v for k, v in options.items() if k != "name"})
    assert answers(IDLE[wrapper](chain)) == answers(chain)
