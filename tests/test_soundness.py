"""No bound is ever on the wrong side of brute force."""

import math
import random
from collections.abc import Callable
from fractions import Fraction

import attrs
import networkx as nx
import numpy as np
import pytest

import cases
import mixwell
import oracle
from support import assert_brackets, finding, from_matrix

# A bound whose rate is sharp is within a factor of two of τ once ε is small.
QUARTER, TINY = Fraction(1, 4), Fraction(1, 10**6)


def steps_at_gap(gap, rarity, eps):
    """Where ½ (1 − gap)ᵗ √rarity falls to ε."""
    return math.ceil(math.log(2 * eps / math.sqrt(rarity)) / math.log(1 - gap))


def by_first_site(state):
    return state[0]


def decomposition_formula(case, eps):
    matrix, law = case.matrix, oracle.stationary(case.matrix)
    labels = np.array([by_first_site(state) for state in case.states])
    member = labels[:, None] == np.unique(labels)

    def gap(moves):
        return oracle.gap(moves + np.diag(1 - moves.sum(axis=1)))

    between = gap((member.T * law) @ matrix @ member / (law @ member)[:, None])
    within = min(gap(matrix[inside][:, inside]) for inside in member.T if inside.sum() > 1)
    escape = (matrix * (labels[:, None] != labels)).sum(axis=1).max()
    least = min(between / 3, between * within / (3 * escape + between))
    return steps_at_gap(least, 1 / law.min() - 1, eps)


def variance_formula(case, eps):
    """On a cube of n dimensions, a pair at distance 1 meets with probability 1/n if it moves."""
    n = case.states[-1]
    return math.ceil(math.e * n**2 * n / (1 - case.hold)) * math.ceil(-math.log(eps))


def matchings_formula(case, eps):
    graph, fugacity = case.solve.keywords["graph"], case.solve.keywords["fugacity"]
    m, n = len(graph.edges), len(graph)
    rarity = (1 + fugacity) ** m * max(1, 1 / fugacity) ** (n // 2)
    return steps_at_gap((1 - case.hold) / (2 * m * n * max(1, fugacity) ** 2), rarity, eps)


def entropy_formula(case, eps, freed=None):
    """`freed` is the chance that a step redraws a given vertex, if it is not 1/n."""
    graph, beta, field = (case.solve.keywords.get(key, 0) for key in ("graph", "beta", "field"))
    n, degree, beta = len(graph), graph.degree[0], abs(float(beta))
    width = beta * np.ptp(np.linalg.eigvalsh(nx.to_numpy_array(graph)))
    tree = (2 / (degree - (degree - 2) * math.exp(2 * beta))) ** (width / beta / (degree - 2))
    constant = min(tree, 1 / (1 - width)) if width < 1 else tree
    rarity = n * (math.log(2) + min(beta * degree, width / 2) + 2 * abs(field))
    share = (1 - case.hold) * (freed or 1 / n) / constant
    return math.ceil(math.log(2 * eps**2 / rarity) / math.log1p(-share))


def cluster_entropy_formula(case, eps):
    graph, beta = case.solve.keywords["graph"], case.solve.keywords["beta"]
    return entropy_formula(case, eps, math.exp(-2 * abs(beta) * graph.degree[0]))


def bottleneck_formula(case, eps):
    """On a complete graph, whose Laplacian has the second eigenvalue n."""
    n, beta = len(case.solve.keywords["graph"]), abs(float(case.solve.keywords["beta"]))
    up = np.linspace(0.5, 1, 100_000, endpoint=False)
    entropy = -up * np.log(up) - (1 - up) * np.log(1 - up)
    total = beta * math.comb(n, 2)
    least_sum = (total * (2 * up - 1) ** 2 + n * entropy).max()
    mass = math.comb(n, n // 2) * math.exp(total - 2 * beta * (n // 2) * (n - n // 2) - least_sum)
    return math.ceil((0.5 - eps) * (1 - mass) / (2 * mass) / (1 - case.hold))


@attrs.frozen
class Trial:
    """Over these cases and values of ε, a bound must give so many positive numbers on each side.

    One that is too loose for brute force to catch an error must also equal its `formula`.
    """

    cases: list[cases.Case]
    lower: int = 0
    upper: int = 0
    options: dict = attrs.field(factory=dict)
    formula: Callable | None = None
    epsilons: tuple = (Fraction(3, 4), QUARTER, TINY)
    budget: float = 2
    from_member: bool = False


def simulated(chosen, *, runs, **counts):
    return Trial(chosen, options={"runs": runs}, epsilons=(QUARTER, Fraction(1, 10)), **counts)


TRIALS = {
    "adjacent-transpositions": Trial(cases.ADJACENT, lower=9, upper=18),
    # It counts every visit to the balanced states as a crossing.
    "balanced-bottleneck": Trial(cases.COLD_MAGNETS, lower=6, formula=bottleneck_formula),
    "canonical-paths": Trial(cases.SMALL, upper=66),
    "coalescence": simulated([*cases.SITES[:5], *cases.CUBES[2:4]], runs=200, upper=14),
    "comparison": Trial(cases.SETS, upper=26, options={"against": "rule=metropolis,fugacity=1"}),
    "conductance": Trial(cases.SMALL, lower=56, upper=66),
    "coupling-lemma": Trial(cases.SMALL, upper=52, epsilons=(QUARTER, TINY)),
    "coupon-collector": Trial([*cases.SITES, *cases.LARGE_CUBES], lower=28),
    # It gives up two thirds of the projection's gap, so it is seldom within a factor of two.
    "decomposition": Trial(
        cases.SETS[1:], upper=23, options={"blocks": by_first_site}, formula=decomposition_formula
    ),
    "dilute-matchings": Trial(cases.MATCHINGS, upper=8),
    "distinguishing": simulated(cases.SYMMETRIC, runs=200, lower=4),
    "doeblin": Trial(cases.SMALL, upper=81),
    "drag-theorem": Trial([*cases.DILUTE_SETS, *cases.SETS], upper=50),
    "down-up": Trial(cases.TREES, upper=27),
    # Pinsker's inequality alone costs it a factor of two.
    "entropy-factorization": Trial(cases.MAGNETS, upper=9, formula=entropy_formula),
    "exact": Trial(cases.SMALL, lower=76, upper=76),
    "exclusion-gap": Trial(cases.EXCLUSIONS, lower=20, upper=20),
    "exclusion-path": Trial(cases.EXCLUSIONS, upper=18),
    "fixed-sets-theorem": Trial(cases.FIXED_SETS, upper=30),
    "flip-theorem": Trial(cases.FLIPS, upper=12),
    "hypercube-theorem": Trial([*cases.CUBES, *cases.LARGE_CUBES], lower=12, upper=24),
    "influence": Trial([*cases.SITES, *cases.LARGE_CUBES], upper=33),
    "lagged": simulated(cases.SYMMETRIC, runs=1000, upper=4),
    "least-eigenvalue": Trial([*cases.DILUTE_SETS, *cases.SETS], upper=40),
    "local-coupling": Trial([*cases.SITES, *cases.LARGE_CUBES], upper=33),
    "lumped-counts": Trial([*cases.SITES, *cases.MAGNETS, *cases.LARGE_CUBES], lower=24, upper=24),
    "lumped-cycles": Trial(cases.TRANSPOSITIONS, lower=18, upper=18),
    "lumping": Trial(cases.CUBES, lower=14, upper=14, options={"blocks": sum}),
    "magnetization-variance": simulated([cases.SITES[2], *cases.COLD_MAGNETS], runs=60, lower=8),
    # Its congestion is over twice the relaxation time even on a single edge.
    "matchings-theorem": Trial(cases.MATCHINGS, upper=26, formula=matchings_formula),
    "metric-search": Trial(cases.SMALL, upper=27, epsilons=(TINY,)),
    "path-coupling": Trial(cases.SMALL, upper=51),
    "product": Trial(cases.PRODUCTS, upper=12),
    "random-transpositions": Trial(cases.TRANSPOSITIONS, lower=6, upper=18),
    "relaxation": simulated(cases.SYMMETRIC, runs=200, upper=4),
    "rising-sequences": Trial(cases.RIFFLES, lower=11, upper=11),
    "scan-influence": Trial(cases.SWEEPS, upper=12),
    "sketch": Trial(cases.SMALL, upper=60, options={"rows": 0, "confidence": "0.99999"}),
    "sparse-gap": Trial(cases.SMALL, lower=30, upper=40),
    "spectral": Trial(cases.SMALL, lower=54, upper=72),
    "spectral-probe": Trial(cases.TORI, upper=3, budget=1),
    "stationary-copy": attrs.evolve(
        simulated(cases.SITES[2:4], runs=100, upper=4), from_member=True
    ),
    "swendsen-wang-coupling": Trial(cases.FERRO_CLUSTERS, upper=12),
    "swendsen-wang-entropy": Trial(cases.SIGNED_CLUSTERS, upper=6, formula=cluster_entropy_formula),
    "swendsen-wang-gap": Trial(cases.FERRO_CLUSTERS, upper=12),
    "switch-theorem": Trial(cases.SWITCHES, upper=38),
    "three-delta": Trial(cases.COLORINGS, upper=18),
    "top-to-random": Trial(cases.TOP_TO_RANDOM, upper=24),
    "two-delta": Trial(cases.COLORINGS, upper=45),
    # It takes e times the mean meeting time for each factor of e in ε.
    "variance": Trial(cases.CUBES, upper=18, formula=variance_formula),
    "wilson": Trial(cases.CUBES, lower=6, options={"function": lambda x: 2 * sum(x) - len(x)}),
}


def is_wrong(row, case, eps, formula):
    truth = case.mixing_time(eps)
    if row.start == "given":
        start = np.eye(len(case.states))[case.states.index(case.chain.space.member())]
        truth = oracle.mixing_time_from(case.matrix, start, eps)
    if row.upper is not None:
        # An estimate has no guarantee, but on these chains it must not fall far short.
        share = 2 / 3 if row.evidence == "estimate" else 1
        if truth is None or row.upper < share * truth:
            return True
        if formula and row.upper != formula(case, eps):
            return True
    elif formula and row.lower and row.lower != formula(case, eps):
        return True
    return row.lower is not None and truth is not None and row.lower > truth


def test_every_installed_bound_has_a_trial():
    assert sorted(TRIALS) == sorted(entry.name for entry in mixwell.plugins().all("bound"))


@pytest.mark.parametrize("name", TRIALS)
def test_a_bound_answers_and_would_be_caught_if_twice_as_bold(name):
    trial, answers = TRIALS[name], []
    for case in trial.cases:
        for eps in trial.epsilons:
            bound = name, trial.options
            start = case.chain.space.member() if trial.from_member else None
            row = finding(case.chain, bound, eps=eps, budget=trial.budget, seed=1, start=start)
            assert "traceback" not in row.details, row.details["traceback"]
            assert not is_wrong(row, case, eps, trial.formula), (case.label, eps, row)
            if "least_gap" in row.details:
                assert row.details["least_gap"] <= oracle.gap(case.matrix) + 1e-12, case.label
            answers.append((row, case, eps))
    uppers = [(attrs.evolve(r, upper=-(-r.upper // 2)), *at) for r, *at in answers if r.upper]
    lowers = [(attrs.evolve(r, lower=2 * r.lower), *at) for r, *at in answers if r.lower]
    for bolder, least in (uppers, trial.upper), (lowers, trial.lower):
        assert len(bolder) >= least
        assert bool(bolder) == bool(least), "state how many cases it answers on this side"
        assert not bolder or any(is_wrong(*answer, trial.formula) for answer in bolder)


@pytest.mark.parametrize("eps", [QUARTER, TINY])
def test_the_oracle_agrees_with_itself(eps):
    """Its short cuts for large chains, against whole matrices."""
    deck, cube = oracle.shuffle(5, "top-to-random")[1], oracle.ising(nx.empty_graph(5), 0)[1]
    assert oracle.top_to_random_time(5, eps) == oracle.mixing_time(deck, eps)
    assert oracle.mixing_time(oracle.hypercube(5)[1], eps) == oracle.mixing_time(cube, eps)
    ring = cases.named("walk", cases.RING, cases.HALF)
    assert oracle.transitive_walk_time(cases.RING, cases.HALF, eps) == ring.mixing_time(eps)


EPSILONS = [Fraction(1, 4), Fraction(1, 2), Fraction(1, 100), Fraction(9, 10)]


def random_instance(rng):
    name = rng.choice(["colorings", "independent-sets", "ising", "walk"])
    size = rng.randint(1, {"colorings": 3, "ising": 4}.get(name, 6))
    graph = nx.gnp_random_graph(size, rng.random(), seed=rng.randrange(10**6))
    options = {
        "colorings": {
            "colors": rng.randint(min(size, 3), 5),
            "rule": rng.choice(["metropolis", "heat-bath"]),
        },
        "independent-sets": {
            "fugacity": rng.choice([Fraction(1, 5), Fraction(2, 3), 1, 3]),
            "rule": rng.choice(["heat-bath", "metropolis", "drag"]),
        },
        "ising": {
            "beta": Fraction(rng.randint(-6, 6), 10),
            "field": Fraction(rng.randint(-4, 4), 5),
        },
        "walk": {},
    }[name]
    hold = rng.choice([0, 0, Fraction(1, 2), Fraction(9, 10)])
    states, matrix = getattr(oracle, name.replace("-", "_"))(graph, **options)
    return (
        mixwell.create(name, graph=graph, lazy=hold, **options),
        states,
        oracle.lazy(matrix, hold),
    )


@pytest.mark.parametrize("seed", range(80))
def test_every_bound_on_random_graphs(seed):
    rng = random.Random(seed)
    chain, states, matrix = random_instance(rng)
    eps = rng.choice(EPSILONS)
    report, truth = mixwell.analyze(chain, eps), oracle.mixing_time(matrix, eps)
    assert report.states == len(states)
    assert report.mixing_time == mixwell.Bracket(truth, truth)
    assert_brackets(report, truth)
    for row in report.bounds:
        if row.upper is not None and "contraction" in row.details and len(states) > 1:
            rate = (1 - oracle.absolute_gap(matrix)) ** row.details.get("block", 1)
            assert row.details["contraction"] >= rate - 1e-7


@pytest.mark.parametrize("seed", range(80))
def test_every_bound_on_random_matrices(seed):
    rng = random.Random(seed)
    rows, eps = oracle.random_matrix(rng, rng.randint(1, 6)), rng.choice(EPSILONS)
    report, truth = mixwell.analyze(from_matrix(rows), eps), oracle.mixing_time(rows, eps)
    assert report.mixing_time == mixwell.Bracket(truth, truth)
    assert_brackets(report, truth)


FIVE_VERTICES = [graph for graph in nx.graph_atlas_g() if len(graph) == 5]
GRAPH_CHAINS = [
    ("colorings", {"colors": 3}),
    ("colorings", {"colors": 3, "rule": "heat-bath"}),
    ("colorings", {"colors": 2, "rule": "flip"}),
    ("independent-sets", {"fugacity": Fraction(1, 2)}),
    ("independent-sets", {"rule": "metropolis"}),
    ("independent-sets", {"rule": "drag"}),
    ("fixed-independent-sets", {"size": 2}),
    ("ising", {"beta": Fraction(1, 4), "field": Fraction(1, 10)}),
    ("potts", {"colors": 2, "beta": Fraction(-1, 2)}),
    ("matchings", {"fugacity": 2}),
    ("switch", {}),
    ("walk", {}),
    ("uniform-walk", {}),
]
# tests/benchmarks/exhaustive.py names these too, which takes several minutes.
SLOW = {"coalescence", "distinguishing", "lagged", "relaxation", "metric-search", "variance"}
# It also gives these every graph. They cost as much as all the others together.
ONE_GRAPH_IN = {"coupling-lemma": 5, "path-coupling": 2}


def check_five_vertices(graph, name, options, bounds, eps=0.25):
    states, matrix = getattr(oracle, name.replace("-", "_"))(graph, **options)
    if not states:
        with pytest.raises(mixwell.InputError, match="has no"):
            mixwell.create(name, graph=graph, **options)
        return None
    chain = mixwell.create(name, graph=graph, **options)
    report, truth = (
        mixwell.analyze(chain, eps, bounds=bounds, budget=2),
        oracle.mixing_time(matrix, eps),
    )
    assert report.states == len(states)
    assert report.mixing_time == mixwell.Bracket(truth, truth)
    assert_brackets(report, truth)
    return report


@pytest.mark.parametrize(("name", "options"), GRAPH_CHAINS, ids=str)
def test_every_graph_on_five_vertices(name, options):
    assert len(FIVE_VERTICES) == 34
    bounds = [entry.name for entry in mixwell.plugins().all("bound") if entry.name not in SLOW]
    many_states = name in ("colorings", "ising", "potts")
    bounds = [bound for bound in bounds if not (many_states and "coupling" in bound)]
    for k, graph in enumerate(FIVE_VERTICES):
        chosen = [bound for bound in bounds if (k + 1) % ONE_GRAPH_IN.get(bound, 1) == 0]
        check_five_vertices(graph, name, options, chosen)
