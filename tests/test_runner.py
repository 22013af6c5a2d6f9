import attrs
import networkx as nx
import pytest

import mixwell
from mixwell import ContradictionError, InputError, Result
from support import from_words

CUBE = from_words("hypercube --dimension 4")


@attrs.frozen
class Claims:
    result: object

    def evaluate(self, problem):
        return self.result


def test_the_examples_of_the_interface():
    petersen = mixwell.create("colorings", graph=nx.petersen_graph(), colors=7)
    # ⌈ln(10/0.01) / −ln(1 − 1/70)⌉
    assert mixwell.analyze(petersen, eps=0.01, bounds="influence").mixing_time.upper == 481
    ring = mixwell.chain_from_step(lambda x, draw: (x + draw.choice([-1, 0, 0, 1])) % 12, start=0)
    report = mixwell.analyze(ring)
    assert (report.states, report.reachable_from) == (12, "0")
    same = from_words("walk --graph cycle:12 --lazy 1/2")
    assert report.mixing_time == mixwell.analyze(same).mixing_time


@pytest.mark.parametrize(
    "weak",
    [
        Result(evidence="estimate", upper=1),
        Result(evidence="statistical", upper=1, confidence=0.9),
        Result(evidence="proved", upper=1, start="0000"),
    ],
)
def test_only_guarantees_from_the_worst_start_count(weak):
    # ⌈ln(4/¼) / −ln ¾⌉
    assert mixwell.analyze(CUBE, bounds=["influence", Claims(weak)]).mixing_time.upper == 10


def test_crossing_bounds_are_an_error_that_names_both():
    wrong = Claims(Result(evidence="proved", upper=4))
    with pytest.raises(ContradictionError, match=r"exact .* Claims"):
        mixwell.analyze(CUBE, bounds=["exact", wrong])
    with pytest.raises(ContradictionError, match="periodic"):
        mixwell.analyze(from_words("walk --graph cycle:4"), bounds=["exact", wrong])


def test_a_faulty_bound_costs_only_its_own_row():
    report = mixwell.analyze(CUBE, bounds=[Claims(7), "exact"])
    assert "TypeError" in report.bound("Claims").declined
    assert report.mixing_time.upper == 5


def test_a_cost_estimate_is_held_against_the_budget():
    class Slow(Claims):
        def cost(self, problem):
            return 1000

    slow = Slow(Result(evidence="proved", upper=9))
    assert "--budget" in mixwell.analyze(CUBE, bounds=[slow]).bounds[0].declined
    assert mixwell.analyze(CUBE, bounds=[slow], budget=1000).mixing_time.upper == 9


def test_bounds_share_one_enumeration():
    seen = []

    class Peeks:
        def evaluate(self, problem):
            seen.append(problem.finite)
            raise mixwell.Declined("only looking")

    mixwell.analyze(CUBE, bounds=[Peeks(), Peeks()])
    assert seen[0] is seen[1]


def test_unknown_is_none():
    report = mixwell.analyze(from_words("ising --graph torus:40x40 --beta 1"))
    assert (report.states, report.mixes, report.mixing_time.upper) == (None, None, None)


def test_an_endless_space_is_given_up():
    counter = mixwell.chain_from_step(lambda x, draw: x + draw.integer(2), start=0)
    assert "states" in mixwell.analyze(counter, budget=0.01).bound("exact").declined


@pytest.mark.parametrize(
    "options", [{"coupling": object()}, {"metric": "nope"}, {"bounds": [Claims]}]
)
def test_wrong_components(options):
    with pytest.raises(InputError):
        mixwell.analyze(CUBE, **options)


def test_a_constrained_space_is_not_taken_for_a_huge_one():
    class Alike(mixwell.Assignments):
        def compatible(self, first, second):
            return first == second

    space = Alike(mixwell.as_graph("path:40"), range(3))
    assert mixwell.analyze(mixwell.chain_from_step(lambda x, draw: x, states=space)).states == 3


def test_a_result_prints_as_its_command_does(cli):
    cube = mixwell.create("hypercube", dimension=3)
    assert f"{mixwell.analyze(cube)}\n" == cli("analyze hypercube --dimension 3").out
