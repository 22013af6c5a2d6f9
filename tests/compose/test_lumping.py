"""Lumpings: what they give, and what they must not."""

from fractions import Fraction
from functools import partial

import attrs
import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from mixwell.finite import enumerate_chain
from mixwell_plugins.shuffles.cycle_types import _type_chain
from support import finding, from_matrix, from_words


def distance(matrix, start, t):
    matrix = np.array(matrix, float)
    return np.abs(np.linalg.matrix_power(matrix, t)[start] - oracle.stationary(matrix)).sum() / 2


def lumping(chain, blocks, **options):
    return finding(chain, ("lumping", {"blocks": blocks}), **options)


def test_an_averaged_chain_can_overstate_the_distance_and_is_refused():
    weights = np.array([[1, 0, 0, 2], [0, 3, 0, 1], [0, 0, 1, 1], [2, 1, 1, 1]])
    merge = np.eye(3)[[0, 1, 2, 2]]
    walk, averaged = (w / w.sum(axis=1)[:, None] for w in (weights, merge.T @ weights @ merge))
    assert distance(walk, 0, 2) == pytest.approx(103 / 630)
    assert distance(averaged, 0, 2) == pytest.approx(120 / 630)
    chain = from_matrix(weights.tolist())
    with pytest.raises(mixwell.Declined, match="no lumping"):
        mixwell.Lumped(chain, partial(min, 2))
    assert set(lumping(chain, partial(min, 2)).details["counterexample"].values()) == {"2", "3"}


@pytest.mark.parametrize(
    ("beta", "eps", "all_plus", "truth"), [("-0.1", "1/4", 10, 18), ("0.09", "3/4", 5, 6)]
)
def test_all_plus_is_not_always_the_worst_start(beta, eps, all_plus, truth):
    chain = mixwell.create("ising", graph="complete:10", beta=beta)
    spins = mixwell.Lumped(chain, sum, start=(1,) * 10, budget=mixwell.Budget(0.05))
    assert mixwell.inspect(spins).mixing_time(eps, start=10).upper == all_plus
    row = finding(chain, "lumped-counts", eps=eps)
    assert (row.lower, row.upper) == (truth, truth)
    assert finding(chain, "exact", eps=eps).upper == truth


def test_a_slower_start_leaves_only_a_lower_bound():
    chain = from_words("ising --graph complete:5 --beta -0.3")
    row = lumping(chain, sum)
    assert (row.evidence, row.upper) == ("numerical", None)
    assert "slower from" in row.how
    assert row.lower < oracle.mixing_time(oracle.ising(nx.complete_graph(5), -0.3)[1], 0.25)


def test_a_start_that_shares_its_block_leaves_only_a_lower_bound():
    row = lumping(from_words("hypercube --dimension 4"), lambda x: x[0] + x[1])
    assert (row.lower, row.upper) == (3, None)
    assert "shares its block" in row.how


def test_without_reversibility_a_lone_start_is_not_enough():
    chain = from_matrix([[1, 1, 0], [1, 0, 19], [1, 19, 0]])
    row = lumping(chain, bool, eps=0.01)
    assert row.upper is None
    assert row.lower < finding(chain, "exact", eps=0.01).lower


def test_a_lumped_chain_is_checked_on_states_that_the_start_never_reaches():
    chain = from_matrix([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    with pytest.raises(mixwell.Declined, match="1 and 2 share a block"):
        mixwell.Lumped(chain, bool)


def test_irrational_chances_are_compared_too():
    assert mixwell.Lumped(from_words("ising --graph complete:4 --beta 0.3"), sum).condition is None
    with pytest.raises(mixwell.Declined, match="no lumping"):
        mixwell.Lumped(from_words("ising --graph cycle:4 --beta 0.000000001"), sum)


@attrs.frozen
class DownUp:
    """Drop a member of a set, and add any element that is then outside."""

    n: int
    k: int

    @property
    def space(self):
        return mixwell.Reachable(frozenset(range(self.k)))

    def step(self, x, draw):
        rest = x - {draw.choice(sorted(x))}
        return rest | {draw.choice([e for e in range(self.n) if e not in rest])}

    def block_of(self, start, x):
        return len(start & x)

    def distinct_starts(self):
        return [self.space.member()]


def test_an_author_s_projection_is_checked_in_full_or_is_conditional():
    small = finding(DownUp(10, 5), "lumping")
    assert (small.evidence, small.lower, small.upper) == ("numerical", 5, 5)
    report = mixwell.analyze(DownUp(30, 3), bounds="lumping", budget=0.05)
    assert report.mixing_time == mixwell.Bracket()
    assert report.answer.evidence == "conditional"
    assert report.answer.steps == overlap_time(30, 3)
    assert "symmetric" in report.answer.condition


def overlap_time(n, k):
    def step(shared, draw):
        shared -= draw.coin(Fraction(shared, k))
        return shared + draw.coin(Fraction(k - shared, n - k + 1))

    return mixwell.inspect(mixwell.chain_from_step(step, start=k)).mixing_time(start=k).upper


def test_subsets_by_their_overlap():
    assert [overlap_time(2 * k, k) for k in (5, 50, 500)] == [5, 69, 977]


def test_a_sampled_lumping_is_conditional_as_a_chain_too():
    ones = mixwell.Lumped(from_words("hypercube --dimension 24"), sum, budget=mixwell.Budget(0.05))
    report = mixwell.analyze(ones, bounds="exact")
    assert report.mixing_time == mixwell.Bracket()
    assert report.answer.evidence == "conditional"
    assert report.answer.steps == oracle.mixing_time(oracle.hypercube(24)[1], 0.25)
    assert "only if" in report.notes[0]


def test_a_sample_refuses_a_false_lumping_and_claims_no_worst_start():
    row = lumping(from_words("ising --graph cycle:30 --beta 0.2"), sum, budget=0.1)
    assert set(row.details["counterexample"]) == {"x", "y"}
    row = lumping(from_words("hypercube --dimension 24"), sum, budget=0.05)
    assert (row.evidence, row.upper) == ("conditional", None)


def cycle_type(deck):
    graph = nx.Graph(enumerate(deck))
    return tuple(sorted(map(len, nx.connected_components(graph))))


def test_the_theorem_s_cycle_types_are_those_of_the_step():
    types = enumerate_chain(
        mixwell.Lumped(from_words("shuffle --cards 5 --rule transpositions"), cycle_type)
    )
    counts, forward = _type_chain(5)
    order = [types.states.positions[tuple(np.arange(6).repeat(c).tolist())] for c in counts.T]
    assert pytest.approx(types.matrix[order][:, order].toarray()) == forward.toarray().T


@pytest.mark.parametrize(
    ("cards", "times"), [(5, (4, 11)), (6, (6, 14)), (10, (12, 27)), (20, (32, 63))]
)
def test_random_transpositions(cards, times):
    deck = mixwell.create("shuffle", cards=cards, rule="transpositions")
    for eps, truth in zip((0.25, 0.01), times, strict=True):
        report = mixwell.analyze(deck, eps, bounds=["random-transpositions", "lumped-cycles"])
        assert report.mixing_time == mixwell.Bracket(truth, truth)


def test_a_full_deck():
    row = finding(from_words("shuffle --cards 52 --rule transpositions"), "lumped-cycles", eps=0.01)
    assert (row.lower, row.upper, row.details["blocks"]) == (193, 193, 281_589)
    assert dict(row.details["curve"])[108] == pytest.approx(0.257617, abs=1e-6)


@pytest.mark.parametrize(
    ("words", "truth"),
    [
        ("hypercube --dimension 10", 16),
        ("hypercube --dimension 100", 275),
        ("hypercube --dimension 1000", 3_903),
        ("hypercube --dimension 10000", 50_556),
        ("ising --graph complete:100 --beta 0.005", 471),
    ],
)
def test_counts_at_real_sizes(words, truth):
    row = finding(from_words(words), "lumped-counts", budget=5)
    assert (row.lower, row.upper) == (truth, truth)


def test_a_sample_of_a_walk_uses_states_and_not_labels():
    ring = mixwell.create("walk", graph=nx.cycle_graph([f"v{k}" for k in range(2_000)]))
    sides = mixwell.Lumped(ring, lambda vertex: vertex % 2, budget=mixwell.Budget(0.002))
    assert sides.condition
    assert mixwell.transitions(sides, 0) == {1: 1}


@pytest.mark.parametrize(
    "words",
    [
        "ising --graph complete:6 --beta -0.2 --field 0.3 --rule metropolis",
        "ising --graph complete:6 --beta 0.5 --lazy 0.3",
        "ising --graph empty:6 --beta 0 --field -1",
        "potts --graph complete:5 --colors 2 --beta 0.4 --field 0.2",
    ],
)
def test_counts_agree_with_the_whole_chain(words):
    for eps in 0.7, 0.2, 1e-4:
        found, truth = (finding(from_words(words), b, eps=eps) for b in ("lumped-counts", "exact"))
        assert (found.lower, found.upper) == (truth.lower, truth.upper)


@pytest.mark.parametrize(
    ("more", "monotone"), [("0.01", True), ("-0.01", False), ("0.01 --rule metropolis", False)]
)
def test_the_constant_starts_bound_from_above_only_under_a_monotone_update(more, monotone):
    chain = from_words(f"ising --graph complete:40 --beta {more}")
    truth, row = finding(chain, "lumped-counts").upper, finding(chain, "lumped-counts", budget=0.05)
    assert "constant starts" in row.how
    assert row.lower <= truth
    assert truth <= row.upper < 3 * truth if monotone else row.upper is None


@pytest.mark.parametrize(
    "chain",
    [
        from_words("ising --graph cycle:5 --beta 0.2"),
        from_words("ising --graph complete:3 --beta 0.2 --field 0,0,1"),
        from_words("ising --graph complete:3 --beta 0.2 --scan systematic"),
        from_words("ising --graph complete:3 --beta 0.2 --rule wolff"),
        from_words("ising --graph complete:3 --beta 0 --rule metropolis"),
        from_words("independent-sets --graph complete:3"),
        mixwell.create("ising", graph=nx.Graph([(0, 1), (0, 2), (1, 2, {"weight": 5})]), beta=1),
    ],
)
def test_counts_need_every_vertex_alike_and_a_chain_that_mixes(chain):
    row = finding(chain, "lumped-counts", eps=0.75)
    assert row.declined
    assert "traceback" not in row.details


def test_counts_follow_a_chain_that_always_flips_once_it_is_lazy():
    flipping = {"graph": "complete:5", "beta": 0, "rule": "metropolis"}
    assert "never mixes" in finding(mixwell.create("ising", **flipping), "lumped-counts").declined
    lazy = mixwell.create("ising", lazy="1/3", **flipping)
    counted, exact = finding(lazy, "lumped-counts"), finding(lazy, "exact")
    assert (counted.lower, counted.upper) == (exact.lower, exact.upper)
