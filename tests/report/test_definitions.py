import pytest

import mixwell
import plain_steps


@pytest.mark.parametrize(
    ("name", "options", "wanted"),
    [
        ("colorings", {"colors": 9, "lazy": 0.5}, ["g(a, a) = 0", r"\min(1, \pi(y)", "$1 - 1/2$"]),
        ("independent-sets", {"fugacity": 0.25}, ["g(1, 1) = 0", "f(1) = 1/4", r"from $\pi$"]),
    ],
)
def test_the_latex_defines_a_model(name, options, wanted):
    text = mixwell.to_latex(mixwell.prove(mixwell.create(name, graph="cycle:50", **options)))
    assert [part for part in [*wanted, r"\gamma(a, a)"] if part not in text] == []


def test_the_latex_defines_a_traced_step():
    text = mixwell.to_latex(mixwell.prove(plain_steps.tables(14, 2), metric="l1", budget=0.3))
    assert r"\sum_i x_i = 14" in text
    assert "each of the 91 moves" in text
