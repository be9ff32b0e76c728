"""The layers of the context network, and the way back from cells to pixels.

Activations are fixed point, with two channels in each item of an array `[y, pair, 1 + x]`; see `pairs`. A
row repeats its first and last values to both sides, so a convolution needs no second loop for the border.
Weights are `[block, tap, BLOCK]`, with taps in the order dy, dx, pair: the BLOCK output channels that are
summed at once stay in registers.
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels import pairs
from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, to_log_odds
from bgsub_kernels.features import LEAST_RATIO, MOST_RATIO
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH
from bgsub_kernels.pairs import Words, multiply_add, offset, spread, towards
from bgsub_kernels.rows import load, store

BLOCK = 4
# Weights lie within 8 then, and no sum overflows while those of one output add up to under 32.
WEIGHT_BITS = 12


@inline
def _repeat_ends(out: Array, y: int, width: int) -> None:
    for pair in range(out.shape[1]):
        out[y, pair, 0], out[y, pair, width + 1] = out[y, pair, 1], out[y, pair, width]


@kernel
def convolve(
    source: Array, weights: Array, bias: Array, least: int, width: int, out: Array, start: int, stop: int
) -> None:
    """A 1 x 1 or 3 x 3 convolution with the border repeated. With `least` 0 it ends in a ReLU."""
    (height, inputs, _), (blocks, taps, _) = source.shape, weights.shape
    reach, offsets = int(taps > inputs), np.empty(taps, np.int64)
    for y in range(start, stop):
        tap = 0
        for row in range(y - reach, y + reach + 1):
            for dx in range(-reach, reach + 1):
                for pair in range(inputs):
                    offsets[tap], tap = offset(source, min(max(row, 0), height - 1), pair, dx), tap + 1
        for x in range(0, width, WIDTH):
            # Unsigned indices spare Numba its test for negative ones.
            for block in range(np.uint64(blocks)):
                a, b, c, d = (
                    spread(bias[block, 0]),
                    spread(bias[block, 1]),
                    spread(bias[block, 2]),
                    spread(bias[block, 3]),
                )
                for at in range(np.uint64(taps)):
                    values = pairs.load(source, offsets[at] + x)
                    a = multiply_add(a, values, weights[block, at, 0])
                    b = multiply_add(b, values, weights[block, at, 1])
                    c = multiply_add(c, values, weights[block, at, 2])
                    d = multiply_add(d, values, weights[block, at, 3])
                first = offset(out, y, 2 * np.int64(block), x)
                pairs.store(out, first, pairs.narrowed((a, b), WEIGHT_BITS, least))
                pairs.store(out, first + out.shape[2], pairs.narrowed((c, d), WEIGHT_BITS, least))
        _repeat_ends(out, y, width)


@kernel
def halve(source: Array, width: int, out: Array, start: int, stop: int) -> None:
    """The mean of each 2 x 2, with the border repeated where a side is odd. `width` is that of `out`."""
    for y in range(start, stop):
        for pair in range(out.shape[1]):
            upper, lower = (
                offset(source, 2 * y, pair, 0),
                offset(source, min(2 * y + 1, len(source) - 1), pair, 0),
            )
            for x in range(0, width, WIDTH):
                at, next_ = 2 * x, 2 * x + WIDTH
                left = towards(pairs.load(source, upper + at), pairs.load(source, lower + at), 1)
                right = towards(pairs.load(source, upper + next_), pairs.load(source, lower + next_), 1)
                even, odd = pairs.deinterleaved(left, right)
                pairs.store(out, offset(out, y, pair, x), towards(even, odd, 1))
        _repeat_ends(out, y, width)


@inline
def _doubled(source: Array, y: int, pair: int, x: int) -> tuple[Words, Words]:
    """Two vectors from (y, x) on, of `source` enlarged bilinearly to twice its size. `x` is even."""
    near = offset(source, y >> 1, pair, x >> 1)
    far = offset(source, min(max((y >> 1) + 2 * (y & 1) - 1, 0), len(source) - 1), pair, x >> 1)
    left = towards(pairs.load(source, near - 1), pairs.load(source, far - 1), 2)
    middle = towards(pairs.load(source, near), pairs.load(source, far), 2)
    right = towards(pairs.load(source, near + 1), pairs.load(source, far + 1), 2)
    both: tuple[Words, Words] = pairs.interleaved(towards(middle, left, 2), towards(middle, right, 2))
    return both


@kernel
def add_doubled(skip: Array, coarse: Array, width: int, start: int, stop: int) -> None:
    """skip = ReLU(skip + `coarse` enlarged). `width` is that of `skip`."""
    for y in range(start, stop):
        for pair in range(skip.shape[1]):
            for x in range(0, width, 2 * WIDTH):
                (left, right), at = _doubled(coarse, y, pair, x), offset(skip, y, pair, x)
                pairs.store(skip, at, pairs.rectified_sum(pairs.load(skip, at), left))
                pairs.store(skip, at + WIDTH, pairs.rectified_sum(pairs.load(skip, at + WIDTH), right))
        _repeat_ends(skip, y, width)


@kernel
def to_pixels(
    ratio: Array, cells: Array, own: Scalar, shift: Scalar, log_odds: Array, start: int, stop: int
) -> None:
    """log_odds = the first channel of `cells`, enlarged, + own * the pixel's clipped ratio + shift."""
    width = ratio.shape[1]
    for y in range(start, stop):
        for column in range(0, width, 2 * WIDTH):
            left, right = _doubled(cells, y, 0, column)
            for x in range(column, min(column + 2 * WIDTH, width), WIDTH):
                clipped = clip(load(ratio, (y, x)) * f32(1 / LOG_ODDS_UNIT), LEAST_RATIO, MOST_RATIO)
                store(log_odds, (y, x), to_log_odds(pairs.unpacked(left)[0] + own * clipped + shift))
                left = right
