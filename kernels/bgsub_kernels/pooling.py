"""Pooling weighted cues over windows of cells, and bringing their sum back to pixels."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.cues import LEAST_RATIO, MOST_RATIO
from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, to_log_odds
from bgsub_kernels.jit import Array, Scalar, kernel
from bgsub_kernels.lanes import WIDTH, spread
from bgsub_kernels.rows import load, store, within


@kernel
def pool(values: Array, window: int, total: Array, start: int, stop: int) -> None:
    """total += the mean of `values` over `window` x `window` cells, with the border repeated."""
    (height, width), reach = values.shape, window // 2
    columns = np.zeros(width + 2 * reach + WIDTH, np.float32)
    for y in range(start, stop):
        for x in range(0, width, WIDTH):
            down = spread(0)
            for row in range(y - reach, y + reach + 1):
                down += load(values, (min(max(row, 0), height - 1), within(x, width)))
            store(columns, (reach + within(x, width),), down)
        for x in range(reach):
            columns[x], columns[reach + width + x] = columns[reach], columns[reach + width - 1]
        for x in range(0, width, WIDTH):
            across = spread(0)
            for offset in range(window):
                across += load(columns, (x + offset,))
            store(total, (y, x), load(total, (y, x)) + across * (1 / (window * window)))


@kernel
def to_pixels(
    ratio: Array, cells: Array, own: Scalar, bias: Scalar, log_odds: Array, start: int, stop: int
) -> None:
    """log_odds = `cells`, enlarged bilinearly, + own * the pixel's clipped likelihood ratio + bias."""
    height, width = cells.shape
    mixed, wide = np.empty(width + 2, np.float32), np.empty(2 * width, np.float32)
    for y in range(start, stop):
        near, far = cells[y // 2], cells[min(max(y // 2 + (1 if y % 2 else -1), 0), height - 1)]
        for x in range(width):
            mixed[x + 1] = f32(0.75) * near[x] + f32(0.25) * far[x] + bias
        mixed[0], mixed[-1] = mixed[1], mixed[-2]
        for x in range(width):
            wide[2 * x] = f32(0.75) * mixed[x + 1] + f32(0.25) * mixed[x]
            wide[2 * x + 1] = f32(0.75) * mixed[x + 1] + f32(0.25) * mixed[x + 2]
        for x in range(ratio.shape[1]):
            clipped = clip(f32(ratio[y, x]) * f32(1 / LOG_ODDS_UNIT), LEAST_RATIO, MOST_RATIO)
            log_odds[y, x] = np.int32(to_log_odds(wide[x] + own * clipped))
