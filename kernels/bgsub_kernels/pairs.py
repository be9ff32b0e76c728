"""Sixteen pairs of int16 at once, for the network's fixed-point arithmetic.

An array of pairs is int32, with the first of each pair in the lower half. One instruction multiplies two
vectors of pairs and adds within each pair, which is twice the work of one on floats, on half the memory.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bgsub_kernels.jit import FEATURES, Array, Scalar, inline
from bgsub_kernels.lanes import WIDTH, Lanes, bounded, floats, vector_type
from bgsub_kernels.rows import Block

UNIT_BITS = 9
UNIT = 1 << UNIT_BITS
"""The steps in 1."""
LIMIT = 2**14 - 2
"""The greatest magnitude in steps, so that a sum or a difference cannot overflow."""

Words = Any  # sixteen int32: pairs, or sums of their products

_WORDS, _HALVES = ir.VectorType(ir.IntType(32), WIDTH), ir.VectorType(ir.IntType(16), 2 * WIDTH)
_words = vector_type("words", _WORDS)
# LLVM does not reliably find these instructions for itself. Each is followed by its number of lanes.
_MULTIPLIERS = {"+avx512bw": ("avx512.pmaddw.d.512", 16), "+avx2": ("avx2.pmadd.wd", 8)}


def _operation(result: Any, arity: int) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits code for LLVM's values into one that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        def typed(*kinds: Any) -> Any:
            return result(*kinds), lambda _, builder, __, values: emit(builder, *values)

        forms = lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c)
        return intrinsic(forms[arity - 1])

    return define


def _picked(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, len(lanes))(list(lanes)))


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_WORDS(None), builder.trunc(number, _WORDS.element), cgutils.int32_t(0))
    return _picked(builder, first, first, [0] * WIDTH)


def _joined(builder: Any, first: Any, second: Any) -> Any:
    return builder.or_(builder.and_(first, _WORDS(0xFFFF)), builder.shl(second, _WORDS(16)))


def _both(builder: Any, number: Any) -> Any:
    """A number in both halves of every pair."""
    return builder.bitcast(_joined(builder, *[_spread(builder, number)] * 2), _HALVES)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start = builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(start, _WORDS.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _address(context, builder, signature, values), align=4)


def _load_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(Block(context, builder, signature, values).read(1, 2 * WIDTH)[0], _WORDS)


def _store_row(context: Any, builder: Any, signature: Any, values: Any) -> None:
    Block(context, builder, signature, values).write([builder.bitcast(values[2], _HALVES)])


load = intrinsic(lambda _, array, offset: (_words(array, offset), _load))
"""From an offset into a C-contiguous array, with no test for its end: all lanes must lie within it."""
store = intrinsic(lambda _, array, offset, value: (types.void(array, offset, value), _store))
load_row = intrinsic(lambda _, array, index: (_words(array, index), _load_row))
"""Neighbours in a row of int16, as pairs. The index and the row's end are as in `rows`."""
store_row = intrinsic(lambda _, array, index, value: (types.void(array, index, value), _store_row))
spread = _operation(_words, 1)(_spread)
add = _operation(_words, 2)(lambda builder, a, b: builder.add(a, b))
subtract = _operation(_words, 2)(lambda builder, a, b: builder.sub(a, b))
"""`add` and `subtract` are for sums; `plus` and `minus` are for pairs."""


def _on_halves(name: str) -> Any:
    def emit(builder: Any, *values: Any) -> Any:
        return builder.bitcast(
            getattr(builder, name)(*(builder.bitcast(each, _HALVES) for each in values)), _WORDS
        )

    return _operation(_words, 2)(emit)


plus, minus = _on_halves("add"), _on_halves("sub")


@_operation(_words, 3)
def multiply_add(builder: Any, sums: Any, values: Any, weights: Any) -> Any:
    """Add to each sum the dot product of its pair with one pair of weights."""
    a, b = (builder.bitcast(each, _HALVES) for each in (values, _spread(builder, weights)))
    for name, lanes in (found for feature, found in _MULTIPLIERS.items() if feature in FEATURES.split(",")):
        kind = ir.FunctionType(
            ir.VectorType(_WORDS.element, lanes), [ir.VectorType(_HALVES.element, 2 * lanes)] * 2
        )
        multiply = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        parts = [
            builder.call(
                multiply, [_picked(builder, each, each, range(at, at + 2 * lanes)) for each in (a, b)]
            )
            for at in range(0, 2 * WIDTH, 2 * lanes)
        ]
        return builder.add(sums, _picked(builder, parts[0], parts[-1], range(WIDTH)))
    for half in (range(0, 2 * WIDTH, 2), range(1, 2 * WIDTH, 2)):
        wide = [builder.sext(_picked(builder, each, each, half), _WORDS) for each in (a, b)]
        sums = builder.add(sums, builder.mul(*wide))
    return sums


@_operation(_words, 3)
def narrowed(builder: Any, sums: Any, bits: Any, least: Any) -> Any:
    """Two vectors of sums as one of pairs: shifted down by so many bits, and held from `least` to LIMIT."""
    shift, low = _spread(builder, bits), _spread(builder, least)
    both = [builder.ashr(each, shift) for each in cgutils.unpack_tuple(builder, sums)]
    return _joined(builder, *(bounded(builder, each, low, _WORDS(LIMIT)) for each in both))


@_operation(_words, 3)
def towards(builder: Any, start: Any, end: Any, bits: Any) -> Any:
    """Half the way from `start` to `end` for 1 bit, and a quarter for 2; rounded up from half a step."""
    a, b = (builder.bitcast(each, _HALVES) for each in (start, end))
    shift = _both(builder, bits)
    rounded = builder.add(builder.sub(b, a), shift)  # half of 2 ** bits, for 1 and 2
    return builder.bitcast(builder.add(a, builder.ashr(rounded, shift)), _WORDS)


@_operation(_words, 2)
def rectified_sum(builder: Any, a: Any, b: Any) -> Any:
    total = builder.add(*(builder.bitcast(each, _HALVES) for each in (a, b)))
    return builder.bitcast(bounded(builder, total, _HALVES(0), _HALVES(LIMIT)), _WORDS)


@_operation(types.UniTuple(_words, 2), 2)
def deinterleaved(builder: Any, a: Any, b: Any) -> Any:
    """The even and the odd of 32 pairs."""
    return cgutils.pack_array(builder, [_picked(builder, a, b, range(at, 2 * WIDTH, 2)) for at in (0, 1)])


@_operation(types.UniTuple(_words, 2), 2)
def interleaved(builder: Any, even: Any, odd: Any) -> Any:
    order = [lane // 2 + lane % 2 * WIDTH for lane in range(2 * WIDTH)]
    return cgutils.pack_array(
        builder, [_picked(builder, even, odd, order[at : at + WIDTH]) for at in (0, WIDTH)]
    )


@_operation(_words, 2)
def firsts(builder: Any, a: Any, b: Any) -> Any:
    """Pairs of the first of `a` and the first of `b`; of floats, their lowest bits."""
    return _joined(builder, *(builder.bitcast(each, _WORDS) for each in (a, b)))


@_operation(_words, 3)
def clipped(builder: Any, values: Any, low: Any, high: Any) -> Any:
    return builder.bitcast(
        bounded(builder, builder.bitcast(values, _HALVES), _both(builder, low), _both(builder, high)), _WORDS
    )


@_operation(_words, 3)
def scaled(builder: Any, values: Any, factor: Any, added: Any) -> Any:
    """values * factor / 2^15 + added, for values within LIMIT."""
    halves, wide = builder.bitcast(values, _HALVES), ir.VectorType(_WORDS.element, 2 * WIDTH)
    product = builder.mul(
        *(builder.sext(each, wide) for each in (builder.add(halves, halves), _both(builder, factor)))
    )
    return builder.bitcast(
        builder.add(builder.trunc(builder.lshr(product, wide(16)), _HALVES), _both(builder, added)), _WORDS
    )


@_operation(_words, 2)
def spliced(builder: Any, a: Any, b: Any) -> Any:
    """The first half of the lanes of `a`, and the second half of those of `b`."""
    return _picked(builder, a, b, [lane + WIDTH * (2 * lane >= WIDTH) for lane in range(WIDTH)])


@_operation(types.UniTuple(floats, 2), 1)
def _steps(builder: Any, pairs: Any) -> Any:
    halves = [builder.ashr(each, _WORDS(16)) for each in (builder.shl(pairs, _WORDS(16)), pairs)]
    return cgutils.pack_array(builder, [builder.sitofp(each, floats.stored_as) for each in halves])


@inline
def packed(first: Lanes, second: Lanes) -> Words:
    """Adding 1.5 * 2^23 leaves the nearest whole number in a float's lowest bits."""
    return firsts(first * UNIT + 12582912, second * UNIT + 12582912)


def padded(width: int) -> int:
    """The length of a row of `width` pairs: whole pairs of vectors, and a third for a column to each side."""
    return -(-width // (2 * WIDTH)) * 2 * WIDTH + WIDTH


@inline
def offset(array: Array, y: int, pair: Scalar, x: int) -> int:
    """Where column `x` lies in an array `[y, pair, 1 + x]`."""
    at: int = (y * array.shape[1] + pair) * array.shape[2] + 1 + x
    return at


@inline
def unpacked(array: Array, y: int, pair: int, x: int) -> tuple[Lanes, Lanes]:
    """The two channels of a pair, as floats, from column `x` on."""
    first, second = _steps(load(array, offset(array, y, pair, x)))
    return first * (1 / UNIT), second * (1 / UNIT)
