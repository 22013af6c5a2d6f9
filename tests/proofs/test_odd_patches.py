"""Local path coupling on models and regions that are legitimate, but unusual."""

from fractions import Fraction

import attrs
import numpy as np
import pytest

import mixwell
from mixwell.engine.local.steppers import stepper_of
from mixwell.graph import Strengths
from mixwell.proofs import region_costs
from mixwell.proofs.local.target_costs import TargetCosts
from mixwell_plugins.colorings.color_swap import ColorSwap
from support import finding, from_words


def test_a_coupling_that_no_edge_has_does_not_take_the_place_of_another():
    strengths = Strengths([Fraction(0), Fraction(1, 100), Fraction(9)], np.array([1, 1, 2, 2]))
    target = mixwell.Pairwise(mixwell.as_graph("path:3"), (0, 1), mixwell.Alike(3), None, strengths)
    chain = mixwell.LocalChain(mixwell.chain_from_target(target), region=[[0], [1], [2]])
    assert mixwell.prove(chain).steps >= finding(chain, "exact").upper > 20_000


def test_patches_with_many_symmetries_are_sorted_within_the_budget():
    chain = from_words("ising --graph torus:4x4x4 --beta 0.1 --region star")
    assert finding(chain, "local-coupling", budget=30).details["shapes"] == 1


def test_symmetries_of_the_boundary_do_not_crowd_out_those_of_the_cells():
    chain = from_words("potts --graph torus:6x6x6 --colors 3 --beta 0.1 --region star")
    (shaped,) = TargetCosts(stepper_of(chain), mixwell.Budget()).shapes
    # A cube has 48 symmetries, of which 8 keep one face in its place.
    turns = {tuple(images[:7]) for images in shaped.shape.isomorphisms(shaped.shape, (1, 1))}
    assert len(turns) == 8


class Leaning(mixwell.SiteChain):
    graph, values, compiles = mixwell.all_graphs(3), (0, 1), False

    def update(self, site, draw):
        return draw.weighted((2 + site.around.count(0), 2 + site.around.count(1)))


@pytest.mark.parametrize(
    "chain",
    [
        Leaning(),
        mixwell.chain_from_target(
            mixwell.Pairwise(mixwell.all_graphs(3), (0, 1), mixwell.Alike(Fraction(3, 2)))
        ),
    ],
)
def test_all_graphs_need_not_be_an_option_of_the_chain(chain):
    # In both, one neighbour moves a law by 1/5 at most.
    assert mixwell.prove(chain).formula == "d(t) ≤ n (1 − 2/(5n))^t"


def test_a_chain_that_runs_on_another_graph_gets_no_theorem_for_all():
    @attrs.frozen
    class Elsewhere(Leaning):
        given: mixwell.Graph
        graph = mixwell.as_graph("cycle:9")

    assert "the graph that it was given" in mixwell.prove(Elsewhere(mixwell.all_graphs(3))).reason


def test_a_table_that_is_transposed_is_refused():
    target = mixwell.Factors([2, 3], [((0, 1), [[1, 2], [3, 4], [5, 6]])])
    with pytest.raises(mixwell.InputError, match=r"shape \(2, 3\), not \(3, 2\)"):
        target.weight((0, 0))


def test_a_certificate_that_names_a_region_far_out_of_range_is_rejected():
    proof = mixwell.prove(from_words("ising --graph cycle:40 --beta 0.1 --region edge"))
    proof.certificate["proof"]["patches"][0]["regions"][0] = 10**30
    assert "must be below" in mixwell.verify(proof).reason


class LongOdds(mixwell.SiteChain):
    graph, values, compiles = mixwell.as_graph("cycle:60"), (0, 1), False

    def chance(self, site):
        return 1 / (1 + Fraction("0.987654321") * Fraction("1.23456789") ** sum(site.around))

    def update(self, site, draw):
        return int(draw.coin(self.chance(site)))


class Maximal(mixwell.PatchCoupling):
    chain = LongOdds()

    def update_sites(self, one, other, draw):
        p, q = self.chain.chance(one), self.chain.chance(other)
        moves = (1, 1), (int(p > q), int(q > p)), (0, 0)
        return moves[draw.weighted((min(p, q), abs(p - q), 1 - max(p, q)))]


def test_an_authors_best_coupling_passes_a_check_that_rounds_long_fractions():
    proof = mixwell.prove(Maximal.chain, coupling=Maximal())
    assert proof.steps == mixwell.prove(Maximal.chain).steps
    assert mixwell.verify(proof, chain=Maximal.chain).proved


@attrs.frozen
class NoTwoOnes(mixwell.Assignments):
    def compatible(self, first, second):
        return first + second < 2


class Sticking(mixwell.SiteChain):
    """The hard-core update, but two neighbours that both hold 1 keep it for ever."""

    graph, values, compiles = mixwell.as_graph("cycle:40"), (0, 1), False

    def __init__(self, ruled):
        self.space = NoTwoOnes(ruled, self.values)

    def update(self, site, draw):
        return site.value if 1 in site.around else int(draw.coin(Fraction(1, 5)))


@pytest.mark.parametrize("bound", [("local-coupling", {"window": 1}), "local-coupling"])
def test_a_space_that_is_ruled_by_other_edges_rules_no_case_out(bound):
    options = {"metric": "hamming"} if bound == "local-coupling" else {}
    assert finding(Sticking(Sticking.graph), bound, **options).upper
    # This space has states with a 1 at both ends of the path, and from those the chain never mixes.
    assert finding(Sticking(mixwell.as_graph("path:40")), bound, **options).upper is None


class Turning(mixwell.SiteChain):
    """Each vertex copies its last neighbour, so a ring that agrees never changes."""

    graph, values, compiles = mixwell.as_graph("cycle:40"), (0, 1), False

    def update(self, site, draw):
        last, site.around[-1] = site.around[-1], 0
        return draw.choice([last] * 10)


def test_an_update_that_edits_its_list_of_neighbours_is_read_as_it_runs():
    assert mixwell.transitions(Turning(), (1,) * 40) == {(1,) * 40: 1}
    assert finding(Turning(), "influence").upper is None


class Peeking(mixwell.RegionChain):
    """Only the first region ever changes."""

    graph, values, region, compiles = mixwell.as_graph("cycle:40"), (0, 1), "edge", False

    def redraw(self, patch, draw):
        for cell in range(patch.size if patch.first == 0 else 0):
            patch.set(cell, draw.integer(2))


def test_an_update_that_asks_which_region_it_has_gets_no_proof():
    assert "reads patch.first" in finding(Peeking(), "local-coupling").declined


def test_an_update_that_only_counts_has_a_theorem_at_a_high_degree():
    class Faint(mixwell.SiteChain):
        graph, values, compiles = mixwell.all_graphs(30), (0, 1), False

        def update(self, site, draw):
            return int(draw.coin(Fraction(1 + sum(site.around), 60)))

    class Declared(Faint):
        unordered = True

    supposed, sure = mixwell.prove(Faint(), budget=1), mixwell.prove(Declared())
    assert supposed.formula == sure.formula == "d(t) ≤ n (1 − 1/(2n))^t"
    assert (supposed.proved, sure.proved) == (False, True)
    assert "unordered = True" in supposed.condition
    assert not mixwell.verify(supposed, chain=Faint()).proved


def test_costs_see_an_order_that_matters_in_only_one_case():
    class Late(mixwell.SiteChain):
        graph, values, compiles = mixwell.as_graph("complete:5"), (0, 1), False

        def update(self, site, draw):
            return site.around[-1] if sum(site.around) == 3 and site.value else 0

    (costs,) = region_costs(Late(), mixwell.Budget()).costs
    assert [(cost.total, cost.cases) for cost in costs] == [(1, 16)] * 5


@pytest.mark.parametrize("where", [{"graph": "cycle:100"}, {"max_degree": 1}])
def test_the_printed_proof_is_that_of_the_authors_coupling(where):
    chain = mixwell.create("colorings", colors=7, **where)
    proof = mixwell.prove(chain, coupling="shared-draws")
    assert "under the coupling shared-draws" in " ".join(str(proof).split())
    # Either colour of the changed neighbour is refused on one side only. The best coupling has 1/7.
    costs = proof.facts.get("neighbor") or [row["cost"] for row in proof.facts["classes"]]
    assert costs[-1] == Fraction(2, 7)


@pytest.mark.parametrize("name", ["walk", "switch", "spanning-trees"])
def test_a_chain_that_needs_its_graph_is_told_so_in_plain_words(name):
    with pytest.raises(mixwell.InputError, match=r"^the chain reads its graph, and --max-degree"):
        mixwell.prove(mixwell.create(name, max_degree=3))


def test_a_rate_that_is_too_bold_by_less_than_floats_can_see_is_rejected():
    certificate = mixwell.prove(
        from_words("colorings --graph barabasi:50,2 --colors 90")
    ).certificate
    tables = [list(map(Fraction, table)) for table in certificate["proof"]["influences"]]
    graph, weights = mixwell.as_graph("barabasi:50,2"), certificate["proof"]["weights"]
    own, across = zip(*(tables[k] for k in certificate["proof"]["table_of"]), strict=True)
    load = max(
        own[v] + sum(across[u] * weights[u] for u in graph.neighbors(v)) / weights[v]
        for v in range(50)
    )
    true = 1 - (1 - load) / 50
    assert mixwell.verify(certificate | {"contraction": str(true)}).proved
    assert not mixwell.verify(certificate | {"contraction": str(true - Fraction(1, 10**30))}).proved


class NeverMeeting(ColorSwap):
    """No coupling at all, though the one that it inherits is good."""

    @mixwell.kernel
    def step(self, x, y, draw):
        return x, y


def test_a_coupling_with_a_step_of_its_own_is_not_taken_for_its_parent():
    chain = mixwell.create("colorings", graph="cycle:300", colors=7, rule="metropolis")
    ends = (0, 1) * 150, (2, 3) * 150
    for kind, works in (ColorSwap, True), (NeverMeeting, False):
        assert mixwell.prove(chain, coupling=kind(chain)).proved == works
        met = mixwell.meeting_time(kind(chain), *ends, limit=20_000, seed=1)
        assert (met is not None) == works
