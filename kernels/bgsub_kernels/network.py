"""The layers of the context network, and the way back from cells to pixels.

Activations are fixed point, with two channels in each item of an array `[y, pair, 1 + x]`; see `pairs`. A
row repeats its first and last values to both sides, so a convolution needs no second loop for the border.
Weights are pairs too, `[tap, BLOCK]`: the BLOCK output channels that are summed at once stay in registers.
A layer works only in the active `tiles`, a map for its larger side that spans the padded rows.
"""

import numpy as np

from bgsub_kernels import lanes, pairs
from bgsub_kernels.cells import COLOR, KNOWN_COLOR
from bgsub_kernels.fastmath import LOG_ODDS_UNIT
from bgsub_kernels.features import LEAST_RATIO, MOST_RATIO
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, some, where
from bgsub_kernels.pairs import Words, add, multiply_add, offset, spread, subtract, towards
from bgsub_kernels.rows import load, prefetch, store, within
from bgsub_kernels.threads import distribute
from bgsub_kernels.tiles import any_active, tile_at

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
    source: Array,
    out: Array,
    tiles: Array,
    width: int,
    weights: Array,
    bias: Array,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """A 1 x 1 convolution and ReLU. The taps are in the order block, pair."""
    stop = distribute(queue, start, stop)
    inputs = source.shape[1]
    for y in range(start, stop):
        if not any_active(tiles, y):
            continue
        for x in range(0, width, WIDTH):
            if not tile_at(tiles, y, x):
                continue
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
def _combine_rows(source: Array, y: int, tiles: Array, terms: Array) -> None:
    """With a to d the rows from y - 1 on: b + c, c - b, a - c and d - b, in and beside the active vectors."""
    last, length = len(source) - 1, source.shape[1] * source.shape[2]
    above, below, lowest = max(y - 1, 0) * length, min(y + 1, last) * length, min(y + 2, last) * length
    for column in range(0, source.shape[2], WIDTH):
        if not (tile_at(tiles, y, column) or tile_at(tiles, y, max(column - 1, 0))):
            continue
        for pair in range(source.shape[1]):
            x = pair * source.shape[2] + column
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
    source: Array,
    out: Array,
    tiles: Array,
    width: int,
    weights: Array,
    bias: Array,
    least: int,
    queue: int,
    start: int,
    stop: int,
) -> None:
    """A 3 x 3 convolution with the border repeated. With `least` 0 it ends in a ReLU.

    `start` and `stop` count pairs of rows, which take four products of rows in place of six (Winograd's
    F(2, 3), as in Lavin and Gray, 2016). The taps are in the order block, TERMS, pair, dx.
    """
    stop = distribute(queue, start, stop)
    terms = np.empty((4, source.shape[1], source.shape[2]), np.int32)
    for y in range(2 * start, 2 * stop, 2):
        if not any_active(tiles, y):
            continue
        _combine_rows(source, y, tiles, terms)
        lower = min(y + 1, len(out) - 1)
        for x in range(0, width, WIDTH):
            if not tile_at(tiles, y, x):
                continue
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
def halve(source: Array, out: Array, tiles: Array, width: int, queue: int, start: int, stop: int) -> None:
    """The mean of each 2 x 2, with the border repeated where a side is odd. `width` is that of `out`.

    Where `source` is not active, `add_doubled` has since changed it, so those lanes of `out` are kept.
    """
    stop = distribute(queue, start, stop)
    for y in range(start, stop):
        if not any_active(tiles, 2 * y):
            continue
        for x in range(0, width, WIDTH):
            first, second = tile_at(tiles, 2 * y, 2 * x), tile_at(tiles, 2 * y, 2 * x + WIDTH)
            if not (first or second):
                continue
            for pair in range(out.shape[1]):
                upper = offset(source, 2 * y, pair, 2 * x)
                lower = offset(source, min(2 * y + 1, len(source) - 1), pair, 2 * x)
                left = towards(pairs.load(source, upper), pairs.load(source, lower), 1)
                right = towards(pairs.load(source, upper + WIDTH), pairs.load(source, lower + WIDTH), 1)
                (even, odd), at = pairs.deinterleaved(left, right), offset(out, y, pair, x)
                new, old = towards(even, odd, 1), pairs.load(out, at)
                pairs.store(out, at, pairs.spliced(new if first else old, new if second else old))
        _repeat_ends(out, y, width)


@inline
def _around(source: Array, y: int, pair: int, x: int) -> tuple[Words, Words, Words]:
    """Of `source` at twice its height, row `y`: the vectors from x / 2 - 1, x / 2 and x / 2 + 1 on."""
    near = offset(source, y >> 1, pair, x >> 1)
    far = offset(source, min(max((y >> 1) + 2 * (y & 1) - 1, 0), len(source) - 1), pair, x >> 1)
    return (
        towards(pairs.load(source, near - 1), pairs.load(source, far - 1), 2),
        towards(pairs.load(source, near), pairs.load(source, far), 2),
        towards(pairs.load(source, near + 1), pairs.load(source, far + 1), 2),
    )


@kernel
def add_doubled(
    coarse: Array, skip: Array, tiles: Array, width: int, queue: int, start: int, stop: int
) -> None:
    """skip = ReLU(skip + `coarse` enlarged). `width` is that of `skip`."""
    stop = distribute(queue, start, stop)
    for y in range(start, stop):
        if not any_active(tiles, y):
            continue
        for x in range(0, width, 2 * WIDTH):
            first, second = tile_at(tiles, y, x), tile_at(tiles, y, x + WIDTH)
            if not (first or second):
                continue
            for pair in range(skip.shape[1]):
                (before, middle, after), at = _around(coarse, y, pair, x), offset(skip, y, pair, x)
                left, right = pairs.interleaved(towards(middle, before, 2), towards(middle, after, 2))
                if first:
                    pairs.store(skip, at, pairs.rectified_sum(pairs.load(skip, at), left))
                if second:
                    pairs.store(skip, at + WIDTH, pairs.rectified_sum(pairs.load(skip, at + WIDTH), right))
        _repeat_ends(skip, y, width)


@kernel
def to_pixels(
    ratio: Array, cells: Array, own: int, shift: int, log_odds: Array, queue: int, start: int, stop: int
) -> None:
    """log_odds = the first channel of `cells`, enlarged, + own / 2^15 * the pixel's clipped ratio + shift."""
    stop = distribute(queue, start, stop)
    for y in range(start, stop):
        for x in range(0, ratio.shape[1], 2 * WIDTH):
            before, middle, after = _around(cells, y, 0, x)
            enlarged = towards(pairs.firsts(middle, middle), pairs.firsts(before, after), 2)
            clipped = pairs.clipped(
                pairs.load_row(ratio, (y, x)), LEAST_RATIO * LOG_ODDS_UNIT, MOST_RATIO * LOG_ODDS_UNIT
            )
            pairs.store_row(log_odds, (y, x), pairs.plus(enlarged, pairs.scaled(clipped, own, shift)))


@kernel
def light_changes(outputs: Array, measures: Array, out: Array, queue: int, start: int, stop: int) -> None:
    """0, but where the third output is positive: -1 if the frame is darker than the background, else 1."""
    stop = distribute(queue, start, stop)
    width = out.shape[1]
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            log_odds, sign = pairs.unpacked(outputs, y, 1, x)[0], lanes.spread(0)
            if some(log_odds > 0):
                is_darker = load(measures, (y, COLOR, x)) < load(measures, (y, KNOWN_COLOR, x))
                sign = where(log_odds > 0, where(is_darker, -1, 1), 0)
            store(out, (y, x), sign)
