"""The layers of the context network, and the way back from cells to pixels.

Activations are fixed point, with two channels in each item of an array `[y, pair, 1 + x]`; see `pairs`. A
row repeats its first and last values to both sides, so a convolution needs no second loop for the border.
Weights are pairs too, `[tap, BLOCK]`: the BLOCK output channels that are summed at once stay in registers.
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels import pairs
from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, to_log_odds
from bgsub_kernels.features import LEAST_RATIO, MOST_RATIO
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH
from bgsub_kernels.pairs import Words, add, multiply_add, offset, spread, subtract, towards
from bgsub_kernels.rows import load, prefetch, store

BLOCK = 4
# Weights lie within 8 then, and no sum overflows while those of one output add up to under 32.
WEIGHT_BITS = 12
# What the three rows of a filter count for in each of the four products of `convolve`.
TERMS = (0.5, 0.5, 0.5), (0.5, -0.5, 0.5), (1, 0, 0), (0, 0, 1)

Sums = tuple[Words, Words, Words, Words]


@inline
def _repeat_ends(out: Array, y: int, width: int) -> None:
    for pair in range(out.shape[1]):
        out[y, pair, 0], out[y, pair, width + 1] = out[y, pair, 1], out[y, pair, width]


@inline
def _biases(bias: Array, block: int) -> Sums:
    return spread(bias[block, 0]), spread(bias[block, 1]), spread(bias[block, 2]), spread(bias[block, 3])


@inline
def _add(sums: Sums, values: Words, weights: Array, tap: Scalar) -> Sums:
    """Unsigned indices spare Numba its test for negative ones."""
    at = np.uint64(tap)
    return (
        multiply_add(sums[0], values, weights[at, 0]),
        multiply_add(sums[1], values, weights[at, 1]),
        multiply_add(sums[2], values, weights[at, 2]),
        multiply_add(sums[3], values, weights[at, 3]),
    )


@inline
def _put(out: Array, y: int, block: int, x: int, sums: Sums, least: int) -> None:
    pairs.store(out, offset(out, y, 2 * block, x), pairs.narrowed((sums[0], sums[1]), WEIGHT_BITS, least))
    pairs.store(out, offset(out, y, 2 * block + 1, x), pairs.narrowed((sums[2], sums[3]), WEIGHT_BITS, least))


@kernel
def project(
    source: Array, weights: Array, bias: Array, width: int, out: Array, start: int, stop: int
) -> None:
    """A 1 x 1 convolution and ReLU. The taps are in the order block, pair."""
    inputs = source.shape[1]
    for y in range(start, stop):
        for x in range(0, width, WIDTH):
            for block in range(len(bias)):
                sums = _biases(bias, block)
                prefetch(source, (y + 1, BLOCK * block, x), BLOCK)
                prefetch(out, (y + 1, 2 * block, x), 2)
                for pair in range(inputs):
                    sums = _add(
                        sums, pairs.load(source, offset(source, y, pair, x)), weights, block * inputs + pair
                    )
                _put(out, y, block, x, sums, 0)
        _repeat_ends(out, y, width)


@inline
def _combine_rows(source: Array, y: int, terms: Array) -> None:
    """With a to d the rows from y - 1 on: b + c, c - b, a - c and d - b."""
    last, length = len(source) - 1, source.shape[1] * source.shape[2]
    above, below, lowest = max(y - 1, 0) * length, min(y + 1, last) * length, min(y + 2, last) * length
    for column in range(0, length, WIDTH):
        x = min(column, length - WIDTH)
        prefetch(source, (y + 3, 0, x), 1)
        prefetch(source, (y + 4, 0, x), 1)
        b, c = pairs.load(source, y * length + x), pairs.load(source, below + x)
        pairs.store(terms, x, pairs.plus(b, c))
        pairs.store(terms, length + x, pairs.minus(c, b))
        pairs.store(terms, 2 * length + x, pairs.minus(pairs.load(source, above + x), c))
        pairs.store(terms, 3 * length + x, pairs.minus(pairs.load(source, lowest + x), b))


@inline
def _add_term(sums: Sums, terms: Array, term: int, x: int, weights: Array, block: int) -> Sums:
    at, tap = offset(terms, term, 0, x), 3 * terms.shape[1] * (4 * block + term)
    for _ in range(terms.shape[1]):
        for dx in range(3):
            sums = _add(sums, pairs.load(terms, at + dx - 1), weights, tap + dx)
        at, tap = at + terms.shape[2], tap + 3
    return sums


@kernel
def convolve(
    source: Array, weights: Array, bias: Array, least: int, width: int, out: Array, start: int, stop: int
) -> None:
    """A 3 x 3 convolution with the border repeated. With `least` 0 it ends in a ReLU.

    `start` and `stop` count pairs of rows, which take four products of rows in place of six (Winograd's
    F(2, 3), as in Lavin and Gray, 2016). The taps are in the order block, TERMS, pair, dx.
    """
    terms = np.empty((4, source.shape[1], source.shape[2]), np.int32)
    for y in range(2 * start, 2 * stop, 2):
        _combine_rows(source, y, terms)
        lower = min(y + 1, len(out) - 1)
        for x in range(0, width, WIDTH):
            for block in range(len(bias)):
                prefetch(out, (y + 2, 2 * block, x), 2)
                prefetch(out, (y + 3, 2 * block, x), 2)
                a = _add_term(_biases(bias, block), terms, 0, x, weights, block)
                b = _add_term((spread(0), spread(0), spread(0), spread(0)), terms, 1, x, weights, block)
                # The lower row goes first, since past the last it falls on the upper one.
                sums = subtract(a[0], b[0]), subtract(a[1], b[1]), subtract(a[2], b[2]), subtract(a[3], b[3])
                _put(out, lower, block, x, _add_term(sums, terms, 3, x, weights, block), least)
                sums = add(a[0], b[0]), add(a[1], b[1]), add(a[2], b[2]), add(a[3], b[3])
                _put(out, y, block, x, _add_term(sums, terms, 2, x, weights, block), least)
        _repeat_ends(out, y, width)
        _repeat_ends(out, lower, width)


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
