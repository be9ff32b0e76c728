"""Moving `Lanes` from and to the rows of C-contiguous arrays of any number type.

An index is a tuple whose last item is the first lane's column. Columns past the end of a row read as
its last value and are not written, so a kernel needs no second loop for the remainder.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bgsub_kernels.jit import inline
from bgsub_kernels.lanes import WIDTH, floats

_FLOATS, _INTEGERS = (ir.VectorType(each, WIDTH) for each in (ir.FloatType(), cgutils.int32_t))


@inline
def within(column: int, width: int) -> int:
    """A block's start, moved back at the end of a row: an overlap is quicker than an overhang."""
    return max(min(column, width - WIDTH), 0)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """A pointer to the row, the first lane's column, and the row's length."""
    (kind, index_kind), array = (
        signature.args[:2],
        context.make_array(signature.args[0])(context, builder, values[0]),
    )
    index = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    *outer, column = (context.cast(builder, *each, types.intp) for each in index)
    row = cgutils.get_item_pointer(context, builder, kind, array, [*outer, cgutils.intp_t(0)])
    return row, column, cgutils.unpack_tuple(builder, array.shape)[-1]


def _fits(builder: Any, column: Any, count: int, length: Any) -> Any:
    return builder.if_else(
        builder.icmp_signed("<=", builder.add(column, cgutils.intp_t(count)), length), likely=True
    )


def _read_overhanging(builder: Any, vector: Any, row: Any, column: Any, length: Any) -> Any:
    """A call to one shared function, since a copy of this rare loop at each load is slow to compile."""
    name, arguments = f"overhanging_{vector.count}_{vector.element}", [row, column, length]
    buffer = builder.bitcast(cgutils.alloca_once(builder, vector), row.type)
    kind = ir.FunctionType(ir.VoidType(), [each.type for each in (*arguments, buffer)])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")
        function.attributes.add("cold")
        inner, (source, first, end, target) = ir.IRBuilder(function.append_basic_block()), function.args
        last = inner.sub(end, cgutils.intp_t(1))
        with cgutils.for_range(inner, cgutils.intp_t(vector.count)) as loop:
            at = inner.add(first, loop.index)
            at = inner.select(inner.icmp_signed("<", at, last), at, last)
            inner.store(inner.load(inner.gep(source, [at])), inner.gep(target, [loop.index]))
        inner.ret_void()
    builder.call(function, [*arguments, buffer])
    return builder.load(builder.bitcast(buffer, vector.as_pointer()), align=1)


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    row, column, _ = _row(context, builder, signature, values)
    address = builder.bitcast(builder.gep(row, [column]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    reading_data_soon = map(cgutils.int32_t, (0, 2, 1))
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"),
        [address, *reading_data_soon],
    )


prefetch = intrinsic(lambda _, array, index: (types.void(array, index), _prefetch))
"""Start to fetch what will be loaded soon. An index outside the array does no harm."""


def _loader(ways: int) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row, column, length = _row(context, builder, signature, values)
        number = signature.args[0].dtype
        vector = ir.VectorType(context.get_data_type(number), ways * WIDTH)
        read = cgutils.alloca_once(builder, vector)
        with _fits(builder, column, vector.count, length) as (fits, overhangs):
            with fits:
                builder.store(
                    builder.load(builder.bitcast(builder.gep(row, [column]), vector.as_pointer()), align=1),
                    read,
                )
            with overhangs:
                builder.store(_read_overhanging(builder, vector, row, column, length), read)
        whole = builder.load(read)
        parts = [
            builder.shuffle_vector(whole, whole, _INTEGERS(list(range(way, vector.count, ways))))
            for way in range(ways)
        ]
        if isinstance(number, types.Integer):
            parts = [(builder.sitofp if number.signed else builder.uitofp)(part, _FLOATS) for part in parts]
        return context.make_tuple(builder, signature.return_type, parts) if ways > 1 else parts[0]

    result = types.UniTuple(floats, ways) if ways > 1 else floats
    loader: Callable[..., Any] = intrinsic(
        lambda _, array, index: (result(array, index), generate) if array.layout == "C" else None
    )
    return loader


load = _loader(1)
load_pairs = _loader(2)
"""The even and the odd of twice as many columns."""
load_triples = _loader(3)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    row, column, length = _row(context, builder, signature, values)
    number, value = signature.args[0].dtype, values[2]
    if isinstance(number, types.Integer):
        value = builder.trunc(
            builder.fptosi(value, _INTEGERS), ir.VectorType(context.get_data_type(number), WIDTH)
        )
    start = builder.gep(row, [column])
    with _fits(builder, column, WIDTH, length) as (fits, overhangs):
        with fits:
            builder.store(value, builder.bitcast(start, value.type.as_pointer()), align=1)
        with overhangs:
            buffer = cgutils.alloca_once_value(builder, value)
            cgutils.raw_memcpy(builder, start, buffer, builder.sub(length, column), number.bitwidth // 8)


store = intrinsic(
    lambda _, array, index, value: (types.void(array, index, floats), _store) if array.layout == "C" else None
)
"""For an integer array the value, which must be in range, loses its fraction."""
