"""Float32 functions that LLVM can vectorise, which it cannot do with the C library's."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.jit import Array, Scalar, inline

# Log-odds travel between stages as int16, in steps of 1 / LOG_ODDS_UNIT.
LOG_ODDS_UNIT = 512
MAX_LOG_ODDS = 60


@inline
def clip(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return min(max(x, f32(low)), f32(high))


@inline
def exp(x: Scalar) -> Scalar:
    """e^x to 1 part in 10,000, for x below 88; no smaller than e^-60, as denormal products are slow."""
    bits = np.int32(max(x, f32(-60)) * f32(2**23 * 1.442695041) + f32(127 * 2**23))
    t = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32)
    fraction = f32(0.4521344) + t * (f32(0.4777726) + t * (f32(-0.0080063) + t * f32(0.0780245)))
    return fraction * np.int32(bits & 0x7F800000).view(np.float32)


@inline
def log(x: Scalar) -> Scalar:
    """The natural logarithm of a positive x, to within 0.0001."""
    bits = f32(x).view(np.int32)
    t = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32) - f32(1)
    fraction = t * (f32(0.9974490) + t * (f32(-0.4712847) + t * (f32(0.2256856) + t * f32(-0.0587572))))
    return f32(np.int32((bits >> 23) - 127)) * f32(0.693147181) + fraction


@inline
def sigmoid(x: Scalar) -> Scalar:
    return f32(1) / (f32(1) + exp(min(-x, f32(60))))


@inline
def to_level(x: Scalar) -> Scalar:
    """The nearest grey level."""
    return np.uint8(np.int32(clip(x, 0, 255) + f32(0.5)))


@inline
def to_log_odds(x: Scalar) -> Scalar:
    """Log-odds in their int16 form."""
    return np.int16(np.int32(np.rint(clip(x, -MAX_LOG_ODDS, MAX_LOG_ODDS) * f32(LOG_ODDS_UNIT))))


@inline
def fill(row: Array, value: Scalar) -> None:
    """`row[:] = value`, which Numba takes far longer to compile."""
    for x in range(row.size):
        row[x] = value
