from fractions import Fraction

import pytest

from mixwell.errors import InputError
from mixwell.io import FactorModel, read_factors

MODEL = "MARKOV\n2\n2 3\n2\n1 0\n2 1 0\n\n2\n0.1 0.9\n\n6\n1 2\n3 4\n5 1e-400\n"


@pytest.mark.parametrize(
    "text",
    [
        MODEL,
        MODEL.replace("MARKOV", "BAYES # net"),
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
