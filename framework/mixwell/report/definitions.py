"""A proof's chain and coupling in LaTeX mathematics, from the seal in its certificate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

Part = Mapping[str, Any]
_MOST_SHOWN = 4
_STORED = "as the certificate gives them"
_REGIONS = {"edge": "an edge", "star": "a vertex with its neighbours"}


def chain_defined(seal: Part) -> str:
    """Sentences that say what the states are, and what a step does."""
    if "rows" in seal:
        return f"It has {len(seal['rows'])} states, with transition probabilities {_STORED}."
    hold = (
        "" if seal["moving"] == "1" else f"holds with probability $1 - {seal['moving']}$, or else "
    )
    if "moves" in seal:
        return (
            rf"Its states are lists $x \in \prod_i V_i$ of {len(seal['values'])} whole numbers"
            + (r", with bounds $x_u - x_v \le c_{uv}$" if seal["differences"] else "")
            + ("" if seal["total"] is None else rf", with $\sum_i x_i = {seal['total']}$")
            + rf". A step {hold}follows $P = \sum_m p_m K_m$, where each of the {len(seal['moves'])} "
            f"moves $K_m$ reads and redraws a few cells, all {_STORED}."
        )
    values = range(seal["values"]) if type(seal["values"]) is int else seal["values"]
    shown = values if len(values) <= _MOST_SHOWN else [*values[:2], r"\dots", values[-1]]
    states = rf"Its states are maps $x$ from the vertices of a graph to $\{{{_listed(shown)}\}}$"
    regions = seal["regions"]
    region = "a vertex" if regions is None else _REGIONS.get(str(regions), "one of its regions")
    step = f"A step {hold}picks {region} $B$ uniformly"
    if (target := seal["target"]) is None:
        return (
            f"{states}. {step}, and redraws $x_B$ by a law that depends only on the values in and "
            f"beside $B$. The laws are {_STORED}."
        )
    if seal["rule"] == "heat-bath":
        rule = r"and redraws $x_B$ from $\pi$, given the other values"
    else:
        rule = (
            f"proposes uniformly {'another' if seal['flips'] and not regions else 'any'} $y$ that "
            r"agrees with $x$ outside $B$, and moves there with probability $\min(1, \pi(y)/\pi(x))$"
        )
    return f"{states}, with $\\pi(x) > 0$, where {_weights(target, values)}. {step}, {rule}."


def coupling_defined(facts: Part) -> str:
    """How two copies are coupled, unless the certificate lists that pair by pair."""
    if facts["kind"] == "pairs":
        return ""
    text = (
        r"Both copies take the same move. If its laws in the two are $\mu$ and $\nu$, they go to "
        r"$(a, b)$ with probability $\gamma(a, b)$, where $\sum_b \gamma(a, b) = \mu(a)$ and "
        r"$\sum_a \gamma(a, b) = \nu(b)$. The best coupling is the $\gamma$ under which the mean "
        r"distance is least; it has $\gamma(a, a) = \min(\mu(a), \nu(a))$."
    )
    return text + " It meets every cost below too." * ("coupling" in facts)


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def _number(stored: Any) -> str:
    """A long one is left to the certificate."""
    if type(stored) is dict:
        return f"e^{{{stored['exp']}}}" if "exp" in stored else r"\cdots"
    return str(stored) if len(stored) < 20 else r"\cdots"


def _weights(target: Part, values: Sequence[int]) -> str:
    if "tables" in target:
        return rf"$\pi(x) \propto \prod_S f_S(x_S)$, for sets $S$ and tables $f_S$ {_STORED}"
    vertex, meanings, left = target["vertex"], [], []
    if "alike" in target:
        meanings.append(rf"$g(a, a) = {_number(*target['alike'])}$, $g(a, b) = 1$ for $a \ne b$")
    elif len(values) <= _MOST_SHOWN:
        entries = zip(product(values, repeat=2), target["edge"], strict=True)
        meanings += [
            f"$g({a}, {b}) = g({b}, {a}) = {_number(w)}$" for (a, b), w in entries if a < b
        ]
        meanings += [
            f"$g({a}, {a}) = {_number(w)}$"
            for a, w in zip(values, target["edge"][:: len(values) + 1], strict=True)
        ]
    else:
        left.append("$g$")
    formula = r"\prod_{uv} g(x_u, x_v)"
    if target["couplings"] != ["1"]:
        formula += "^{J_{uv}}"
        left.append("$J$")
    if vertex is not None:
        plain = len(vertex) == 1 and len(values) <= _MOST_SHOWN
        formula += r" \prod_v f(x_v)" if plain else r" \prod_v f_v(x_v)"
        if plain:
            meanings += [f"$f({a}) = {_number(w)}$" for a, w in zip(values, vertex[0], strict=True)]
        else:
            left.append("$f$")
        if target["fields"] is not None:
            formula += "^{h_v}"
            left.append("$h$")
    rest = [f"and the values of {_listed(left)} are {_STORED}"] if left else []
    return _listed([rf"$\pi(x) \propto {formula}$ over the edges $uv$", *meanings, *rest])
