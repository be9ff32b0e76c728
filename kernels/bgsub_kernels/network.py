"""The layers of the context network, and the way back from cells to pixels.

Activations are float32 `[y, channel, 1 + x]`. A row is `padded(width)` long and repeats its first and last
values to both ends, so a convolution needs no second loop for the border. Weights are
`[block, input channel, tap, BLOCK]`: the BLOCK output channels that are summed at once stay in registers.
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, to_log_odds
from bgsub_kernels.features import LEAST_RATIO, MOST_RATIO
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, Lanes, spread
from bgsub_kernels.rows import load, load_within, prefetch, store, within

BLOCK = 4


def padded(width: int) -> int:
    return max(width, WIDTH) + 2


@inline
def _repeat_ends(out: Array, y: int, width: int) -> None:
    for channel in range(out.shape[1]):
        out[y, channel, 0] = out[y, channel, 1]
        for x in range(width + 1, out.shape[2]):
            out[y, channel, x] = out[y, channel, width]


@inline
def _biases(bias: Array, block: int) -> Lanes:
    return spread(bias[block, 0]), spread(bias[block, 1]), spread(bias[block, 2]), spread(bias[block, 3])


@inline
def _add(sums: Lanes, value: Lanes, taps: Array, at: Scalar) -> Lanes:
    """Unsigned indices spare Numba its test for negative ones."""
    return (
        sums[0] + value * taps[at],
        sums[1] + value * taps[at + np.uint64(1)],
        sums[2] + value * taps[at + np.uint64(2)],
        sums[3] + value * taps[at + np.uint64(3)],
    )


@inline
def _at_least(sums: Lanes, floor: Scalar) -> Lanes:
    return max(sums[0], floor), max(sums[1], floor), max(sums[2], floor), max(sums[3], floor)


@kernel
def project(features: Array, weights: Array, bias: Array, out: Array, start: int, stop: int) -> None:
    """A 1 x 1 convolution and ReLU, from features that are not padded."""
    _, channels, width = features.shape
    gathered, taps = np.empty((channels, WIDTH), np.float32), weights.reshape(-1)
    flat = gathered.reshape(-1)
    for y in range(start, stop):
        for column in range(0, width, WIDTH):
            x = within(column, width)
            for channel in range(channels):
                prefetch(features, (y + 1, channel, x), 1)
                store(gathered, (channel, 0), load(features, (y, channel, x)))
            for block in range(len(weights)):
                prefetch(out, (y + 1, BLOCK * block, x + 1), BLOCK)
                sums, tap = _biases(bias, block), np.uint64(block * channels * BLOCK)
                for channel in range(np.uint64(channels)):
                    sums = _add(sums, load_within(flat, channel * np.uint64(WIDTH)), taps, tap)
                    tap += np.uint64(BLOCK)
                store(out, (y, BLOCK * block, x + 1), _at_least(sums, 0))
        _repeat_ends(out, y, width)


@kernel
def convolve(
    source: Array, weights: Array, bias: Array, floor: Scalar, width: int, out: Array, start: int, stop: int
) -> None:
    """A 3 x 3 convolution with the border repeated. A `floor` of 0 makes it end in a ReLU."""
    height, channels, stride = source.shape
    flat, taps = source.reshape(-1), weights.reshape(-1)
    for y in range(start, stop):
        rows = max(y - 1, 0), y, min(y + 1, height - 1)
        for column in range(0, width, WIDTH):
            x = within(column, width)
            for block in range(len(weights)):
                sums = _biases(bias, block)
                for dy in range(3):
                    at = np.uint64(rows[dy] * channels * stride + x)
                    tap = np.uint64((block * channels * 9 + 3 * dy) * BLOCK)
                    for _ in range(channels):
                        for dx in range(3):
                            value = load_within(flat, at + np.uint64(dx))
                            sums = _add(sums, value, taps, tap + np.uint64(BLOCK * dx))
                        at, tap = at + np.uint64(stride), tap + np.uint64(9 * BLOCK)
                store(out, (y, BLOCK * block, x + 1), _at_least(sums, floor))
        _repeat_ends(out, y, width)


@kernel
def halve(source: Array, width: int, out: Array, start: int, stop: int) -> None:
    """The mean of each 2 x 2, with the border repeated where a side is odd. `width` is that of `out`."""
    for y in range(start, stop):
        for channel in range(out.shape[1]):
            upper, lower = source[2 * y, channel], source[min(2 * y + 1, len(source) - 1), channel]
            row = out[y, channel]
            for x in range(width):
                left, right = upper[2 * x + 1] + lower[2 * x + 1], upper[2 * x + 2] + lower[2 * x + 2]
                row[x + 1] = f32(0.25) * (left + right)
        _repeat_ends(out, y, width)


@inline
def _double_row(source: Array, y: int, channel: int, width: int, mixed: Array, wide: Array) -> None:
    """Row `y` of `source` enlarged bilinearly to twice its size."""
    near = source[y // 2, channel]
    far = source[min(max(y // 2 + (1 if y % 2 else -1), 0), len(source) - 1), channel]
    for x in range(width + 2):
        mixed[x] = f32(0.75) * near[x] + f32(0.25) * far[x]
    for x in range(width):
        wide[2 * x] = f32(0.75) * mixed[x + 1] + f32(0.25) * mixed[x]
        wide[2 * x + 1] = f32(0.75) * mixed[x + 1] + f32(0.25) * mixed[x + 2]


@kernel
def add_doubled(skip: Array, coarse: Array, width: int, start: int, stop: int) -> None:
    """skip = ReLU(skip + `coarse` enlarged bilinearly). `width` is that of `skip`."""
    mixed, wide = np.empty(coarse.shape[2], np.float32), np.empty(width + 1, np.float32)
    for y in range(start, stop):
        for channel in range(skip.shape[1]):
            _double_row(coarse, y, channel, (width + 1) // 2, mixed, wide)
            row = skip[y, channel]
            for x in range(width):
                row[x + 1] = max(row[x + 1] + wide[x], f32(0))
        _repeat_ends(skip, y, width)


@kernel
def to_pixels(
    ratio: Array, cells: Array, own: Scalar, shift: Scalar, log_odds: Array, start: int, stop: int
) -> None:
    """log_odds = the first channel of `cells`, enlarged, + own * the pixel's clipped ratio + shift."""
    width = ratio.shape[1]
    mixed, wide = np.empty(cells.shape[2], np.float32), np.empty(width + 1, np.float32)
    for y in range(start, stop):
        _double_row(cells, y, 0, (width + 1) // 2, mixed, wide)
        for x in range(width):
            clipped = clip(f32(ratio[y, x]) * f32(1 / LOG_ODDS_UNIT), LEAST_RATIO, MOST_RATIO)
            log_odds[y, x] = np.int32(to_log_odds(wide[x] + own * clipped + shift))
