"""Lattices in three dimensions."""

import itertools

import networkx as nx
import numpy as np
import pytest

import mixwell
from mixwell.compose.regions import _tiles


@pytest.mark.parametrize("name", ["grid", "torus"])
@pytest.mark.parametrize("sides", [(3, 4, 5), (2, 1, 3), (1, 1, 1), (4, 2, 2)])
def test_they_are_those_of_networkx_numbered_layer_by_layer(name, sides):
    graph = mixwell.as_graph(f"{name}:{'x'.join(map(str, sides))}")
    ring = nx.cycle_graph if name == "torus" else nx.path_graph
    a, b, c = ((ring if side > 2 else nx.path_graph)(side) for side in sides)
    product = nx.cartesian_product(nx.cartesian_product(a, b), c)
    number = {cell: int(np.ravel_multi_index((*cell[0], cell[1]), sides)) for cell in product}
    assert graph.edges().tolist() == sorted(sorted(map(number.get, e)) for e in product.edges)
    assert (graph.n, graph.box, graph.lattice) == (len(number), (sides, name == "torus"), None)
    assert len(graph.arcs.tails) == graph.m


@pytest.mark.parametrize("name", ["grid", "torus"])
def test_tiles_are_every_translate(name):
    sides, tile, wanted = (3, 4, 5), (2, 1, 3), []
    corners = (range(0 if name == "torus" else 1 - t, s) for s, t in zip(sides, tile, strict=True))
    for corner in itertools.product(*corners):
        cells = [np.add(corner, step) for step in np.ndindex(tile)]
        kept = [c for c in cells if name == "torus" or ((c >= 0) & (c < sides)).all()]
        wanted.append([int(np.ravel_multi_index(c, sides, "wrap")) for c in kept])
    owners, cells = _tiles(mixwell.as_graph(f"{name}:3x4x5"), "2x1x3")
    assert [cells[owners == k].tolist() for k in range(owners.max() + 1)] == wanted


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"graph": "torus:4x4x4", "region": "2x2"}, "has 3 sides"),
        ({"graph": "torus:4x4", "region": "2x2x2"}, "has 2 sides"),
        ({"graph": "grid:4x4x2", "region": "1x1x3"}, "larger"),
        ({"graph": "grid:2x2x2x2"}, "AxB"),
        ({"graph": "grid:2x0x2"}, "vert"),
        ({"graph": "torus:1000x1000x1000"}, "limit"),
    ],
)
def test_what_is_refused(options, words):
    with pytest.raises(mixwell.InputError, match=words):
        mixwell.create("ising", beta=0.1, **options)


def test_a_sample_is_pictured_by_its_first_layer():
    drawn = mixwell.sample(mixwell.create("ising", graph="grid:3x4x5", beta=0), steps=300, seed=0)
    axes = mixwell.plots.sample(drawn).axes[0]
    dark = axes.images[0].get_array()[:, :, 0] < 0.5
    assert dark.tolist() == (drawn.samples[0].reshape(3, 4, 5)[0] == 1).tolist()
    assert axes.get_title() == "the first of 3 layers"


@pytest.mark.parametrize(("rows", "columns"), [(3, 3), (4, 6), (7, 5)])
def test_triangular_and_hexagonal_lattices_are_dual(rows, columns):
    triangular, hexagonal = (
        nx.Graph(mixwell.as_graph(f"{name}:{rows}x{columns}").edges().tolist())
        for name in ("triangular", "hexagonal")
    )
    assert {degree for _, degree in triangular.degree} == {6}
    assert {degree for _, degree in hexagonal.degree} == {3}
    assert (len(triangular), len(hexagonal)) == (rows * columns, 2 * rows * columns)
    assert nx.is_bipartite(hexagonal)
    if rows > 3:
        faces = [set(clique) for clique in nx.find_cliques(triangular)]
        dual = nx.Graph(
            (j, k) for k, one in enumerate(faces) for j in range(k) if len(one & faces[j]) == 2
        )
        assert nx.is_isomorphic(dual, hexagonal)


def test_the_lattices_have_their_known_shells():
    """These are the coordination sequences of the two tilings: 6k and 3k vertices at distance k."""
    for name, growth in ("triangular:12x12", 6), ("hexagonal:12x12", 3):
        layers = nx.bfs_layers(nx.Graph(mixwell.as_graph(name).edges().tolist()), 17)
        assert list(map(len, layers))[1:6] == [growth * k for k in range(1, 6)]
    cube = nx.Graph(mixwell.as_graph("hexagonal:2x2").edges().tolist())
    assert nx.is_isomorphic(cube, nx.cubical_graph())
    assert mixwell.as_graph("triangular:4x5").box == ((4, 5), True)
    with pytest.raises(mixwell.InputError, match="at least 3 rows"):
        mixwell.as_graph("triangular:2x5")
