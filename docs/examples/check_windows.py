"""As check_certificate.py, for lengths by window, where a vertex has two values."""

from fractions import Fraction

from check_certificate import is_well_formed, main


def by_windows(proof, certificate, moving):
    (rows, columns), unit = proof["sides"], proof["unit"]
    offsets = [(i % rows, j % columns) for i, j in proof["offsets"]]
    steps = offsets[: len(proof["laws"][0]) - 2]
    length = dict(zip(map(tuple, proof["windows"]), proof["lengths"], strict=True))
    low, high = proof["windows"][0][:2]
    # Bounds on the chance of the higher value, by a vertex's own value and its sorted neighbours.
    chance = {tuple(law[:-1]): law[-1].get(str(high), [0, 0]) for law in proof["laws"]}
    if not all(is_well_formed(p) and p[0] <= p[1] for p in chance.values()):
        raise ValueError("a chance is malformed")
    centre = (0, 0)

    def around(v, moves=steps):
        return [((v[0] + i) % rows, (v[1] + j) % columns) for i, j in moves]

    def allowed(x, v):
        return all([x[v], x.get(u)] != proof["forbidden"] for u in around(v))

    def change(x, v):
        return length[low, high, *(x[u] for u in around(v, offsets))]

    def distance(x, y, v):
        apart = [u for u in {centre, v} if x[u] != y[u]]
        if len(apart) < 2:
            return sum(change(x, u) for u in apart)
        ways = [z for z in (x | {v: y[v]}, y | {v: x[v]}) if allowed(z, v)]
        return Fraction(sum(change(z, centre) + change(z, v) for z in ways), len(ways))

    def gain(x, y):
        fall, before = 0, change(x, centre)
        for v in [centre, *offsets]:
            p, q = (chance[z[v], *sorted(z[u] for u in around(v))] for z in (x, y))
            same = x[v] == y[v] and all(x[u] == y[u] for u in around(v))
            # The maximal coupling, with its least and greatest chance of each pair of values.
            for a, b, least, most in [
                (high, high, min(p[0], q[0]), min(p[1], q[1])),
                (low, low, unit - max(p[1], q[1]), unit - max(p[0], q[0])),
                (high, low, max(0, p[0] - q[1]), 0 if same else p[1] - q[0]),
                (low, high, max(0, q[0] - p[1]), 0 if same else q[1] - p[0]),
            ]:
                if most > 0:
                    saved = before - distance(x | {v: a}, y | {v: b}, v)
                    fall += min(least * saved, most * saved)
        return Fraction(fall, unit * before)

    # The centre holds the value that allows least, so that it may hold either.
    fillings = [{centre: (proof["forbidden"] or [high])[0]}]
    for v in dict.fromkeys(u for w in [centre, *offsets] for u in around(w) if u != centre):
        fillings = [z for x in fillings for a in (low, high) if allowed(z := x | {v: a}, v)]
    least, n = min(gain(x | {centre: low}, x | {centre: high}) for x in fillings), rows * columns
    return 1 - moving * least / n, Fraction(n * max(length.values()), min(length.values()))


if __name__ == "__main__":
    main({"windows": by_windows})
