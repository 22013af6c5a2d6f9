"""A sparse matrix times many vectors at once, with each row's sums held in registers.

A row of a block is two cache lines: 16 doubles, or 32 singles.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from mixwell.engine.jit.cache import cached
from mixwell.engine.jit.inlining import Typed
from mixwell.graph import Array

_ROW_BITS = 1024
# States at a time, and the most that should stay in the cache between steps.
_TILE, _WAVE = 1024, 4096
# A row that is not in the cache is asked for so many entries before it is needed.
_AHEAD = 24


@intrinsic  # type: ignore[untyped-decorator]
def _combine(
    _: Context,
    indices: types.Type,
    data: types.Type,
    first: types.Type,
    end: types.Type,
    source: types.Type,
    row: types.Type,
) -> Typed:
    """row = Σ data[k] × source[indices[k]] over first ≤ k < end."""

    def build(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: Sequence[Value]
    ) -> Value:
        def address(position: int) -> Value:
            kind = signature.args[position]
            return context.make_array(kind)(context, builder, arguments[position]).data

        count, word = _ROW_BITS // data.dtype.bitwidth, ir.IntType(64)
        lanes = ir.VectorType(context.get_value_type(data.dtype), count)
        spread = ir.Constant(ir.VectorType(ir.IntType(32), count), None)
        rows = builder.bitcast(address(4), lanes.as_pointer())
        stored = context.make_array(indices)(context, builder, arguments[0]).nitems
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")

        def row_of(position: Value) -> Value:
            column = builder.load(builder.gep(address(0), [position]))
            return builder.gep(rows, [context.cast(builder, column, indices.dtype, types.int64)])

        total = cgutils.alloca_once_value(builder, lanes(None))
        with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
            ahead = builder.add(loop.index, word(_AHEAD))
            ahead = builder.select(builder.icmp_signed("<", ahead, stored), ahead, loop.index)
            coming = builder.bitcast(row_of(ahead), cgutils.voidptr_t)
            for line in 0, 64:
                builder.call(prefetch, [builder.gep(coming, [word(line)]), *map(flag, (0, 3, 1))])
            entry = builder.load(builder.gep(address(1), [loop.index]))
            entries = builder.insert_element(lanes(None), entry, word(0))
            entries = builder.shuffle_vector(entries, entries, spread)
            values = builder.load(row_of(loop.index), align=4)
            product = builder.fmul(entries, values, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(address(5), lanes.as_pointer()), align=4)

    return types.void(indices, data, types.int64, types.int64, source, row), build


@partial(cached, _nrt=False)
def multiply_rows(
    indptr: Array,
    indices: Array,
    data: Array,
    source: Array,
    target: Array,
    first: int,
    end: int,
    steps: int,
) -> None:
    """These rows of `target` become those of the matrix times `source`. Then the two change places,
    for so many steps, which can be more than one only if the rows are all of them."""
    for _ in range(steps):
        for state in range(first, end):
            _combine(indices, data, indptr[state], indptr[state + 1], source, target[state])
        source, target = target, source


@partial(cached, _nrt=False)
def count_beyond(block: Array, size: float, counts: Array) -> None:
    """Add to each row's count the number of its entries that are not within this size."""
    for state in range(len(block)):
        beyond = 0
        for lane in range(block.shape[1]):
            beyond += not abs(block[state, lane]) <= size
        counts[state] += beyond


@partial(cached, _nrt=False)
def add_distances(block: Array, law: Array, distances: Array) -> None:
    """Add each column's total variation distance from the law."""
    for state in range(len(law)):
        for lane in range(len(distances)):
            distances[lane] += abs(block[state, lane] - law[state]) / 2


@partial(cached, _nrt=False, fastmath={"contract"})
def add_powers(offsets: Array, data: Array, pair: Array, total: Array, weights: Array) -> None:
    """For each weight, multiply `pair[0]` by a matrix in scipy's diagonal form, and add so much of
    it to the total. The two of the `pair` take turns to hold it. Tiny entries are dropped.

    Several steps cross the states together, each a bandwidth behind the one before. The offsets
    must increase.
    """
    size, band = len(total), max(1, -offsets[0], offsets[-1])
    together = max(1, _WAVE // band)
    for done in range(0, len(weights), together):
        for front in range(0, size + (together - 1) * band, _TILE):
            for step in range(done, min(done + together, len(weights))):
                first = front - (step - done) * band
                first, end = min(size, max(0, first)), max(0, first + _TILE)
                source, tile, sums = pair[step % 2], pair[1 - step % 2, first:end], total[first:end]
                tile[:] = 0
                for k, offset in enumerate(offsets):
                    low, high = (
                        max(0, first + offset),
                        min(data.shape[1], first + len(tile) + offset),
                    )
                    if low < high:
                        part, entries, values = (
                            tile[low - offset - first :],
                            data[k, low:high],
                            source[low:high],
                        )
                        for j in range(len(values)):
                            part[j] += entries[j] * values[j]
                weight = weights[step]
                for j in range(len(tile) if weight or step % 16 == 0 else 0):
                    tile[j] = value = tile[j] if abs(tile[j]) > 1e-154 else 0.0
                    sums[j] += weight * value


@partial(cached, _nrt=False)
def add_multiple(total: Array, weight: float, entries: Array) -> None:
    for k in range(len(total)):
        total[k] += weight * entries[k]
