import gzip
from fractions import Fraction

import numpy as np
import pytest

from mixwell.errors import InputError
from mixwell.io import as_graph, read_graph

NUMBERED = "1 2\n2 10\n10 1\n10 3\n"
NAMED = "Zoë A,Bob\nBob,Cy\nCy,Zoë A\nCy,Di\n"


def paw(a, b, c, d):
    return set(map(frozenset, [(a, b), (b, c), (c, a), (c, d)]))


@pytest.mark.parametrize(
    "text",
    [
        NUMBERED,
        *(NUMBERED.replace(" ", separator) for separator in ["\t", ",", ", ", ";", "|", "   "]),
        *(NUMBERED.replace("\n", end) for end in ["\r\n", "\r", "\t\n", " {}\n", " # ok\n"]),
        NUMBERED.replace(" ", "\t", 3),
        NUMBERED.replace(" ", ",").replace("\n", ",\n"),
        *(
            top + NUMBERED
            for top in ["\ufeff", "# a, b\n", "% x\n\n", "who1 who2\n", "My own graph\n", "4\n4\n"]
        ),
        "Survey results\n\nfrom to\n" + NUMBERED,
        "1.0 2.0\n2 1e+01\n1.000000000000000000e+01 1\n10 3\n",
        ",source,target\n0,1,2\n1,2,10\n2,10,1\n3,10,3\n",
        '"a" "b"\n"1" 1 2\n"2" 2 10\n"3" 10 1\n"4" 10 3\n',
        "time,target,source\n5,2,1\n6,10,2\n7,1,10\n8,3,10\n",
        gzip.compress(NUMBERED.encode(), mtime=0),
    ],
)
def test_numbered_lists(text, write, edges_of):
    graph = as_graph(write(text))
    assert list(graph.names) == [1, 2, 3, 10]
    assert {type(name) for name in graph.names} == {int}
    assert edges_of(graph) == paw(1, 2, 10, 3)
    assert (graph.arcs.directed, graph.arcs.weights, graph.source) == (None, None, "sample.txt")


@pytest.mark.parametrize(
    "text",
    [
        NAMED,
        NAMED.replace(",", "\t"),
        NAMED.replace(",", " ; "),
        NAMED.replace(",", " ").replace("Zoë A", '"Zoë A"'),
        NAMED.replace("ë", "e\u0308", 1),
        "Source,Target\n" + NAMED,
        "Friends\n\n" + NAMED,
        "4,4\n" + NAMED,
        "to,from\nBob,Zoë A\nCy,Bob\nZoë A,Cy\nDi,Cy\n",
    ],
)
def test_named_lists(text, write, edges_of):
    graph = as_graph(write(text))
    assert list(graph.names) == ["Zoë A", "Bob", "Cy", "Di"]
    assert edges_of(graph) == paw(*graph.names)


@pytest.mark.parametrize(
    "text",
    [
        "1 2 0.1\n2 3 1e-20\n",
        "a,b,1/10\nb,c,1e-20\n",
        "1 2 0,1\n2 3 1e-20\n",
        "a b 0,1\nb c 1,0e-20\n",
        "x;y;km\na;b;10%\nb;c;1E-20\n",
        "Weight,Source,Target,Type\n0.1,a,b,Undirected\n1e-20,b,c,Undirected\n",
        "source,target,weight\na,b,0.1\nb,c,1e-20\nTotal,,0.1\n",
        "0 1 {'weight': 0.1, 'color': 'red'}\n1 2 {'weight': np.float64(1e-20)}\n",
    ],
)
def test_weights_are_exact(text, write):
    graph = as_graph(write(text))
    assert (graph.n, list(graph.arcs.weights)) == (3, [Fraction(1, 10), Fraction(1, 10**20)])


@pytest.mark.parametrize(
    ("text", "hint", "names", "edges"),
    [
        ("6\n0 1\n1 2\n", "", [0, 1, 2, 3, 4, 5], 2),
        ("4 6\n1 2\n1 3\n1 4\n2 3\n2 4\n3 4\n", "", [1, 2, 3, 4], 6),
        ("4 2\n1 2\n2 3\n", ":header", [1, 2, 3, 4], 2),
        ("4 2\n1 2\n2 3\n", ":no-header", [1, 2, 3, 4], 3),
        ("0,1\n5,6\n", ":header", [5, 6], 1),
        ("a b\nc d\n", ":header", ["c", "d"], 1),
        ("a b\nc d\n", ":no-header", ["a", "b", "c", "d"], 2),
        ("n1 n2\nn2 n3\n", "", ["n1", "n2", "n3"], 2),
        ("02139 10001\n10001 02140\n", "", ["02139", "10001", "02140"], 2),
        ("Ann Bob\nBob ann\n", ":exact-names", ["Ann", "Bob", "ann"], 2),
        ("NA EU\nEU Null\n", ":exact-names", ["NA", "EU", "Null"], 2),
        (f"-1 {2**64}\n{2**64} {2**64 + 1}\n", "", [-1, 2**64, 2**64 + 1], 2),
        (f"1 {2**62}\n1 -5\n", "", [-5, 1, 2**62], 2),
        ("0 1 1\n1 0 0\n1 0 0\n", ":adjacency", [0, 1, 2], 2),
        (",a,b\na,0,1\nb,1,0\n", ":adjacency", ["a", "b"], 1),
    ],
)
def test_counts_hints_and_odd_names(text, hint, names, edges, write):
    graph = as_graph(write(text) + hint)
    assert (list(graph.names), graph.m) == (names, edges)


def test_hints_are_keywords_in_python(write):
    assert read_graph(write("a b\nc d\n", "pairs.net"), format="edges", header=False).m == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("# nothing\n", "only comments"),
        ("1 2\n2 3\n3\n", "line 3: expected 2 cells and found 1"),
        ("1 2\n2 3 4\n3 1\n", "line 2: expected 2 cells and found 3"),
        ("a b\nb c 2\nc d 3\n", "line 1: 'a b' is not shaped like"),
        ("1,2\n2,\n3,1\n", "line 2: a link has an empty end"),
        ("1 2 1\n\n2 3 heavy\n", "line 3, weight: 'heavy' is not a number"),
        ("a;b;1.234\nb;c;2\n", "line 1, weight: '1.234' may be a decimal or in thousands"),
        ("4 2\n1 2\n2 3\n", "line 1: .* :header or :no-header"),
        ("3 9\n1 2\n2 3\n", "line 1: .* :header or :no-header"),
        ("3 5\n1 2 0.5\n2 3 0.5\n", "line 1: this counts 5 links, but 2 follow"),
        ("Person,Friend\n" + NAMED, "line 1: .* :header or :no-header"),
        ("source target\nsource a\na target\n", "line 1: .* :header or :no-header"),
        ("who,whom,0\na,b,2\n", "line 1: .* :header or :no-header"),
        ("n1 n2\nn3 n4\n", "line 1: .* :header or :no-header"),
        ("1 2\n2 NA\n", "line 2: 'NA' may stand for a missing name"),
        ("ann,bo\nbo,#N/A\nbo,ann\n", "line 2: '#N/A' may stand for a missing name"),
        ("#REF!,2\n2,3\n", "line 1: '#REF!' may stand for a missing name"),
        ("1 2\n2 null\n", "line 2: 'null' stands among numbers"),
        ("Ann Bob\nBob ann\n", "line 2: 'ann' may be a second spelling of 'Ann'"),
        ("7 8\n8 07\n", "line 2: '07' may be a second spelling"),
        ("a,#b\n#b,c\nc,a\n", "line 2: .* a comment or a link"),
        ("0 1 1\n1 0 1\n1 1 0\n", ":adjacency or :edges"),
        ("0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n", ":adjacency .* :biadjacency"),
        (b"a b\n\x81 b\n", "not text in UTF-8, UTF-16 or cp1252"),
        (NUMBERED.encode("utf-16-le"), "UTF-8"),
        (gzip.compress(NUMBERED.encode(), mtime=0)[:-6], "cut short"),
        (b"PK\x03\x04...", "workbook"),
    ],
)
def test_refusals_name_the_file_and_the_cause(text, cause, write):
    with pytest.raises(InputError, match=f"sample.txt.*{cause}"):
        as_graph(write(text))


@pytest.mark.parametrize("multiplier", [0x9E3779B97F4A7C15, 0])
@pytest.mark.parametrize("stem", ["v", "a rather long name ", "Łódź"])
def test_names_keep_their_order_though_their_hashes_collide(write, monkeypatch, stem, multiplier):
    monkeypatch.setattr("mixwell.io.text.link_columns._ODD_MULTIPLIER", np.uint64(multiplier))
    ends = [f"{stem}{k}" for k in np.random.default_rng(0).integers(150, size=800)]
    rows = "".join(f"{head},{tail}\n" for tail, head in zip(ends[::2], ends[1::2], strict=True))
    graph = as_graph(write("target,source\n" + rows))
    assert graph.names == list(dict.fromkeys(ends))
    assert [graph.names[v] for v in np.c_[graph.arcs.tails, graph.arcs.heads].flat] == ends
