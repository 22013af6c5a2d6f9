"""Rates are never taken for counts: rescaled, they would give another stationary law."""

from fractions import Fraction

import networkx as nx
import pandas as pd
import pytest

from mixwell.errors import InputError
from mixwell.io import as_matrix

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
