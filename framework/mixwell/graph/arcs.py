"""The links of a graph as their source lists them, and what they add up to."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from mixwell.errors import InputError
from mixwell.values import Array, coded, joined, picked, seldom_repeats


class Totals(NamedTuple):
    """Distinct links in increasing order. The k-th has the total weight `levels[codes[k]]`."""

    tails: Array
    heads: Array
    codes: Array
    levels: Sequence[Fraction]


@attrs.frozen(eq=False)
class Arcs:
    """The links as their source lists them, with loops, repeats, directions and weights.

    `directed` is None where the source does not say, as in a plain edge list. `maybe_times` marks
    weights that could as well be timestamps.
    """

    tails: Array
    heads: Array
    weights: Sequence[Fraction] | None = None
    directed: bool | None = False
    maybe_times: bool = False

    @cached_property
    def loops(self) -> int:
        return int(np.count_nonzero(self.tails == self.heads))

    @cached_property
    def distinct(self) -> int:
        """The number of different arcs, loops aside."""
        keys = np.sort(pair_keys(self.tails, self.heads)[self.tails != self.heads])
        return len(keys) - int(np.count_nonzero(keys[1:] == keys[:-1]))

    @cached_property
    def both_ways(self) -> bool:
        """Whether every link is listed as often backwards as forwards."""
        forward = pair_keys(self.tails, self.heads)[self.tails < self.heads]
        backward = pair_keys(self.heads, self.tails)[self.tails > self.heads]
        return 0 < len(forward) == len(backward) and (np.sort(forward) == np.sort(backward)).all()

    def totals(self, names: Sequence[Hashable], *, weighted: bool, directed: bool) -> Totals:
        """Add up the repeats of each arc or, unless `directed`, of each edge (tail ≤ head)."""
        tails, heads = self.tails, self.heads
        if not directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        keys = pair_keys(tails, heads)
        in_order = bool((keys[1:] > keys[:-1]).all())
        codes = np.zeros(len(tails), np.int64)
        levels: Sequence[Fraction] = [Fraction(1)]
        if weighted and self.weights:
            if self.maybe_times:
                raise InputError(
                    "the third column looks like timestamps; add :timestamps to the file's name "
                    "to set it aside, or :weights if it holds weights (in a DataFrame, name the "
                    "column time or weight)"
                )
            if in_order and seldom_repeats(self.weights):
                return Totals(tails, heads, np.arange(len(keys)), self.weights)
            codes, levels = coded(self.weights)
        if in_order:
            return Totals(tails, heads, codes, levels)
        keys, links = np.unique(keys, return_inverse=True)
        tails, heads = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        if len(keys) == len(links):
            ordered = np.empty_like(codes)
            ordered[links] = codes
            return Totals(tails, heads, ordered, levels)
        # A term is one weight on one link, however often that is listed.
        terms, term_of = np.unique(links * len(levels) + codes, return_inverse=True)
        links, codes = np.divmod(terms, len(levels))
        times = np.bincount(term_of)
        if not directed:
            back = np.bincount(term_of[self.tails > self.heads], minlength=len(terms))
            times = self._times(times - back, back, tails[links], heads[links], names)
        return Totals(tails, heads, *_add_terms(links, times, codes, levels))

    def _times(
        self, forth: Array, back: Array, tails: Array, heads: Array, names: Sequence[Hashable]
    ) -> Array:
        """How often each term counts, given how often it is listed in each direction."""
        loops = tails == heads
        if back.any() and (forth == back)[~loops].all():
            # A program that writes every edge from both ends may do so for loops too.
            doubled = not self.directed and not (forth[loops] % 2).any()
            return np.where(loops & doubled, forth // 2, forth)
        keys = pair_keys(tails, heads)
        two_way = np.isin(keys, keys[forth > 0]) & np.isin(keys, keys[back > 0])
        unequal = two_way & (forth != back)
        if self.directed is False or not two_way.any():
            return np.add(forth, back)
        if self.directed and not unequal.any():
            return np.maximum(forth, back)
        at = np.argmax(unequal if unequal.any() else two_way)
        ends = f"{names[tails[at]]} and {names[heads[at]]}"
        if unequal.any():
            cause = f"the links between {ends} weigh differently in the two directions"
        else:
            cause = f"the link between {ends} is listed both ways, and other links one way"
        choices = ":undirected to add up all that is listed, or :simple to count each edge as 1"
        if self.directed is None:
            choices = f":directed if these are arcs, {choices}"
        raise InputError(
            f"{cause}; make the graph undirected, or follow a file's name by {choices}"
        )


def pair_keys(tails: Array, heads: Array) -> Array:
    """Integers that sort as the pairs do."""
    keys: Array = tails.astype(np.int64) << 32 | heads
    return keys


def _add_terms(
    links: Array, times: Array, codes: Array, levels: Sequence[Fraction]
) -> tuple[Array, Sequence[Fraction]]:
    """For each link, the sum of `times` × level over its terms, which stand together."""
    repeated, count = times != 1, len(levels)
    products, which = np.unique((times * count + codes)[repeated], return_inverse=True)
    made = [k // count * levels[k % count] for k in products.tolist()]
    codes = codes.copy()
    codes[repeated] = count + which
    sizes = np.bincount(links)
    firsts = np.cumsum(sizes) - sizes
    sums = codes[firsts]
    for link in np.flatnonzero(sizes > 1).tolist():
        own = codes[firsts[link] : firsts[link] + sizes[link]].tolist()
        sums[link] = count + len(made)
        made.append(sum((levels[k] if k < count else made[k - count] for k in own), Fraction(0)))
    return coded(picked(joined(levels, made), sums))
