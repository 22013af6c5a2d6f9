"""A target is stated once, and all that is derived from it agrees with brute force."""

import itertools
import math
from fractions import Fraction
from functools import cache, cached_property, partial, reduce

import networkx as nx
import numpy as np
import pytest

import mixwell
import oracle
from compose.brute import matrix_of, random_target, region_matrix, states_and_weights
from mixwell import exp
from mixwell.checker.sites import SiteLaws
from mixwell.engine.local.steppers import stepper_of
from mixwell.proofs import Patches, influences_of
from mixwell.testing import audit_sampler
from support import SHARED, finding, from_words, needs_shared, site_of

RULES = ["heat-bath", "metropolis"]


@mixwell.component
class BlumeCapel(mixwell.Model):
    """Spins −1, 0 and 1, weighted by exp(β Σ x_u x_v − crystal Σ x_v²)."""

    graph: mixwell.Graph
    beta: Fraction
    crystal: Fraction = Fraction(1, 2)

    @cached_property
    def target(self):
        return mixwell.Pairwise(
            self.graph,
            values=(-1, 0, 1),
            edge=lambda a, b: exp(self.beta * a * b),
            vertex=lambda a: exp(-self.crystal * a * a),
        )


def blume_capel_weights(graph, beta):
    edges = mixwell.as_graph(graph).edges().tolist()
    every = itertools.product((-1, 0, 1), repeat=mixwell.as_graph(graph).n)
    return {
        x: math.exp(beta * sum(x[u] * x[v] for u, v in edges) - sum(a * a for a in x) / 2)
        for x in every
    }


def scheduled(matrices, scan):
    return np.mean(matrices, axis=0) if scan == "random" else reduce(np.matmul, matrices)


@pytest.mark.parametrize(
    ("region", "regions", "classes"),
    [
        (None, [[0], [1], [2]], [[0], [2], [1]]),
        ("edge", [[0, 1], [1, 2]], [[0, 1], [1, 2]]),
        ("1x2", [[0], [0, 1], [1, 2], [2]], [[0], [2], [0, 1], [1, 2]]),
        ([[2, 0], [1]], [[0, 2], [1]], [[0, 2], [1]]),
    ],
    ids=str,
)
@pytest.mark.parametrize("scan", ["random", "systematic", "checkerboard"])
def test_a_new_model_gets_exact_times_under_every_schedule(region, regions, classes, scan):
    weights = blume_capel_weights("grid:1x3", 0.9)
    regions = classes if scan == "checkerboard" else regions
    truth = scheduled([region_matrix(weights, (-1, 0, 1), r, "heat-bath") for r in regions], scan)
    chain = mixwell.LocalChain(BlumeCapel("grid:1x3", 0.9), region, scan)
    finite = mixwell.finite.enumerate_chain(
        chain, compiled=(region == "edge" and scan == "systematic") or None
    )
    order = [finite.states.positions[x] for x in weights]
    assert finite.matrix.toarray()[np.ix_(order, order)] == pytest.approx(truth, abs=1e-12)
    assert mixwell.finite.mixing_time(finite, Fraction(1, 100)).upper == oracle.mixing_time(
        truth, 0.01
    )


def test_a_new_model_on_stars():
    weights, stars = blume_capel_weights("path:3", 0.9), [[0, 1], [0, 1, 2], [1, 2]]
    truth = scheduled([region_matrix(weights, (-1, 0, 1), r, "heat-bath") for r in stars], "random")
    row = mixwell.transitions(mixwell.LocalChain(BlumeCapel("path:3", 0.9), "star"), (-1, -1, -1))
    assert [float(row[y]) for y in weights] == pytest.approx(truth[0])


@pytest.mark.parametrize(("graph", "beta"), [("star:1000", 0.02), ("regular:4,100000", 0.25)])
def test_a_new_model_gets_a_proof_at_any_degree_and_size(graph, beta):
    proof = mixwell.prove(chain := BlumeCapel(graph, beta))
    assert proof.proved
    assert mixwell.verify(proof, chain=chain).steps == proof.steps < 100 * chain.graph.n


def test_a_new_model_gets_perfect_samples():
    for beta in 0.5, -0.5:
        drawn = mixwell.sample(BlumeCapel("cycle:3", beta), 8_000, algorithm="cftp", seed=0)
        assert (drawn.method, drawn.evidence) == ("perfect", "proved")
        assert audit_sampler(drawn.states, blume_capel_weights("cycle:3", beta)).passed
    assert mixwell.sample(BlumeCapel("torus:40x40", 0.3), seed=0).method == "perfect"


def test_a_new_model_gets_an_exact_count():
    """Against a transfer matrix, applied a site at a time."""
    spins = np.array([-1, 0, 1])
    edge, rows = (
        np.exp(0.3 * np.outer(spins, spins)),
        np.array(list(itertools.product(spins, repeat=8))),
    )
    inside = np.exp(0.3 * (rows[:, 1:] * rows[:, :-1]).sum(axis=1) - (rows**2).sum(axis=1) / 2)
    total = inside = inside.reshape((3,) * 8)
    for _ in range(7):
        for _ in range(8):
            total = np.tensordot(total, edge, (0, 0))
        total = total * inside
    found = mixwell.count(BlumeCapel("grid:8x8", 0.3))
    assert found.evidence == "numerical"
    assert found.log_count == pytest.approx(math.log(total.sum()), abs=1e-10)


@pytest.mark.parametrize("seed", range(24))
def test_steps_weights_and_counts_of_random_targets(seed):
    target, weight = random_target(seed, most_states=40)
    weights, n, rule = states_and_weights(target, weight), target.graph.n, RULES[seed // 6 % 2]
    chain = mixwell.chain_from_target(target, rule)
    assert sorted(chain.space.states()) == sorted(weights)
    assert [float(chain.weight(x)) for x in weights] == pytest.approx(list(weights.values()))
    low, high = mixwell.count(chain).log_interval
    assert low - 1e-13 <= math.log(sum(weights.values())) <= high + 1e-13
    singles = [region_matrix(weights, target.values, [v], rule) for v in range(n)]
    assert matrix_of(chain, weights) == pytest.approx(scheduled(singles, "random"))
    pair = mixwell.LocalChain(chain, [[0, n - 1]])
    assert matrix_of(pair, weights) == pytest.approx(
        region_matrix(weights, target.values, [0, n - 1], rule)
    )


def true_influences(chain):
    """R over all assignments, from the update that runs."""
    n, values = chain.graph.n, chain.values

    @cache
    def law_at(u, *case):
        site = mixwell.Site(
            case[0], list(case[1:]), int(stepper_of(chain).site_kinds[u]), stepper_of(chain).room
        )
        law = mixwell.law(partial(chain.update, site))
        return [float(law.get(a, 0)) for a in values]

    found = np.zeros((n, n))
    for u in range(n):
        sites = (site_of(chain, x, u) for x in itertools.product(values, repeat=n))
        laws = np.reshape(
            [law_at(u, one.value, *one.around) for one in sites], [len(values)] * (n + 1)
        )
        for v in range(n):
            line = np.moveaxis(laws, v, 0)
            found[u, v] = abs(line[:, None] - line).sum(axis=-1).max() / 2
    return found


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(30))
def test_no_influence_is_understated(seed, rule, monkeypatch):
    chain = mixwell.chain_from_target(random_target(seed)[0], rule)
    true, graph = true_influences(chain), chain.graph

    def matrix(found):
        table = np.array(found.table, float)
        dense = np.diag(table[found.own])
        dense[np.repeat(np.arange(graph.n), graph.degrees), graph.indices] = table[found.edges]
        return dense

    assert matrix(influences_of(Patches(chain, mixwell.Budget(1e3)))) == pytest.approx(
        true, abs=1e-12
    )
    monkeypatch.setattr(Patches, "try_within", lambda *_: math.inf)
    by_tables = matrix(influences_of(Patches(chain, mixwell.Budget())))
    assert (by_tables >= true - 1e-12).all()
    for u in range(graph.n):
        own, *across = map(float, SiteLaws(mixwell.seal_of(chain), None).bounds(u))
        near = list(graph.neighbors(u))
        assert true[u, u] - 1e-12 <= own <= by_tables[u, u] + 1e-12
        assert (true[u, near] - 1e-12 <= across).all() or not near
        assert (across <= by_tables[u, near] + 1e-12).all() or not near


@pytest.mark.parametrize(
    "words",
    [
        "ising --beta 0.3 --field 1.1",
        "ising --beta -0.2 --field -0.7 --rule metropolis",
        "independent-sets --fugacity 2/3 --rule metropolis",
        "independent-sets --fugacity 3",
    ],
)
def test_two_valued_influences_at_a_hub_are_the_true_ones(words):
    chain = from_words(f"{words} --graph star:41")
    low, high = chain.values

    def chance(own, highs):
        site = mixwell.Site(own, [high] * highs + [low] * (40 - highs), 0, stepper_of(chain).room)
        return float(mixwell.law(lambda draw: chain.update(site, draw)).get(high, 0))

    chances = np.array([[chance(own, k) for k in range(41)] for own in (low, high)])
    true = [abs(np.diff(chances, axis=axis)).max() for axis in (0, 1)]
    found = influences_of(Patches(chain, mixwell.Budget()))
    assert [float(found.table[k]) for k in (found.own[0], found.edges[0])] == pytest.approx(true)
    assert list(map(float, SiteLaws(mixwell.seal_of(chain), None).bounds(0))) == pytest.approx(true)


@pytest.mark.parametrize("seed", range(12))
def test_perfect_samples_of_random_targets(seed):
    target, weight = random_target(seed, most_states=40)
    chain = mixwell.LocalChain(mixwell.chain_from_target(target, "metropolis"), scan="systematic")
    for algorithm in ["elimination", "cftp"] if seed % 6 < 4 else ["elimination"]:
        drawn = mixwell.sample(chain, 6_000, algorithm=algorithm, seed=seed)
        assert audit_sampler(drawn.states, states_and_weights(target, weight), risk=1e-4).passed


def triangle(*weights):
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip([0, 1, 2], [1, 2, 0], weights, strict=True))
    return graph


def test_weights_are_couplings():
    frustrated = mixwell.create("ising", graph=triangle(-1, -1, -1), beta=1)
    assert round(mixwell.count(frustrated).log_count, 4) == 2.7978
    law = {
        x: math.exp(-(x[0] * x[1] + x[1] * x[2] + x[0] * x[2])) for x in frustrated.space.states()
    }
    assert audit_sampler(mixwell.sample(frustrated, 3_000, seed=0).states, law).passed
    potts = mixwell.create("potts", graph=triangle(1, -1, 1), colors=2, beta=1)
    assert round(mixwell.count(potts).log_count, 4) == 2.8359
    plain = mixwell.create("ising", graph=triangle(-1, -1, -1), beta=1, weighted=False)
    assert round(mixwell.count(plain).log_count, 4) == 3.7466
    assert "set aside weights" in str(mixwell.count(plain))


def test_repeats_loops_and_fields_count():
    graph = nx.MultiGraph([(0, 1), (0, 1), (1, 1), (1, 2)])
    chain = mixwell.create("ising", graph=graph, beta=0.3, field="1,0,-1/2")
    every = itertools.product((-1, 1), repeat=3)
    total = sum(math.exp(0.3 * (2 * a * b + 1 + b * c) + a - c / 2) for a, b, c in every)
    assert mixwell.count(chain).log_count == pytest.approx(math.log(total))


@needs_shared
@pytest.mark.parametrize(
    ("name", "truth"), [("G11.txt", 742.594133), ("sampleMaxCut.txt", 3.368663)]
)
def test_published_spin_glasses(cli, name, truth):
    found = cli("count ising --beta 0.5 --json --graph", SHARED / "data" / name).json
    assert found["log_count"] == pytest.approx(truth, abs=1e-6)


@pytest.mark.parametrize("beta", [-39, 39, -1000])
def test_a_count_at_a_very_low_temperature(beta):
    found = mixwell.count(mixwell.create("ising", graph="cycle:5", beta=beta))
    truth = math.log(2) + 5 * beta if beta > 0 else math.log(10) - 3 * beta
    assert found.log_interval[0] <= truth <= found.log_interval[1]


@pytest.mark.parametrize("algorithm", ["elimination", "listing"])
def test_a_count_near_one_keeps_its_logarithm(algorithm):
    chain = mixwell.create("independent-sets", graph="path:3", fugacity="1e-100")
    low, high = mixwell.count(chain, algorithm=algorithm).log_interval
    assert 2.99e-100 < low <= Fraction(3, 10**100) <= high < 3.01e-100


def test_a_scan_and_a_region_on_the_command_line(cli, tmp_path):
    line = "colorings --graph path:3 --colors 3 --region edge --scan systematic"
    found = cli(f"analyze {line} --json --bound exact --bound two-delta --bound influence").json
    assert found["instance"]["options"]["rule"] == "heat-bath"
    assert [row["name"] for row in found["bounds"] if not row["declined"]] == ["exact"]
    assert cli(f"prove {line} --out", tmp_path / "p.json").status == 0
    assert "--scan systematic --region edge" in cli("verify", tmp_path / "p.json").out
    options = {"graph": "path:3", "colors": 3, "region": "edge"}
    for scan in "systematic", "random":
        verdict = mixwell.verify(
            tmp_path / "p.json", chain=mixwell.create("colorings", scan=scan, **options)
        )
        assert verdict.proved == (scan == "systematic")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ising --graph petersen --beta 1 --region 2x2", "grid:8x8"),
        ("ising --graph torus:9x9 --beta 1 --region 5x5", "ways to fill"),
        ("ising --graph torus:3x3 --beta 1 --region 4x1", "larger than"),
        ("ising --graph path:3 --beta 1 --field 1,2", "each of the 3"),
        ("independent-sets --graph path:3 --rule drag --region edge", "derived from its target"),
        ("walk --graph path:3 --scan systematic", "--scan"),
    ],
)
def test_bad_schedules_and_fields(cli, line, cause):
    result = cli(f"analyze {line}")
    assert result.status == 2
    assert cause in result.err


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"edge": lambda a, b: 1 + a}, "symmetric"),
        ({"edge": lambda a, b: a - 1}, "positive or 0"),
        ({"vertex": lambda a: a}, "must be positive"),
        ({"edge": mixwell.Alike(0), "couplings": [1, 2]}, "no couplings"),
        ({"couplings": [1]}, "for 2 edges"),
        ({"values": (1, 0)}, "increasing"),
    ],
)
def test_bad_targets(parts, cause):
    with pytest.raises(mixwell.InputError, match=cause):
        mixwell.count(
            mixwell.chain_from_target(
                mixwell.Pairwise(mixwell.as_graph("path:3"), **{"values": (0, 1), **parts})
            )
        )


def test_an_option_is_never_taken_for_an_addition():
    @mixwell.component
    class Noisy(mixwell.SiteChain):
        graph: mixwell.Graph
        weight: int = 2
        influence: Fraction = Fraction(1, 3)
        attraction: int = 7
        notes: str = "mine"
        values = (0, 1)

        def update(self, site, draw):
            return draw.choice(site.around) if draw.coin(self.influence) else draw.integer(2)

    chain = Noisy("cycle:4")
    assert finding(chain, "influence").evidence == "proved"
    assert mixwell.count(chain).count == 16
    assert mixwell.sample(chain, algorithm="cftp", seed=0).evidence == "proved"


def test_a_misspelt_rule_is_refused():
    class Misspelt(mixwell.Model):
        target, rule = mixwell.Pairwise(mixwell.as_graph("path:2"), (0, 1)), "metropolos"

    with pytest.raises(mixwell.MixwellError, match="unknown rule"):
        mixwell.transitions(Misspelt(), (0, 0))


def test_a_large_model_with_no_safe_value_finds_a_state():
    graph = mixwell.as_graph("regular:3,25000")
    apart = mixwell.Pairwise(graph, range(11), lambda a, b: int(abs(a - b) > 1))
    state = np.array(mixwell.chain_from_target(apart).space.member())
    assert (abs(np.diff(state[graph.edges()])) > 1).all()
