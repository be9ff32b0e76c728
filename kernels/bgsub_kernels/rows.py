"""Moving `Lanes` from and to the rows of C-contiguous arrays of any number type.

An index is a tuple whose last item is the first lane's column. Columns past the end of a row read as
its last value and are not written, so a kernel needs no second loop for the remainder.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bgsub_kernels.jit import inline
from bgsub_kernels.lanes import WIDTH, bounded, floats

_FLOATS, _INTEGERS = (ir.VectorType(each, WIDTH) for each in (ir.FloatType(), cgutils.int32_t))
_size = cgutils.intp_t


@inline
def within(column: int, width: int) -> int:
    """A block's start, moved back at the end of a row: an overlap is quicker than an overhang."""
    return max(min(column, width - WIDTH), 0)


class Block:
    """Emits the code that reaches the same columns of some consecutive rows."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind, index_kind = signature.args[:2]
        array = context.make_array(kind)(context, builder, values[0])
        items = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
        index = [context.cast(builder, *each, types.intp) for each in items]
        self.builder, self.number, self.element = builder, kind.dtype, context.get_data_type(kind.dtype)
        self.start = cgutils.get_item_pointer(context, builder, kind, array, index)
        self.stride = cgutils.unpack_tuple(builder, array.shape)[-1]
        self.room = builder.sub(self.stride, index[-1])

    def read(self, rows: int, columns: int) -> list[Any]:
        builder, direct = self.builder, self.builder.block
        with builder.if_then(builder.icmp_signed("<", self.room, _size(columns)), likely=False):
            spare, padded = self._spare(rows * columns), builder.block
            self._copy(self.start, self.stride, spare, _size(columns), _size(rows), _size(columns))
        start, stride = builder.phi(self.start.type), builder.phi(_size)
        for block, source in ((direct, (self.start, self.stride)), (padded, (spare, _size(columns)))):
            start.add_incoming(source[0], block)
            stride.add_incoming(source[1], block)
        return [builder.load(at, align=1) for at in self.vectors(start, stride, rows, columns)]

    def write(self, vectors: list[Any]) -> None:
        builder, rows, columns = self.builder, len(vectors), vectors[0].type.count
        overhangs, spare = builder.icmp_signed("<", self.room, _size(columns)), self._spare(rows * columns)
        start = builder.select(overhangs, spare, self.start)
        stride = builder.select(overhangs, _size(columns), self.stride)
        for vector, at in zip(vectors, self.vectors(start, stride, rows, columns), strict=True):
            builder.store(vector, at, align=1)
        with builder.if_then(overhangs, likely=False):
            self._copy(spare, _size(columns), self.start, self.stride, _size(rows), self.room)

    def vectors(self, start: Any, stride: Any, rows: int, columns: int) -> list[Any]:
        kind = ir.VectorType(self.element, columns).as_pointer()
        starts = [self.builder.gep(start, [self.builder.mul(stride, _size(row))]) for row in range(rows)]
        return [self.builder.bitcast(each, kind) for each in starts]

    def _spare(self, count: int) -> Any:
        with self.builder.goto_entry_block():
            return self.builder.alloca(self.element, count)

    def _copy(self, *arguments: Any) -> None:
        """A call to one shared function, since a copy of this rare loop at each use is slow to compile."""
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (*arguments, self.room)])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"overhang_{self.element}")
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            for attribute in ("noinline", "cold", "optsize"):
                function.attributes.add(attribute)
            inner = ir.IRBuilder(function.append_basic_block())
            source, source_stride, target, target_stride, rows, columns, room = function.args
            with cgutils.loop_nest(inner, (rows, columns), _size) as (row, column):
                last = inner.sub(room, _size(1))
                held = inner.select(inner.icmp_signed("<", column, last), column, last)
                value = inner.load(inner.gep(source, [inner.add(inner.mul(row, source_stride), held)]))
                inner.store(value, inner.gep(target, [inner.add(inner.mul(row, target_stride), column)]))
            inner.ret_void()
        self.builder.call(function, [*arguments, self.room])


def _to_floats(block: Block, vector: Any) -> Any:
    if not isinstance(block.number, types.Integer):
        return vector
    return (block.builder.sitofp if block.number.signed else block.builder.uitofp)(vector, _FLOATS)


def _singles(block: Block, rows: int) -> list[Any]:
    return [_to_floats(block, row) for row in block.read(rows, WIDTH)]


def _pairs(block: Block, rows: int) -> list[Any]:
    """Shifting the halves out of a number twice as wide is quicker than a shuffle."""
    builder, bits, halves = block.builder, block.number.bitwidth, []
    down = builder.ashr if block.number.signed else builder.lshr
    for row in block.read(rows, 2 * WIDTH):
        both = builder.zext(builder.bitcast(row, ir.VectorType(ir.IntType(2 * bits), WIDTH)), _INTEGERS)
        halves += [down(builder.shl(both, _INTEGERS(32 - n * bits)), _INTEGERS(32 - bits)) for n in (1, 2)]
    return [builder.sitofp(half, _FLOATS) for half in halves]


def _sums(block: Block, rows: int) -> list[Any]:
    """For uint8 arrays only."""
    builder, wide = block.builder, ir.VectorType(ir.IntType(16), WIDTH)
    both = [builder.bitcast(row, wide) for row in block.read(rows, 2 * WIDTH)]
    sums = [builder.add(builder.and_(each, wide(255)), builder.lshr(each, wide(8))) for each in both]
    return [builder.uitofp(each, _FLOATS) for each in sums]


def _triples(block: Block, rows: int) -> list[Any]:
    picks = [_INTEGERS(list(range(way, 3 * WIDTH, 3))) for way in range(3)]
    read = block.read(rows, 3 * WIDTH)
    return [_to_floats(block, block.builder.shuffle_vector(row, row, pick)) for row in read for pick in picks]


def _loader(ways: int, emit: Callable[[Block, int], list[Any]]) -> Callable[..., Any]:
    """Each loader takes a constant number of consecutive rows, which is quicker than one at a time."""

    def typed(_: Any, array: Any, index: Any, rows: Any = 1) -> Any:
        count = getattr(rows, "literal_value", 1)
        result = types.UniTuple(floats, ways * count) if ways * count > 1 else floats

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            parts = emit(Block(context, builder, signature, values), count)
            return parts[0] if result == floats else context.make_tuple(builder, result, parts)

        return (
            (result(array, index, types.Omitted(1) if rows == 1 else rows), generate)
            if array.layout == "C"
            else None
        )

    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typed))


load = _loader(1, _singles)
load_pairs = _loader(2, _pairs)
"""The even and the odd of twice as many columns, of 8 or 16 bits."""
load_sums = _loader(1, _sums)
"""The sums of each even column and the odd column after it."""
load_triples = _loader(3, _triples)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    block = Block(context, builder, signature, values)
    vectors = [values[2]] if signature.args[2] == floats else cgutils.unpack_tuple(builder, values[2])
    if isinstance(block.number, types.Integer):
        kind, low, high = ir.VectorType(block.element, WIDTH), block.number.minval, block.number.maxval
        whole = [builder.fptosi(vector, _INTEGERS) for vector in vectors]
        vectors = [
            builder.trunc(bounded(builder, each, _INTEGERS(low), _INTEGERS(high)), kind) for each in whole
        ]
    block.write(vectors)


store = intrinsic(
    lambda _, array, index, value: (types.void(array, index, value), _store) if array.layout == "C" else None
)
"""A tuple goes to consecutive rows. In an integer array a value loses its fraction, and saturates."""


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    block = Block(context, builder, signature, values)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    reading_data_soon = [cgutils.int32_t(flag) for flag in (0, 2, 1)]
    for at in block.vectors(block.start, block.stride, signature.args[2].literal_value, WIDTH):
        builder.call(function, [builder.bitcast(at, cgutils.voidptr_t), *reading_data_soon])


prefetch = intrinsic(prefer_literal=True)(
    lambda _, array, index, rows: (types.void(array, index, rows), _prefetch)
)
"""Start to fetch what will soon be loaded from a constant number of rows. It may lie outside the array."""
