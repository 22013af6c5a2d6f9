import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from mixwell.errors import InputError
from mixwell.io import FactorModel, read_factors

MODEL = "MARKOV\n2\n2 3\n2\n1 0\n2 1 0\n\n2\n0.1 0.9\n\n6\n1 2\n3 4\n5 1e-400\n"


@pytest.mark.parametrize(
    "text",
    [
        MODEL,
        MODEL.replace("MARKOV", "markov # net"),
        " ".join(MODEL.split()),
        MODEL.replace("\n", "\r\n"),
    ],
)
def test_layout_does_not_matter(text, write):
    tables = (Fraction(1, 10), Fraction(9, 10)), (1, 2, 3, 4, 5, Fraction(1, 10**400))
    assert read_factors(write(text, "m.uai")) == FactorModel(
        (2, 3), ((0,), (1, 0)), tables, "m.uai"
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("MARKOV", "1", "line 1: a UAI file starts with"),
        ("2 1 0", "2 1 1", "line 6: factor 1 names a variable twice"),
        ("2 1 0", "2 1 2", "line 6: .* from 0 to 1"),
        ("\n6\n", "\n4\n", "line 11: .* must be 6"),
        ("0.1", "-0.1", "line 9: .* negative"),
        ("0.1 0.9", "0 0", "line 9: .* all 0"),
        (" 1e-400", "", "line 14: .* cut short"),
        ("1e-400", "1 1", "line 14: '1' follows the last table"),
    ],
)
def test_refusals(old, new, cause, write):
    with pytest.raises(InputError, match=cause):
        read_factors(write(MODEL.replace(old, new)))


def weights(model):
    found = {}
    for state in product(*map(range, model.cardinalities)):
        found[state] = math.prod(
            np.reshape(table, [model.cardinalities[v] for v in scope])[
                tuple(state[v] for v in scope)
            ]
            for scope, table in zip(model.scopes, model.tables, strict=True)
        )
    return found


CNF = "c note\np cnf 4 4\n1 -2\n3 0 -1 -1 2 0\n2 -2 0\n-3 0\n%\n0\n"


def test_a_formula_weighs_its_solutions(write):
    model = read_factors(write(CNF))
    assert list(model.variables) == [1, 2, 3, 4]
    for (a, b, c, _), weight in weights(model).items():
        assert weight == bool((a or not b or c) and (not a or b) and not c)
    weighted = read_factors(write("c p weight 1 0.3 0\nc p weight -1 2 0\nc ind 1 0\np cnf 1 0"))
    assert weights(weighted) == {(0,): 2, (1,): Fraction(3, 10)}
    assert "projection" in weighted.notes[0]


BIF = """network "lawn" { property author = someone; }
variable rain { type discrete [ 2 ] { yes, no }; } // the cause
/* the
effect */ variable "wet grass" { type discrete[3] { <1, 1-2, "very wet" }; property x = (1, 2); }
probability ( rain ) { table 0.2, 0.8; }
probability ( "wet grass" | rain ) { (no) 0.7, 0.3, 0; (yes) 0.1, 0.4, 0.5; }
"""
CASES = "(no) 0.7, 0.3, 0; (yes) 0.1, 0.4, 0.5;"


@pytest.mark.parametrize(
    "cases", [CASES, "table 0.1 0.7 0.4 0.3 0.5 0;", "default 0.7 0.3 0; (yes) 0.1 0.4 0.5;"]
)
def test_a_network_keeps_its_names(cases, write):
    model = read_factors(write(BIF.replace(CASES, cases)))
    assert model.variables == ["rain", "wet grass"]
    assert model.values == [["yes", "no"], ["<1", "1-2", "very wet"]]
    assert [100 * weight for weight in weights(model).values()] == [2, 8, 10, 56, 24, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CNF.replace("4 4", "4 5"), "line 2: this counts 5 clauses, but 4 follow"),
        (CNF.replace("-3 0", "-5 0"), "line 6: '-5' is not a literal"),
        (CNF.replace("-3 0", "y3 0"), "line 6: 'y3' is not a literal"),
        (CNF.replace("cnf", "wcnf"), "WCNF is not read"),
        (f"p cnf 40 1\n{' '.join(map(str, range(1, 41)))} 0", "limit .* the longest has 40"),
        (BIF.replace("(no) 0.7, 0.3, 0;", ""), "line 6: .* for the case 'no'"),
        (BIF.replace("(no)", "(yes)"), "line 6: .* each such case once"),
        (BIF.replace("0.2, 0.8", "0.2, 0.2"), "line 5: .* sum to 1"),
        (BIF.replace("( rain ) { table", '( rain | "wet grass" ) { default'), "own ancestor"),
        (BIF.rpartition("probability")[0], "'wet grass' has no probability block"),
    ],
)
def test_refusals_of_formulas_and_networks(text, cause, write):
    with pytest.raises(InputError, match=cause):
        read_factors(write(text))
