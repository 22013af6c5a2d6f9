"""Rates are never taken for counts: rescaled, they would give another stationary law."""

from fractions import Fraction

import networkx as nx
import pandas as pd
import pytest

from mixwell.errors import InputError
from mixwell.io import as_matrix, as_rates

RATES = "0 1 3\n1 0 1\n"
FILES = {
    "named.csv": "from,to,rate\nup,down,3\ndown,up,1\n",
    "units.csv": "From;To;Rate (1/h)\nup;down;0,3\ndown;up;1\n",
    "bare.tra": f"2 2\n{RATES}",
    "prism.tra": f"# Transitions (CTMC)\n2 2\n{RATES}",
    "storm.tra": f"ctmc\n{RATES}",
    "storm.drn": "@type: CTMC\n@nr_states\n2\n@model\nstate 0 !3\n1 : 3\nstate 1 !1\n0 : 1\n",
    "generator.csv": "-3,3\n1,-1\n",
    "by-columns.csv": "-3,1\n3,-1\n",
}


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_files_of_rates_are_refused_by_name(write, name, normalize):
    with pytest.raises(InputError, match="rates of a continuous-time chain, since"):
        as_matrix(write(FILES[name], name), normalize=normalize)


def test_objects_with_rates_are_refused_by_name():
    network = nx.DiGraph([(0, 1, {"rate": 3}), (1, 0, {"rate": 1})])
    frame = pd.DataFrame({"from": ["a", "b"], "to": ["b", "a"], "rate": [3, 1]})
    for value in network, frame:
        with pytest.raises(InputError, match="continuous-time"):
            as_matrix(value, normalize=True)


def test_counts_that_look_like_rates_are_read_as_advised(write, moves_of):
    counts = "0 0 1\n0 1 3\n1 0 2\n"
    for path in (
        write(f"from to weight\n{counts}"),
        write(f"from to rate\n{counts}", "named.txt") + ":columns=source,target,weight",
        write(f"# Transitions (DTMC)\n2 3\n{counts}", "counts.tra"),
    ):
        assert moves_of(as_matrix(path, normalize=True))[0, 1] == Fraction(3, 4)


def generator_of(value, **options):
    read = as_rates(value, **options)
    matrix, size = read.uniformised, len(read.uniformised.labels)
    rows = [[-read.rate * (x == y) for y in range(size)] for x in range(size)]
    for x in range(size):
        for k in range(matrix.indptr[x], matrix.indptr[x + 1]):
            rows[x][matrix.indices[k]] += read.rate * matrix.probabilities[k]
    return rows


EMPTY_DIAGONALS = {
    "blank.csv": ",a,b\na,,3\nb,1,\n",
    "dash.csv": ",a,b\na,-,3\nb,1,-\n",
    "zero.txt": "0 3\n1 0\n",
}


@pytest.mark.parametrize("name", sorted({*FILES, *EMPTY_DIAGONALS} - {"units.csv"}))
def test_what_is_refused_as_a_matrix_is_read_as_rates(write, name):
    path = write((FILES | EMPTY_DIAGONALS)[name], name)
    assert generator_of(path, transpose=name == "by-columns.csv") == [[-3, 3], [1, -1]]


def test_a_diagonal_that_rounding_left_is_mended(write):
    path = write("-0.6667,0.3333,0.3333\n0.5,-0.5,0\n0,0,0\n", "rounded.csv")
    assert generator_of(path)[0][0] == Fraction("-0.6666")
    assert "mended the diagonal of 1 row" in as_rates(path).uniformised.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FILES["by-columns.csv"], "the columns do, so pass --transpose"),
        ("-0.70,0.30\n1,-1\n", "line 1: row '?0'? does not sum to 0"),
        ("-3,3\n1,0\n", "line 2: row '?1'? does not sum to 0"),
        (",a,b,c\nz,,1,2\nb,1,,2\nc,1,2,\n", "'z' is never entered, and 'a' has no row"),
        ("1,-1\n1,-1\n", "negative rate"),
        ("0.5,0.5\n0.1,0.9\n", "use the chain `matrix`"),
        ("from,to,rate\na,b,1\na,b,2\nb,a,1\n", "twice"),
    ],
)
def test_doubtful_rates_are_asked_about(write, text, cause):
    with pytest.raises(InputError, match=cause):
        as_rates(write(text, "doubtful.csv"))
