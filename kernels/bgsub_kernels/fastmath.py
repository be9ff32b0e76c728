"""Float32 functions for numbers and for `Lanes`. Unlike the C library's, they can be vectorised."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import float32 as f32

from bgsub_kernels.jit import Array, Scalar, inline

# Log-odds travel between stages as int16, in steps of 1 / LOG_ODDS_UNIT.
LOG_ODDS_UNIT = 512
MAX_LOG_ODDS = 60
# `exp` goes no lower, as denormal products are slow.
LEAST_EXPONENT = -60


def _like(value: Any, number: int) -> Any:
    """An int32 constant with as many lanes as `value`."""
    lanes = getattr(value.type, "count", None)
    return ir.VectorType(ir.IntType(32), lanes)([number] * lanes) if lanes else ir.IntType(32)(number)


def _mantissa(builder: Any, bits: Any, kind: Any) -> Any:
    return builder.bitcast(
        builder.or_(builder.and_(bits, _like(bits, 0x7FFFFF)), _like(bits, 0x3F800000)), kind
    )


def _from_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    [value] = values
    bits = builder.fptosi(value, _like(value, 0).type)
    power = builder.bitcast(builder.and_(bits, _like(bits, 0x7F800000)), value.type)
    return context.make_tuple(builder, signature.return_type, [_mantissa(builder, bits, value.type), power])


def _to_parts(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    [value] = values
    bits = builder.bitcast(value, _like(value, 0).type)
    above_one = builder.sitofp(builder.sub(bits, _like(bits, 0x3F800000)), value.type)
    return context.make_tuple(
        builder, signature.return_type, [_mantissa(builder, bits, value.type), above_one]
    )


# Of the float32 whose bits are the given whole number: the mantissa, in [1, 2), and the power of two.
_assembled = intrinsic(lambda _, bits: (types.UniTuple(bits, 2)(bits), _from_bits))
# Of a float32: the mantissa, and its bits less those of 1, which are nearly its logarithm.
_dissected = intrinsic(lambda _, x: (types.UniTuple(x, 2)(x), _to_parts))


@inline
def clip(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return min(max(x, f32(low)), f32(high))


@inline
def exp(x: Scalar) -> Scalar:
    """e^x to 1 part in 10,000, for x from LEAST_EXPONENT to 88."""
    t, power = _assembled(max(x, f32(LEAST_EXPONENT)) * f32(2**23 * 1.442695041) + f32(127 * 2**23))
    return power * (f32(0.4521344) + t * (f32(0.4777726) + t * (f32(-0.0080063) + t * f32(0.0780245))))


@inline
def log(x: Scalar) -> Scalar:
    """The natural logarithm of a positive x, to within 0.0001."""
    t, bits = _dissected(x)
    rest = f32(-1.0600293) + t * (
        f32(2.1589568) + t * (f32(-1.5008847) + t * (f32(0.4607144) + t * f32(-0.0587572)))
    )
    return bits * f32(0.693147181 / 2**23) + rest


@inline
def sigmoid(x: Scalar) -> Scalar:
    return f32(1) / (f32(1) + exp(min(-x, f32(60))))


@inline
def to_level(x: Scalar) -> Scalar:
    """Ready to be cut down to the nearest grey level."""
    return clip(x + f32(0.5), 0, 255)


@inline
def to_log_odds(x: Scalar) -> Scalar:
    """Ready to be cut down to the int16 form: adding and removing 1.5 * 2^23 rounds to a whole number."""
    return clip(x, -MAX_LOG_ODDS, MAX_LOG_ODDS) * f32(LOG_ODDS_UNIT) + f32(12582912) - f32(12582912)


@inline
def fill(row: Array, value: Scalar) -> None:
    """`row[:] = value`, which Numba takes far longer to compile."""
    for x in range(row.size):
        row[x] = value
