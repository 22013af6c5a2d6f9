"""Brute force to test against. It shares no code with mixwell."""

from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb, exp, factorial

import networkx as nx
import numpy as np


def _site_matrix(states, n, moves):
    index = {state: k for k, state in enumerate(states)}
    matrix = np.zeros((len(states), len(states)))
    for x, v in product(states, range(n)):
        for changes, p in moves(x, v):
            matrix[index[x], index[tuple(changes.get(u, x[u]) for u in range(n))]] += p / n
    return states, matrix + np.diag(1 - matrix.sum(axis=1).round(14))


def kempe_flips(graph, colors, x, v):
    """The changes that v proposes, with their chances. The colouring need not be proper."""
    chances = {1: 1, 2: 13 / 42, 3: 1 / 6, 4: 2 / 21, 5: 1 / 21, 6: 1 / 84}
    for c in set(range(colors)) - {x[v]}:
        alternating = nx.Graph([(a, b) for a, b in graph.edges if {x[a], x[b]} == {x[v], c}])
        part = nx.node_connected_component(alternating, v) if v in alternating else {v}
        changes = {u: c if x[u] == x[v] else x[v] for u in part}
        yield changes, chances.get(len(part), 0) / len(part) / colors


def colorings(graph, colors, rule="metropolis"):
    def moves(x, v):
        if rule == "flip":
            return kempe_flips(graph, colors, x, v)
        free = [c for c in range(colors) if all(x[u] != c for u in graph[v])]
        return [({v: c}, 1 / (colors if rule == "metropolis" else len(free))) for c in free]

    every = product(range(colors), repeat=len(graph))
    states = [x for x in every if all(x[u] != x[v] for u, v in graph.edges)]
    return _site_matrix(states, len(graph), moves)


def independent_sets(graph, fugacity=1, rule="heat-bath"):
    lam = float(fugacity)

    def moves(x, v):
        taken = [u for u in graph[v] if x[u]]
        if x[v]:
            return [({v: 0}, min(1, 1 / lam) if rule == "metropolis" else 1 / (1 + lam))]
        if not taken:
            return [({v: 1}, min(1, lam) if rule == "metropolis" else lam / (1 + lam))]
        pulls = rule == "drag" and len(taken) == 1
        return [({v: 1, taken[0]: 0}, lam / (4 + 4 * lam))] if pulls else []

    every = product((0, 1), repeat=len(graph))
    states = [x for x in every if not any(x[u] and x[v] for u, v in graph.edges)]
    return _site_matrix(states, len(graph), moves)


def ising(graph, beta, field=0):
    def weight(x):
        return exp(beta * sum(x[u] * x[v] for u, v in graph.edges) + field * sum(x))

    def moves(x, v):
        flipped = (*x[:v], -x[v], *x[v + 1 :])
        return [({v: -x[v]}, weight(flipped) / (weight(flipped) + weight(x)))]

    return _site_matrix(list(product((-1, 1), repeat=len(graph))), len(graph), moves)


def walk(graph):
    n = len(graph)
    rows = [[(u in graph[v]) if graph[v] else u == v for u in range(n)] for v in range(n)]
    return list(range(n)), np.array(rows) / np.sum(rows, axis=1, keepdims=True)


def _from_moves(states, moves):
    """`moves(x)` gives (y, p); a y outside the space, and whatever is left over, hold."""
    index, matrix = {state: k for k, state in enumerate(states)}, np.zeros((len(states),) * 2)
    for x in states:
        for y, p in moves(x):
            matrix[index[x], index.get(y, index[x])] += p
    return states, matrix + np.diag(1 - matrix.sum(axis=1).round(14))


def heat_bath(sizes, weight):
    def moves(x, v):
        odds = [weight((*x[:v], c, *x[v + 1 :])) for c in range(sizes[v])]
        return [({v: c}, w / sum(odds)) for c, w in enumerate(odds) if w]

    states = [x for x in product(*map(range, sizes)) if weight(x)]
    return _site_matrix(states, len(sizes), moves)


def potts(graph, colors, beta):
    def weight(x):
        return exp(beta * sum(x[u] == x[v] for u, v in graph.edges))

    return heat_bath([colors] * len(graph), weight)


def uniform_walk(graph):
    def moves(x):
        return [(y, 1 / max(graph.degree[x], graph.degree[y])) for y in graph[x]]

    return _from_moves(list(graph), moves)


def fixed_independent_sets(graph, size):
    def moves(x):
        return [(x - {v} | {w}, 1 / size / len(graph)) for v in x for w in graph if w not in x]

    sets = [frozenset(s) for s in combinations(graph, size) if not graph.subgraph(s).edges]
    return _from_moves(sets, moves)


def _edge_sets(edges, sizes, allowed):
    every = (frozenset(some) for size in sizes for some in combinations(edges, size))
    return [some for some in every if allowed([v for edge in some for v in edge])]


def matchings(graph, fugacity=1):
    edges, lam = list(map(frozenset, graph.edges)), float(fugacity)

    def moves(x):
        for edge in edges:
            met = {other for other in x if other & edge}
            if edge in x or len(met) < 2:
                y = x - {edge} if edge in x else x - met | {edge}
                yield y, min(1, lam ** (len(y) - len(x))) / 2 / len(edges)

    states = _edge_sets(edges, range(len(graph) // 2 + 1), lambda ends: len(set(ends)) == len(ends))
    return _from_moves(states, moves)


def switch(graph):
    ends, m = sorted(v for edge in graph.edges for v in edge), len(graph.edges)

    def moves(x):
        for (a, b), (c, d) in combinations(x, 2):
            for new in ((a, c), (b, d)), ((a, d), (b, c)):
                if len({a, b, c, d}) == 4:
                    kept = x - {frozenset((a, b)), frozenset((c, d))}
                    yield kept | set(map(frozenset, new)), 1 / m / (m - 1)

    pairs = list(map(frozenset, combinations(graph, 2)))
    return _from_moves(_edge_sets(pairs, [m], lambda found: sorted(found) == ends), moves)


def riffle(cards):
    """Cut binomially, then drop from each packet in proportion to its size."""

    def drops(left, right):
        if not (left and right):
            return [(left + right, 1)]
        share = len(left) / (len(left) + len(right))
        first = [((left[0], *rest), share * p) for rest, p in drops(left[1:], right)]
        return first + [((right[0], *rest), (1 - share) * p) for rest, p in drops(left, right[1:])]

    def moves(x):
        for cut in range(cards + 1):
            yield from ((y, p * comb(cards, cut) / 2**cards) for y, p in drops(x[:cut], x[cut:]))

    return _from_moves(list(permutations(range(cards))), moves)


def sweep(states, matrix, order):
    """From the matrix that updates one picked site, the one that updates each in this order."""
    differs = np.array(states)[:, None] != np.array(states)
    total = np.eye(len(states))
    for site in order:
        moves = matrix * differs[:, :, site] * len(states[0])
        total = total @ (moves + np.diag(1 - moves.sum(axis=1)))
    return total


def lazy(matrix, hold):
    return float(hold) * np.eye(len(matrix)) + (1 - float(hold)) * matrix


def stationary(matrix):
    """None if the powers do not converge to one row."""
    power = np.array(matrix, float)
    for _ in range(36):
        power = power @ power
        power /= power.sum(axis=1, keepdims=True)
    return power[0] if np.ptp(power, axis=0).max() < 1e-9 else None


def mixing_time(matrix, eps):
    """None if it never mixes. A distance within 1e-12 of eps is taken for a tie."""
    matrix = np.array(matrix, float)
    if (law := stationary(matrix)) is None:
        return None
    power, t = np.eye(len(matrix)), 0
    while np.abs(power - law).sum(axis=1).max() / 2 > float(eps) + 1e-12:
        power, t = power @ matrix, t + 1
    return t


def gap(matrix):
    """The least Dirichlet form over variance, of an irreducible chain."""
    roots = np.sqrt(stationary(lazy(matrix, 0.5)))
    scaled = roots[:, None] * matrix / roots
    return 1 - np.linalg.eigvalsh((scaled + scaled.T) / 2)[-2]


def absolute_gap(matrix):
    return 1 - np.sort(np.abs(np.linalg.eigvals(matrix)))[-2]


def random_matrix(rng, size):
    """Sparse, in fractions, and often periodic, reducible or with transient states."""
    rows = []
    for _ in range(size):
        weights = [rng.choice([0, 0, 1, 1, 2, 7]) for _ in range(size)]
        weights[rng.randrange(size)] += not any(weights)
        rows.append([Fraction(weight, sum(weights)) for weight in weights])
    return rows


def shuffle(cards, rule):
    def top_to_random(x):
        return [((*x[1 : k + 1], x[0], *x[k + 1 :]), 1 / cards) for k in range(cards)]

    def transpositions(x):
        return [(_swapped(x, i, j), cards**-2) for i in range(cards) for j in range(cards)]

    def adjacent(x):
        return [(_swapped(x, i - 1, i), 1 / (2 * cards - 2)) for i in range(1, cards)]

    if rule == "riffle":
        return riffle(cards)
    moves = {"top-to-random": top_to_random, "transpositions": transpositions, "adjacent": adjacent}
    return _from_moves(list(permutations(range(cards))), moves[rule])


def _swapped(x, i, j):
    return tuple(x[{i: j, j: i}.get(place, place)] for place in range(len(x)))


def exclusion(graph, particles):
    edges, total = graph.edges(data="weight", default=1), graph.size("weight")
    sets = combinations(range(len(graph)), particles)
    states = [tuple(int(v in taken) for v in range(len(graph))) for taken in sets]
    return _from_moves(states, lambda x: [(_swapped(x, u, v), w / total / 2) for u, v, w in edges])


def top_to_random_time(cards, eps):
    """For any deck. Run backwards, t steps bring k distinct cards to the top, and leave the rest in
    order. So an order's probability depends only on the length of its last rising run."""
    lengths = range(1, cards + 1)
    uniform = [1 / factorial(m) - (m < cards) / factorial(m + 1) for m in lengths]
    moved, k, t = np.eye(cards + 1)[0], np.arange(cards + 1), 0
    while True:
        densities = np.cumsum([moved[cards - m] * factorial(m) for m in range(cards + 1)])[1:]
        if np.abs(densities - 1) @ uniform / 2 <= float(eps) + 1e-12:
            return t
        moved, t = moved * k / cards + np.r_[0, (moved * (1 - k / cards))[:-1]], t + 1


def hypercube(dimension):
    """Only the number of ones. From a corner, its distance from π is that of the whole state."""

    def moves(k):
        return [(k - 1, k / dimension / 2), (k + 1, (1 - k / dimension) / 2)]

    return _from_moves(list(range(dimension + 1)), moves)


def transitive_walk_time(graph, hold, eps):
    """For a large graph whose vertices are all alike, so that one start will do."""
    moves = nx.to_scipy_sparse_array(graph) * (len(graph) / 2 / len(graph.edges))
    law, t = np.eye(1, len(graph))[0], 0
    while np.abs(law - 1 / len(graph)).sum() / 2 > float(eps) + 1e-12:
        law, t = float(hold) * law + float(1 - hold) * (moves @ law), t + 1
    return t


def mixing_time_from(matrix, start, eps=0.25):
    """From a law, given as a vector. The chain must mix."""
    matrix, t = np.array(matrix, float), 0
    law = stationary(matrix)
    while np.abs(start - law).sum() / 2 > eps + 1e-13:
        start, t = start @ matrix, t + 1
    return t
