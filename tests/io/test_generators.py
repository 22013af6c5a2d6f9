from collections import Counter

import networkx as nx
import pytest
from scipy.stats import chi2_contingency

from mixwell.errors import InputError
from mixwell.io import as_graph


def lattice(rows, columns, periodic):
    grid = nx.grid_2d_graph(rows, columns, periodic=periodic)
    return nx.relabel_nodes(grid, lambda cell: cell[0] * columns + cell[1])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("path:1", nx.path_graph(1)),
        ("path:5", nx.path_graph(5)),
        ("cycle:2", nx.path_graph(2)),
        ("cycle:6", nx.cycle_graph(6)),
        ("complete:5", nx.complete_graph(5)),
        ("star:5", nx.star_graph(4)),
        ("empty:3", nx.empty_graph(3)),
        ("grid:3x4", lattice(3, 4, False)),
        (" Grid: 3 × 4", lattice(3, 4, False)),
        ("torus:3x5", lattice(3, 5, True)),
        ("torus:2x4", lattice(2, 4, True)),
        ("petersen", nx.petersen_graph()),
    ],
)
def test_named_graphs_match_networkx(name, expected, edges_of):
    graph = as_graph(name)
    assert list(graph.names) == sorted(expected)
    assert edges_of(graph) == set(map(frozenset, expected.edges))
    assert (graph.source, len(graph.arcs.tails)) == (name.strip(), graph.m)


def test_every_small_regular_graph_is_simple_and_regular():
    for n in range(1, 13):
        for degree in range(0, n, 1 + n % 2):
            graph = as_graph(f"regular:{degree},{n},{n}")
            assert set(graph.degrees) == {degree}
            assert len(graph.arcs.tails) == graph.m


@pytest.mark.parametrize(("n", "m"), [(2, 1), (50, 1), (300, 3), (40, 30)])
def test_barabasi_is_simple_and_connected(n, m):
    graph = as_graph(f"barabasi:{n},{m}")
    assert graph.m == m * (n - m)
    assert nx.is_connected(nx.from_scipy_sparse_array(graph.adjacency()))


def test_barabasi_has_the_law_of_networkx():
    ours = Counter(int(as_graph(f"barabasi:9,2,{seed}").degrees[0]) for seed in range(600))
    theirs = Counter(nx.barabasi_albert_graph(9, 2, seed).degree[0] for seed in range(3000))
    table = [[counts[degree] for degree in theirs] for counts in (ours, theirs)]
    assert chi2_contingency(table).pvalue > 0.001


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("regular:3,20", "19ebfb429590c809"),
        ("regular:4,1000,7", "3c161f7190c90a08"),
        ("regular:15,24", "5812657cea01396c"),
        ("barabasi:30,2", "5ed2f3351d86d8ee"),
        ("barabasi:5000,3,7", "5efab99f15588557"),
    ],
)
def test_random_graphs_never_change(name, digest):
    assert as_graph(name).digest[:16] == digest


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cycle", "write cycle:N"),
        ("cycle:-3", "write cycle:N"),
        ("grid:3", "write grid:AxB"),
        ("path:0", "no vertices"),
        ("regular:3,5", "even"),
        ("barabasi:3,3", "more vertices"),
        ("cylce:5", "neither a file nor one of path:N"),
        ("", "neither a file"),
    ],
)
def test_bad_names_say_what_to_write(name, cause):
    with pytest.raises(InputError, match=cause):
        as_graph(name)
