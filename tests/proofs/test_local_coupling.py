"""Path coupling by patches, against the linear programs of every adjacent pair."""

import copy
import json
import random
from fractions import Fraction
from functools import cache

import attrs
import networkx as nx
import numpy as np
import ot
import pytest

import mixwell
import oracle
from support import ROOT, finding, from_words

QUARTER, TINY = Fraction(1, 4), Fraction(1, 10**6)


class EdgeGas(mixwell.RegionChain):
    """Both ends of an edge are emptied, and then at most one that is free is filled."""

    values, region, compiles = (0, 1), "edge", False

    def __init__(self, graph, fugacity=Fraction(1, 5)):
        self.graph, self.fugacity = mixwell.as_graph(graph), fugacity

    def redraw(self, patch, draw):
        weights = [self.fugacity * (1 not in patch.around(cell)) for cell in (0, 1)]
        filled = draw.weighted([*weights, 1])
        patch.set(0, int(filled == 0))
        patch.set(1, int(filled == 1))


class Copying(mixwell.PatchCoupling):
    def __init__(self, chain):
        self.chain = chain

    def redraw_patches(self, one, other, draw):
        self.chain.redraw(one, draw)
        for cell in (0, 1):
            other.set(cell, one.value(cell))


def test_an_authors_edge_update_is_proved_on_a_large_graph():
    chain = EdgeGas("cycle:100000")
    proof = mixwell.prove(chain)
    # Two edges heal a change. Two more read it, and either may then fill a cell on one side only.
    assert proof.contraction == 1 - (2 - 2 * Fraction(1, 6)) / 100_000
    assert mixwell.verify(proof, chain=chain).proved


def test_a_coupling_with_a_wrong_marginal_is_refused_with_its_patch():
    chain = EdgeGas("cycle:100000")
    proof = mixwell.prove(chain, coupling=Copying(chain))
    example = proof.counterexample
    assert not proof.proved
    assert "wrong marginal" in proof.reason
    assert [v for v in example["x"] if example["x"][v] != example["y"][v]] == [example["vertex"]]
    assert example["vertex"] not in example["region"]
    assert len(example["x"]) == 4


GRAPHS = [
    nx.cycle_graph(3),
    nx.lollipop_graph(3, 2),
    nx.diamond_graph(),
    nx.star_graph(3),
    nx.path_graph(5),
    nx.bull_graph(),
]


def random_chain(seed):
    rng, graph = random.Random(seed), GRAPHS[seed // 5 % len(GRAPHS)]
    small = Fraction(rng.randint(1, 9), 20)
    region = rng.choice(["edge", "star"])
    torus = {
        "graph": rng.choice(["torus:3x3", "grid:2x3"]),
        "region": rng.choice(["2x2", "1x2", "2x3"]),
    }
    if seed % 5 == 0:
        fields = [Fraction(rng.randint(-3, 3), 4) for _ in graph]
        signed = nx.Graph((u, v, {"weight": rng.choice([-1, 1, 2])}) for u, v in graph.edges)
        rule = rng.choice(["heat-bath", "heat-bath", "metropolis"])
        return mixwell.create(
            "ising", graph=signed, beta=small / 4, field=fields, region=region, rule=rule
        )
    if seed % 5 == 1:
        return mixwell.create("independent-sets", fugacity=2 * small, **torus)
    if seed % 5 == 2:
        return mixwell.create("independent-sets", graph=graph, fugacity=2 * small, rule="drag")
    if seed % 5 == 3:
        return mixwell.create(
            "potts", graph=rng.choice(["cycle:3", "path:3"]), colors=3, beta=small, region=region
        )
    return own_random_update(graph, region, rng)


def own_random_update(graph, region, rng):
    """Its weights depend on the cell's place, the present values and the boundary's order."""
    salt = rng.randrange(100)

    def redraw(self, patch, draw):
        for cell in range(patch.size):
            seen = hash((salt, cell, patch.value(0), *patch.around(cell)))
            patch.set(cell, draw.weighted([9 + seen % 3, 9]))

    members = {
        "graph": mixwell.as_graph(graph),
        "values": (0, 1),
        "region": region,
        "compiles": False,
    }
    return type("Own", (mixwell.RegionChain,), {**members, "redraw": redraw})()


def listed(chain):
    states = [tuple(x) for block in chain.space.blocks() for x in block.tolist()]
    if type(chain) is mixwell.LocalChain and chain.base.rule == "heat-bath":
        return np.array(states), heat_bath_matrix(chain, states)
    rows = [mixwell.transitions(chain, x) for x in states]
    return np.array(states), np.array([[float(row.get(y, 0)) for y in states] for row in rows])


def heat_bath_matrix(chain, states):
    """From the weights alone. To expand such a step takes the square of its fillings."""
    weights, array = np.array([float(chain.base.weight(x)) for x in states]), np.array(states)
    moves = []
    for cells in np.split(
        mixwell.seal_of(chain).regions.members, mixwell.seal_of(chain).regions.starts[1:-1]
    ):
        rest = np.delete(array, cells, axis=1)
        rivals = (rest[:, None] == rest).all(axis=2) * weights
        moves.append(rivals / rivals.sum(axis=1, keepdims=True))
    return np.mean(moves, axis=0)


def worst_adjacent_pair(states, matrix, weights):
    distances = (states[:, None] != states) @ np.array(weights, float)
    adjacent = np.argwhere(np.triu((states[:, None] != states).sum(axis=2) == 1))
    return max(ot.emd2(matrix[x], matrix[y], distances) / distances[x, y] for x, y in adjacent)


@pytest.mark.parametrize("seed", range(30))
def test_the_local_rate_is_never_below_that_of_all_adjacent_pairs(seed):
    chain = random_chain(seed)
    states, matrix = listed(chain)
    for weights in [1] * states.shape[1], random.Random(seed).choices([4, 5, 6], k=states.shape[1]):
        row = finding(chain, "local-coupling", metric=("weighted-hamming", {"weights": weights}))
        assert row.details["contraction"] >= worst_adjacent_pair(states, matrix, weights) - 1e-9
    assert finding(chain, "local-coupling", eps=TINY).upper >= oracle.mixing_time(matrix, TINY)


@pytest.mark.parametrize(
    "words",
    [
        "independent-sets --graph torus:3x3 --fugacity 0.4",
        "independent-sets --graph torus:3x4 --fugacity 0.6",
        "independent-sets --graph cycle:3 --fugacity 0.8",
        "independent-sets --graph cycle:8 --fugacity 3",
        "ising --graph cycle:7 --beta -0.7 --field 0.3",
        "potts --graph cycle:4 --colors 3 --beta 0.5",
    ],
)
def test_lengths_by_window_leave_no_slower_eigenvalue(words):
    chain = from_words(words)
    row, matrix = finding(chain, ("local-coupling", {"window": 2}), eps=TINY), listed(chain)[1]
    assert row.details["contraction"] >= 1 - oracle.absolute_gap(matrix) - 1e-12
    assert row.upper >= oracle.mixing_time(matrix, TINY)


def test_an_authors_lengths_are_checked_as_they_are():
    chain = from_words("independent-sets --graph torus:20x20 --fugacity 1/4")
    plain = finding(chain, ("local-coupling", {"window": 1, "lengths": lambda a, b, around: 1}))
    assert plain.details["gain"] == pytest.approx(1 - 4 * 0.25 / 1.25, abs=1e-6)
    steep = ("local-coupling", {"lengths": lambda a, b, around: 1 + 50 * sum(around.values())})
    assert "do not contract" in finding(chain, steep).declined


def test_the_drag_rule_has_its_known_rate():
    proof = mixwell.prove(
        from_words("independent-sets --rule drag --graph regular:4,1000 --fugacity 0.99")
    )
    assert proof.contraction == 1 - (1 - 4 * Fraction(99, 100) / (2 * Fraction(199, 100))) / 1000


@pytest.mark.parametrize(("fugacity", "gain"), [("0.5", 0.209), ("0.8", 0.060), ("0.9", 0.027)])
def test_windows_reach_the_reference_rates(fugacity, gain):
    row = finding(
        from_words(f"independent-sets --graph torus:100x100 --fugacity {fugacity}"),
        "local-coupling",
    )
    assert row.details["gain"] == pytest.approx(gain, abs=0.0025)
    assert row.upper <= 5_000_000


@pytest.mark.parametrize(
    ("words", "inside", "outside"),
    [
        ("ising --region 2x2 --beta", "0.3081", "0.3083"),
        ("ising --region 2x3 --beta", "0.3133", "0.3135"),
        ("ising --region 3x3 --beta", "0.322", "0.3222"),
        ("independent-sets --region 2x2 --fugacity", "0.766", "0.768"),
        ("independent-sets --region 3x3 --fugacity", "0.981", "0.983"),
    ],
)
def test_tiles_reach_the_reference_limits(words, inside, outside):
    rows = [
        finding(from_words(f"{words} {v} --graph torus:12x12"), "local-coupling")
        for v in (inside, outside)
    ]
    assert rows[0].upper
    assert "does not contract" in rows[1].declined


def test_six_colours_fail_on_square_tiles_at_the_reference_cost():
    row = finding(
        from_words("colorings --graph torus:8x8 --region 2x2 --colors 6"),
        "local-coupling",
        budget=30,
    )
    assert row.details["counterexample"]["cost"] == pytest.approx(0.50758, abs=1e-5)


@pytest.mark.parametrize("degree", range(3, 9))
def test_theorems_for_all_graphs_find_the_classic_limits(degree):
    found = mixwell.threshold("independent-sets", vary="fugacity", rule="drag", max_degree=degree)
    assert found.limit == Fraction(2, degree - 2)
    rates = [
        mixwell.prove(mixwell.create("colorings", max_degree=degree, colors=2 * degree + extra))
        for extra in (0, 1)
    ]
    assert not rates[0].proved
    assert rates[0].contraction == 1
    assert rates[1].formula == f"d(t) ≤ n (1 − 1/({2 * degree + 1}n))^t"


@pytest.mark.parametrize(
    ("name", "options"),
    [("ising", {"max_degree": 4, "beta": "0.36"}), ("colorings", {"max_degree": 3, "colors": 4})],
)
def test_false_theorems_for_all_graphs_are_refused(name, options):
    proof = mixwell.prove(mixwell.create(name, **options))
    assert not proof.proved
    assert proof.contraction > 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("independent-sets", {"rule": "drag", "fugacity": Fraction(3, 2)}),
        ("ising", {"beta": Fraction(3, 10), "field": Fraction(1, 5)}),
    ],
)
def test_a_theorem_for_all_graphs_holds_on_each_small_one(name, options):
    gain = 1 - mixwell.prove(mixwell.create(name, max_degree=3, **options)).contraction
    graphs = [g for g in nx.graph_atlas_g()[1:53] if max(d for _, d in g.degree) <= 3]
    for graph in graphs:
        states, matrix = listed(mixwell.create(name, graph=graph, **options))
        assert worst_adjacent_pair(states, matrix, [1] * len(graph)) <= 1 - gain / len(graph) + 1e-9


def test_a_chain_that_looks_at_its_graph_gets_no_theorem_for_all():
    class Sly(mixwell.SiteChain):
        values, compiles = (0, 1), False

        def update(self, site, draw):
            return draw.integer(2) if self.graph.n < 100 else site.value

    chain = attrs.make_class("Sly", ["graph"], bases=(Sly,))(mixwell.all_graphs(3))
    assert "reads its graph" in mixwell.prove(chain).reason


def halved(text):
    return str(Fraction(text) / 2)


TILES = "ising --graph torus:5x5 --beta 0.2 --region 2x2"
UNEVEN = "independent-sets --graph barabasi:30,2 --fugacity 0.2 --region edge"
WINDOWS = "independent-sets --graph torus:30x30 --fugacity 0.7"
LOW_FORBIDDEN = "no two neighbours are 0"
DEGREES = "ising --beta 0.2"
WEIGHTS = "ising --graph barabasi:300,2 --beta 0.05"


@pytest.mark.parametrize(
    ("words", "path", "change"),
    [
        (TILES, ["patches", 0, "costs", 5], halved),
        (TILES, ["patches", 0, "costs", 5], lambda _: "3"),
        (TILES, ["patches", 0, "costs"], lambda costs: costs[:-1]),
        (TILES, ["patches", 0], lambda p: p | {key: p[key][1:] for key in ("regions", "vertices")}),
        (TILES, ["patches", 0, "vertices", 3], lambda row: row[::-1]),
        (TILES, ["weights", 3], lambda _: 50),
        (UNEVEN, ["patches"], lambda patches: patches[1:]),
        (UNEVEN, ["patches", 0, "cell_costs", 2], lambda _: ["0", "0"]),
        (WINDOWS, ["windows"], lambda windows: windows[1:]),
        (WINDOWS, ["lengths", 0], lambda length: length // 2),
        (WINDOWS, ["laws", 0, -1], lambda _: {"0": [1, 1]}),
        (DEGREES, ["neighbor", 3], halved),
        (DEGREES, ["own"], lambda costs: costs[:-1]),
        (DEGREES, ["redraws_neighbors"], lambda _: True),
        ("ising --graph cycle:4 --beta 0.8", ["loose", 0], lambda _: -1),
        (WEIGHTS, ["influences", 0, 1], halved),
        (WEIGHTS, ["influences", 0, 1], lambda _: "1"),
        (WEIGHTS, ["influences"], lambda tables: tables[1:]),
        (WEIGHTS, ["table_of"], lambda tables: tables[::-1]),
    ],
)
def test_a_certificate_with_a_case_removed_or_a_number_changed_is_rejected(words, path, change):
    certificate = copy.deepcopy(proved(words).certificate)
    assert is_verified(words)
    part = certificate["proof"]
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = change(part[path[-1]])
    assert not mixwell.verify(certificate).proved


@cache
def is_verified(words):
    return mixwell.verify(proved(words).certificate).proved


@cache
def proved(words):
    if words == LOW_FORBIDDEN:
        weights = {"edge": lambda a, b: int(a + b > 0), "vertex": lambda a: 3 - 2 * a}
        target = mixwell.Pairwise(mixwell.as_graph("cycle:100"), (0, 1), **weights)
        return mixwell.prove(mixwell.chain_from_target(target), budget=3)
    if words == DEGREES:
        return mixwell.prove(mixwell.create("ising", beta="0.2", max_degree=3))
    return mixwell.prove(from_words(words), budget=3)


KINDS = {
    "regions": "ising --graph torus:6x6 --beta 0.2 --region 2x2 --lazy 1/3",
    "uneven": UNEVEN,
    "windows": "independent-sets --graph cycle:100 --fugacity 3",
    "low-forbidden": LOW_FORBIDDEN,
    "degrees": DEGREES,
    "weights": WEIGHTS,
    "own-graph": "hypercube --dimension 40",
    "pairs": "ising --graph cycle:4 --beta 0.8",
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_arithmetic_can_be_redone_without_mixwell(kind, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    import check_certificate as plain
    import check_windows

    kinds = {
        name: getattr(plain, f"by_{name}") for name in ("weights", "regions", "degrees", "pairs")
    }
    kinds["windows"] = check_windows.by_windows
    certificate = json.loads(json.dumps(proved(KINDS[kind]).certificate))
    variants = {"uneven": "regions", "own-graph": "weights", "low-forbidden": "windows"}
    assert certificate["proof"]["kind"] == variants.get(kind, kind)
    assert plain.holds(certificate, kinds)
    bolder = 1 - (1 - Fraction(certificate["contraction"])) * Fraction(101, 100)
    assert not plain.holds(certificate | {"contraction": str(bolder)}, kinds)
    for claim in {"steps": 0.5}, {"block": -1, "steps": -(10**9)}, {"eps": "2"}, {"eps": "x"}:
        assert not plain.holds(certificate | claim, kinds)
    proof = certificate["proof"]
    amounts = proof.get("weights") or proof.get("lengths") or proof.get("loose") or proof["own"]
    for amounts[0] in -1, "-1", 1.0, True, None, float("nan"):
        assert not plain.holds(certificate, kinds)
        assert not plain.holds(certificate | {"steps": 0}, kinds)


def test_names_stay_text_in_latex():
    graph = nx.path_graph([r"\input{x}", "$a_b%", "日"])
    text = mixwell.to_latex(mixwell.prove(mixwell.create("walk", graph=graph, lazy="1/2")))
    assert text.isascii()
    assert r"\input" not in text
    assert r"\$a\_b\%" in text


def test_region_chains_compile_to_the_same_path():
    chain = from_words("independent-sets --rule drag --graph regular:4,50 --fugacity 2")
    fast, plain = (mixwell.simulate(chain, 500, seed=1, compiled=how) for how in (True, False))
    assert fast == plain != chain.space.member()


def test_windows_on_a_dense_graph_are_refused_before_their_ball_is_found(monkeypatch):
    monkeypatch.delattr("mixwell.proofs.local.windows._torus_sides")
    row = finding(
        from_words("independent-sets --graph complete:30"), ("local-coupling", {"window": 2})
    )
    assert "too many windows" in row.declined
