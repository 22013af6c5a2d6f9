"""How τ grows with the size of the chain, fitted to a sweep's rows."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from mixwell.commands.sweep.journal import Row
from mixwell.results import Evidence

_FEWEST_SIZES, _NOISE = 3, 0.02
# Small sizes are far from the limit, so only the largest ones are fitted.
_MOST_SIZES, _LEAST_SPAN = 6, 4


@attrs.frozen(kw_only=True)
class Growth:
    """steps ≈ `factor` × n^`power`, times ln n if `logarithm`, where n is the option `across`.

    `of` is "τ", "the upper bound" or "the lower bound". `error` is the largest relative miss on
    the `sizes` that were fitted. `where` has the values of the other varied options.
    """

    of: str
    across: str
    where: Mapping[str, object]
    factor: float
    power: float
    logarithm: bool
    error: float
    sizes: tuple[int, ...]
    evidence: Evidence = Evidence.ESTIMATE

    def at(self, n: float) -> float:
        return float(self.factor * n**self.power * (math.log(n) if self.logarithm else 1))

    @property
    def formula(self) -> str:
        return f"{self.factor:.3g} n^{self.power:.2f}" + (" ln n" if self.logarithm else "")


def sizes_of(values: Sequence[object]) -> list[int] | None:
    """Whole numbers, or the one that changes within names such as cycle:8 or grid:8x8."""
    if any(type(value) not in (int, str) for value in values):
        return None
    parts = [re.split(r"(\d{1,18})", str(value)) for value in values]
    if len({tuple(words[::2]) for words in parts}) > 1 or parts[0][0] == "-":
        return None
    columns = {tuple(map(int, column)) for column in zip(*(p[1::2] for p in parts), strict=True)}
    changing = [column for column in columns if len(set(column)) > 1]
    fractional = re.search(r"\d[./]\d", str(values[0])) and ":" not in str(values[0])
    return list(changing[0]) if len(changing) == 1 and not fractional else None


def size_option(varied: Sequence[str], rows: Sequence[Row]) -> str | None:
    """The last varied option that can be read as a size."""
    candidates = (name for name in reversed(varied) if name not in ("seed", "budget", "block"))
    return next((name for name in candidates if sizes_of([row[name] for row in rows])), None)


def growth_of(varied: Sequence[str], rows: Sequence[Row]) -> Iterator[Growth]:
    """For each value of the other options: a fit of τ if it is known throughout, else of each side."""
    if (across := size_option(varied, rows)) is None:
        return
    others = [name for name in varied if name != across]
    groups: dict[str, dict[int, Row]] = {}
    for n, row in zip(sizes_of([row[across] for row in rows]) or (), rows, strict=True):
        if n > 1:
            groups.setdefault(repr([row[name] for name in others]), {})[n] = row
    for group in groups.values():
        where = {name: next(iter(group.values()))[name] for name in others}
        sides = {"the upper bound": ("upper", "steps", "time"), "the lower bound": ("lower",)}
        if all(
            row.get("upper") == row.get("lower") and not row.get("steps") for row in group.values()
        ):
            sides = {"τ": ("upper",)}
        for of, columns in sides.items():
            steps = {n: row[c] for n, row in sorted(group.items()) for c in columns if row.get(c)}
            if len(steps) >= _FEWEST_SIZES and max(steps.values()) < 1e100:
                yield _fitted(steps, of, across, where)


def _fitted(steps: dict[int, int], of: str, across: str, where: Mapping[str, object]) -> Growth:
    """Least squares on logarithms, with and without the factor ln n. A few sizes can seldom tell the
    two apart, so unless one fits far better, the one whose power is nearer a whole number is kept."""
    sizes = list(steps)
    first = max((n for n in sizes[: 1 - _MOST_SIZES] if n * _LEAST_SPAN <= sizes[-1]), default=0)
    sizes = [n for n in sizes if n >= first]
    logs, heights = np.log(np.array(sizes, float)), np.log([float(steps[n]) for n in sizes])
    fits = []
    for logarithm in False, True:
        target = heights - np.log(logs) if logarithm else heights
        (constant, power), *_ = np.linalg.lstsq(np.c_[np.ones(len(logs)), logs], target, rcond=None)
        miss = float(np.abs(np.expm1(constant + power * logs - target)).max())
        fits.append(
            Growth(
                of=of,
                across=across,
                where=where,
                factor=math.exp(min(constant, 700)),
                power=float(power),
                logarithm=logarithm,
                error=miss,
                sizes=tuple(sizes),
            )
        )
    tolerated = 2 * min(fit.error for fit in fits) + _NOISE
    close = [fit for fit in fits if fit.error <= tolerated]
    return min(close, key=lambda fit: abs(fit.power - round(fit.power)))
