"""A chain uses what its input says, or refuses it, or names it in the result."""

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from fractions import Fraction as F

import networkx as nx
import numpy as np
import pytest

import mixwell
from mixwell import Graph, InputError
from mixwell.compose import Moves
from mixwell_plugins.matrices.chain import Matrix
from support import ROOT

ARCS = [(0, 1), (1, 2), (2, 0), (0, 2)]
GML = "graph [ %s node [ id 0 ] node [ id 1 ] node [ id 2 ] %s ]"


def gml(links, flag=""):
    return GML % (flag, " ".join(f"edge [ source {u} target {v} ]" for u, v in links))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="graph.txt"):
        if not isinstance(content, str):
            return content
        (tmp_path / name).write_text(content)
        return str(tmp_path / name)

    return save


def stationary(chain):
    return list(mixwell.inspect(chain, exact=True).stationary.values())


@pytest.mark.parametrize(
    ("graph", "options", "weights"),
    [
        (nx.DiGraph(ARCS), {}, [2, 1, 2]),
        ("% asym unweighted\n1 2\n2 3\n3 1\n1 3\n", {}, [2, 1, 2]),
        ("# Directed graph\n0 1\n1 2\n2 0\n0 2\n", {}, [2, 1, 2]),
        ("Source,Target,Type\n" + "".join(f"{u},{v},Directed\n" for u, v in ARCS), {}, [2, 1, 2]),
        (gml(ARCS, "directed 1"), {}, [2, 1, 2]),
        ("0 1\n1 2\n2 0\n0 2\n", {"directed": True}, [2, 1, 2]),
        ("0 1\n1 2\n2 0\n0 2\n", {"directed": False}, [1, 1, 1]),
        (nx.DiGraph(ARCS), {"directed": False}, [1, 1, 1]),
        (nx.MultiDiGraph([*ARCS, (0, 2)]), {}, [3, 1, 3]),
        ("0 0\n0 1\n", {}, [2, 1]),
        ("0 1\n0 1\n1 2\n0 2\n", {}, [3, 3, 2]),
        (nx.MultiGraph([(0, 1), (1, 0), (1, 2), (0, 2)]), {}, [3, 3, 2]),
        ("0 0\n0 1\n1 0\n", {}, [2, 1]),
        ("0 1 2\n1 2 1\n2 0 1\n0 1 0.5\n", {}, [7, 7, 4]),
        ("0 1 2\n1 2 1\n2 0 1\n0 1 0.5\n", {"weighted": False}, [3, 3, 2]),
        ("0 1 1700000000\n1 2 1700000060\n", {"weighted": False}, [1, 2, 1]),
    ],
)
def test_the_walks_law(graph, options, weights, saved):
    chain = mixwell.create("walk", graph=saved(graph), **options)
    assert stationary(chain) == [F(weight, sum(weights)) for weight in weights]


@pytest.mark.parametrize(
    ("chain", "graph", "cause"),
    [
        ("walk", "0 1\n1 2\n2 0\n0 2\n", "listed both ways, and other links one way"),
        ("walk", "0 1 -1\n1 2 1\n", "negative weight -1"),
        ("walk", "0 1 1700000000\n1 2 1700000060\n", "looks like timestamps"),
        ("uniform-walk", nx.DiGraph(ARCS), "--no-directed"),
        ("switch", "0 0\n0 1\n2 3\n", "--simplify"),
        ("switch", "0 1\n0 1\n2 3\n", "--simplify"),
        ("switch", nx.MultiDiGraph([(0, 1), (0, 1)]), "--simplify"),
        ("switch", Graph.from_arcs("abc", [0, 1], [1, 2], sides=[0, 1, 1]), "two sides"),
    ],
)
def test_what_cannot_be_used_is_refused(chain, graph, cause, saved):
    with pytest.raises(InputError, match=cause):
        mixwell.create(chain, graph=saved(graph))


def test_the_uniform_walk_proposes_by_weight(saved):
    chain = mixwell.create("uniform-walk", graph=saved("0 1 3\n1 2 1\n2 2 1\n1 2 1\n"))
    assert mixwell.transitions(chain, 1) == {0: F(3, 5), 2: F(2, 5)}
    assert mixwell.transitions(chain, 2) == {1: F(2, 5), 2: F(3, 5)}
    assert stationary(chain) == [F(1, 3)] * 3


def test_konects_sides_are_numbered_apart(saved):
    path = saved("% bip unweighted\n1 2\n1 3\n2 3\n")
    assert mixwell.count(mixwell.create("matchings", graph=path)).count == 5


def test_switch_keeps_directions_and_sides():
    pairs = nx.Graph(["ax", "by", "cz"])
    nx.set_node_attributes(pairs, {v: v in "xyz" for v in pairs}, "bipartite")
    for graph, states in (nx.DiGraph([(0, 1), (2, 3)]), 2), (pairs, 6):
        report = mixwell.analyze(mixwell.create("switch", graph=graph), bounds="exact")
        assert (report.states, report.mixes, report.notes) == (states, True, ())


SIDES = [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("n", "possible", "directed", "sides"),
    [
        (5, list(itertools.combinations(range(5), 2)), False, None),
        (4, list(itertools.permutations(range(4), 2)), True, None),
        (6, list(itertools.product(range(3), range(3, 6))), False, SIDES),
        (4, [(u, v) for u in range(4) for v in range(4) if (u + v) % 2], True, [0, 1, 0, 1]),
    ],
)
@pytest.mark.parametrize("rule", ["swap", "curveball"])
def test_switch_mixes_uniformly_on_every_small_degree_sequence(n, possible, directed, sides, rule):
    alike = defaultdict(list)
    for chosen in itertools.product([False, True], repeat=len(possible)):
        links = list(itertools.compress(possible, chosen))
        out, into = ([sum(link[end] == v for link in links) for v in range(n)] for end in (0, 1))
        degrees = list(zip(out, into, strict=True)) if directed else np.add(out, into).tolist()
        if sides or degrees == sorted(degrees):
            alike[tuple(degrees)].append(links)
    for graphs in alike.values():
        tails, heads = np.array(graphs[0], int).reshape(-1, 2).T
        graph = Graph.from_arcs(range(n), tails, heads, directed=directed, sides=sides)
        chain = mixwell.create("switch", graph=graph, rule=rule)
        assert chain.neutral() in chain.space
        rows = {x: mixwell.transitions(chain, x) for x in chain.space.states()}
        assert sorted(list(map(tuple, chain.space.describe(x))) for x in rows) == sorted(graphs)
        assert all(x in chain.space and rows[y][x] == p for x in rows for y, p in rows[x].items())
        moves = nx.DiGraph((x, y) for x in rows for y in rows[x])
        assert nx.is_strongly_connected(moves)
        assert nx.is_aperiodic(moves)
        assert chain.space.least_log_size() <= np.log(len(rows))


def test_switch_lists_a_large_star_without_a_search():
    (block,) = mixwell.create("switch", graph="star:100000").space.blocks()
    assert block.shape == (1, 199_998)
    almost = nx.star_graph(100_000)
    almost.add_edge("a", "b")
    with pytest.raises(mixwell.Declined, match="too large"):
        mixwell.create("switch", graph=almost).space.blocks()


WEIGHTED = nx.Graph([(0, 1, {"weight": 2}), (1, 2)])
NOTE = "read graph (3 vertices, 2 edges); set aside weights"


@pytest.mark.parametrize("command", ["analyze", "inspect", "prove", "sample", "count"])
def test_every_result_names_what_was_set_aside(command):
    chain = mixwell.create("independent-sets", graph=WEIGHTED, lazy="1/2")
    result = getattr(mixwell, command)(chain, **{"analyze": {"bounds": "exact"}}.get(command, {}))
    assert result.notes == (NOTE,)
    assert json.loads(mixwell.to_json(result))["instance"]["notes"] == [NOTE]
    assert NOTE in str(result)
    if command == "count":
        assert NOTE in mixwell.to_html(result)


def test_notes_pass_through_compositions_thresholds_and_sweeps():
    walk = mixwell.create("walk", graph=WEIGHTED, weighted=False, lazy="1/2")
    plain = mixwell.create("walk", graph="cycle:3")
    nested = mixwell.Product(plain, mixwell.Metropolis(walk, lambda x: 1 + x))
    assert mixwell.analyze(nested, bounds="exact").notes == (NOTE,)
    assert "--no-weighted --lazy" in str(mixwell.analyze(walk, bounds="exact"))
    assert mixwell.analyze(plain, bounds="exact").notes == ()
    assert mixwell.threshold("colorings", graph=WEIGHTED, vary="colors").notes == (NOTE,)
    swept = mixwell.sweep("matchings", {"graph": ["path:3", WEIGHTED]}, run="count")
    assert [row["notes"] for row in swept.rows] == [None, NOTE]
    assert NOTE in str(swept)


def test_evidence_beside_a_model_is_named(saved):
    model = saved("MARKOV 1 2 1 1 0 2 1 3", "coin.uai")
    assert mixwell.count(mixwell.create("spin-system", file=model)).notes == ()
    saved("1 0 1", "coin.uai.evid")
    found = mixwell.count(mixwell.create("spin-system", file=model))
    assert (found.count, found.notes) == (4, ("the evidence in coin.uai.evid was not applied",))


def test_normalize_asks_if_the_columns_sum_to_one():
    table = [[0.9, 0.5], [0.1, 0.5]]
    with pytest.raises(InputError, match=r"columns sum to 1.*--transpose.*--no-transpose"):
        mixwell.create("matrix", file=table, normalize=True)
    for transpose, stay in (True, F(9, 10)), (False, F(9, 14)):
        chain = mixwell.create("matrix", file=table, normalize=True, transpose=transpose)
        assert mixwell.transitions(chain, 0)[0] == stay


@mixwell.component
class OwnStep(Matrix):
    def step(self, state, draw):
        return 0 if draw.coin(F(1, 2)) else self.moves.by_weight(state, draw)


@mixwell.component
class OwnMoves(Matrix):
    def __attrs_post_init__(self):
        super().__attrs_post_init__()
        weights = [46 if head == 0 else 1 for head in self.file.indices]
        object.__setattr__(self, "moves", Moves(self.file.indptr, self.file.indices, weights))


@pytest.mark.parametrize(("kind", "first"), [(Matrix, 1), (OwnStep, 23), (OwnMoves, 23)])
def test_a_matrix_is_read_directly_only_if_the_step_draws_from_it(kind, first):
    found = mixwell.inspect(kind([[F(1, 45)] * 45] * 45))
    assert found.stationary[0] == pytest.approx(first / 45)


def test_each_plugin_module_imports_alone():
    names = [
        ".".join(path.relative_to(ROOT / "plugins").with_suffix("").parts).removesuffix(".__init__")
        for path in (ROOT / "plugins/mixwell_plugins").rglob("*.py")
    ]
    # Importing a module first imports its family, so each starts from no plugin at all.
    script = (
        "import importlib, sys\n"
        f"for name in {names}:\n"
        "    for loaded in [m for m in sys.modules if m.startswith('mixwell_plugins')]:\n"
        "        del sys.modules[loaded]\n"
        "    importlib.import_module(name)\n"
    )
    assert "mixwell_plugins.walks" in names
    subprocess.run([sys.executable, "-c", script], check=True)


def test_runs_and_audits_name_what_was_set_aside():
    looped = mixwell.Graph.from_arcs("ab", [0, 0], [1, 0])
    chain = mixwell.create("independent-sets", graph=looped)
    notes = ("read graph (2 vertices, 1 edge); set aside 1 loop",)
    audit = mixwell.testing.audit_sampler([(0, 0), (0, 1), (1, 0)], chain)
    seen = mixwell.trace(chain, 2, seed=0)
    assert seen.notes == audit.notes == notes
    assert all(notes[0] in text for text in (repr(seen), str(audit), mixwell.to_json(audit)))
