"""Sums over windows of cells, and bringing the pooled cues back to pixels."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.cues import CROWD, LEAST_RATIO, MOST_RATIO
from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, to_log_odds
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, where
from bgsub_kernels.rows import load_pairs, store, within


@inline
def _repeat_ends(row: Array, reach: int) -> None:
    """Fill `reach` places at each end of a row with the value next to them."""
    for x in range(reach):
        row[x], row[row.size - 1 - x] = row[reach], row[row.size - 1 - reach]


@kernel
def count_crowd(ratio: Array, crowd: Array, start: int, stop: int) -> None:
    """How many cells around each have a positive `ratio` at their first pixel, with the border repeated."""
    (height, width), reach = crowd.shape, CROWD // 2
    recent, padded = np.zeros((CROWD, width), np.uint8), np.zeros(width + 2 * reach, np.uint8)
    columns, flagged = padded[reach:], np.empty(width, np.uint8)
    for row in range(start - reach, stop + reach):
        y, oldest = 2 * min(max(row, 0), height - 1), recent[row % CROWD]
        for column in range(0, width, WIDTH):
            x = within(column, width)
            store(flagged, (x,), where(load_pairs(ratio, (y, 2 * x))[0] > 0, 1, 0))
        for x in range(width):
            columns[x], oldest[x] = columns[x] + flagged[x] - oldest[x], flagged[x]
        if row >= start + reach:
            _repeat_ends(padded, reach)
            for x in range(width):
                count = np.uint8(0)
                for offset in range(CROWD):
                    count = np.uint8(count + padded[x + offset])
                crowd[row - reach, x] = count


@inline
def _add_both(first: Array, second: Array, total: Array, width: int) -> None:
    for x in range(width):
        total[x] += first[x] + second[x]


@kernel
def pool(values: Array, window: int, bias: Scalar, total: Array, start: int, stop: int) -> None:
    """total += bias + the mean of `values` over `window` x `window` cells, with the border repeated."""
    (height, width), reach = values.shape, window // 2
    padded, sums = np.empty(width + 2 * reach, np.float32), np.empty(width, np.float32)
    columns, share = padded[reach:], f32(1 / (window * window))
    for y in range(start, stop):
        for x in range(width):
            columns[x] = values[y, x]
        for step in range(1, reach + 1):
            _add_both(values[max(y - step, 0)], values[min(y + step, height - 1)], columns, width)
        _repeat_ends(padded, reach)
        for x in range(width):
            sums[x] = columns[x]
        for step in range(1, reach + 1):
            _add_both(padded[reach - step :], padded[reach + step :], sums, width)
        for x in range(width):
            total[y, x] += share * sums[x] + bias


@kernel
def to_pixels(
    ratio: Array, cells: Array, own: Scalar, shift: Scalar, log_odds: Array, start: int, stop: int
) -> None:
    """log_odds = `cells`, enlarged bilinearly, + own * the pixel's clipped likelihood ratio + shift."""
    height, width = cells.shape
    mixed, wide = np.empty(width + 2, np.float32), np.empty(2 * width, np.float32)
    for y in range(start, stop):
        near, far = cells[y // 2], cells[min(max(y // 2 + (1 if y % 2 else -1), 0), height - 1)]
        for x in range(width):
            mixed[x + 1] = f32(0.75) * near[x] + f32(0.25) * far[x] + shift
        _repeat_ends(mixed, 1)
        for x in range(width):
            wide[2 * x] = f32(0.75) * mixed[x + 1] + f32(0.25) * mixed[x]
            wide[2 * x + 1] = f32(0.75) * mixed[x + 1] + f32(0.25) * mixed[x + 2]
        for x in range(ratio.shape[1]):
            clipped = clip(f32(ratio[y, x]) * f32(1 / LOG_ODDS_UNIT), LEAST_RATIO, MOST_RATIO)
            log_odds[y, x] = np.int32(to_log_odds(wide[x] + own * clipped))
