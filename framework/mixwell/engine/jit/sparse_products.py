"""A sparse matrix times sixteen vectors at once, with each row's sums held in registers."""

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

_LANES = 16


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

        lanes, word = ir.VectorType(ir.DoubleType(), _LANES), ir.IntType(64)
        spread = ir.Constant(ir.VectorType(ir.IntType(32), _LANES), None)
        rows = builder.bitcast(address(4), lanes.as_pointer())
        total = cgutils.alloca_once_value(builder, lanes(None))
        with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
            column = context.cast(
                builder,
                builder.load(builder.gep(address(0), [loop.index])),
                indices.dtype,
                types.int64,
            )
            entry = builder.load(builder.gep(address(1), [loop.index]))
            entries = builder.insert_element(lanes(None), entry, word(0))
            entries = builder.shuffle_vector(entries, entries, spread)
            values = builder.load(builder.gep(rows, [column]), align=8)
            product = builder.fmul(entries, values, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(address(5), lanes.as_pointer()), align=8)

    return types.void(indices, data, types.int64, types.int64, source, row), build


@partial(cached, _nrt=False)
def push_lanes(
    indptr: Array,
    indices: Array,
    data: Array,
    laws: Array,
    side: int,
    steps: int,
    law: Array,
    distances: Array,
) -> None:
    """Advance `laws[side]`, alternating between the two sides, and measure each lane from `law`."""
    for _ in range(steps):
        source, target = laws[side], laws[1 - side]
        for state in range(len(law)):
            _combine(indices, data, indptr[state], indptr[state + 1], source, target[state])
        side = 1 - side
    for state in range(len(law)):
        for lane in range(len(distances)):
            distances[lane] += abs(laws[side, state, lane] - law[state]) / 2
