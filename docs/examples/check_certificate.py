"""Redo a certificate's arithmetic without mixwell: python check_certificate.py FILE

It takes the certificate's tables as given. That they are the chain's is for mixwell verify to check.
"""

import heapq
import json
import re
import sys
from decimal import Decimal, getcontext
from fractions import Fraction

# These parts of a proof hold names, switches, and a vertex's values, which may be negative.
NO_AMOUNTS = {"kind", "symmetric", "redraws_neighbors", "states"}
NO_AMOUNTS |= {"offsets", "windows", "forbidden", "laws"}


def by_weights(proof, certificate, moving):
    w, edges = proof["weights"], proof.get("edges")
    if own_graph := certificate.get("seal", {}).get("graph"):
        edges = own_graph["edges"]
    elif edges is None:
        graph = certificate["instance"]["options"]["graph"]["graph"]
        edges = zip(graph["tails"], graph["heads"], strict=True)
    near, load = [set() for _ in w], [0] * len(w)
    for u, v in edges:
        near[u].add(v)
        near[v].add(u)
    tables = [list(map(Fraction, table)) for table in proof["influences"]]
    for u, table in zip(range(len(w)), (tables[k] for k in proof["table_of"]), strict=True):
        for place, v in enumerate([u, *sorted(near[u] - {u})]):
            load[v] += w[u] * table[min(place, len(table) - 1)]
    gain = min(1 - total / weight for total, weight in zip(load, w, strict=True))
    return 1 - moving * gain / len(w), Fraction(sum(w), min(w))


def by_regions(proof, certificate, moving):
    w, regions = proof["weights"], 0
    gains = [Fraction(0)] * len(w)
    for patch in proof["patches"]:
        cells, costs = patch["cells"], list(map(Fraction, patch["costs"]))
        for vertices in patch["vertices"]:
            regions += 1
            lightest = min(w[v] for v in vertices[:cells])
            for place, v in enumerate(vertices):
                gains[v] += (w[v] if place < cells else 0) - lightest * costs[place]
                for k, cost in enumerate(patch["cell_costs"][place] if patch["cell_costs"] else []):
                    gains[v] -= (w[vertices[k]] - lightest) * Fraction(cost)
    gain = min(total / weight for total, weight in zip(gains, w, strict=True))
    return 1 - moving * gain / regions, Fraction(sum(w), min(w))


def by_degrees(proof, certificate, moving):
    """The rate is 1 − k, for a contraction of 1 − k/n."""
    each = proof["redraws_neighbors"] - max(map(Fraction, proof["neighbor"]))
    return 1 - moving * min(1 - Fraction(a) + d * each for d, a in enumerate(proof["own"])), None


def by_pairs(proof, certificate, moving):
    arcs, distance = [[] for _ in proof["states"]], []
    for x, y, length, _ in proof["pairs"]:
        arcs[x].append((length, y))
        arcs[y] += [(length, x)] if proof["symmetric"] else []
    for source in range(len(arcs)):
        distance.append(found := {})
        pending = [(0, source)]
        while pending:
            far, x = heapq.heappop(pending)
            if x not in found:
                found[x] = far
                for length, y in arcs[x]:
                    heapq.heappush(pending, (far + length, y))
    diameter, rate = max(row[y] for row in distance for y in range(len(arcs))), 0
    for (_, _, length, plan), loose in zip(proof["pairs"], proof["loose"], strict=True):
        moves = zip(plan[::3], plan[1::3], plan[2::3], strict=True)
        cost = sum(mass * distance[a][b] for a, b, mass in moves) + loose * diameter
        rate = max(rate, Fraction(cost, length * proof["unit"]))
    return rate, Fraction(diameter, min((pair[2] for pair in proof["pairs"]), default=1))


def is_well_formed(part):
    """Each number must be whole, or a fraction in text, and none may be negative."""
    if type(part) is dict:
        return all(is_well_formed(item) for key, item in part.items() if key not in NO_AMOUNTS)
    if type(part) is list:
        return all(map(is_well_formed, part))
    if type(part) is str:
        return bool(re.fullmatch(r"[0-9]+(/[1-9][0-9]*)?", part))
    return part is None or (type(part) is int and part >= 0)


def holds(certificate, kinds):
    try:
        return follows(certificate, kinds)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        # A weight, length or unit of 0 comes here, and so does a part that is missing.
        return False


def follows(certificate, kinds):
    proof, lazy = certificate["proof"], certificate["instance"]["lazy"]
    claim = [certificate[key] for key in ("contraction", "eps", "steps", "block")]
    beta, eps, moving = Fraction(claim[0]), Fraction(claim[1]), 1 - Fraction(lazy)
    if not (is_well_formed([proof, lazy, claim]) and 0 < eps < 1 and moving > 0 and claim[3] > 0):
        return False
    rate, spread = kinds[proof["kind"]](proof, certificate, moving)
    if not rate <= beta < 1 or spread is None:
        return rate <= beta < 1
    rounds = certificate["steps"] // certificate["block"]
    if rounds < 1000 or beta == 0:
        return spread * beta**rounds <= eps
    getcontext().prec = 200
    log_beta, log_goal = ((Decimal(p.numerator) / p.denominator).ln() for p in (beta, eps / spread))
    return rounds * log_beta <= log_goal


def main(kinds):
    with open(sys.argv[1], encoding="utf-8") as file:
        if not holds(json.load(file), kinds):
            sys.exit("The arithmetic does not hold.")
    print("The arithmetic holds.")


if __name__ == "__main__":
    main({"weights": by_weights, "regions": by_regions, "degrees": by_degrees, "pairs": by_pairs})
