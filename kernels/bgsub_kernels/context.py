"""The logistic regression over pooled cues.

Pooling is linear, so the cues are weighed first, and only one sum for each window is pooled.
"""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import LOG_ODDS_UNIT, clip, to_log_odds
from bgsub_kernels.jit import Array, Scalar, kernel, widest_vectors

# A pixel's own log-likelihood ratio counts within these bounds.
LEAST_RATIO, MOST_RATIO = -12, 6


@kernel
def weigh(cues: Array, weights: Array, sums: Array, start: int, stop: int) -> None:
    """sums[level] = the sum over cues of weights[cue, level] * cue, for four levels."""
    widest_vectors()
    for y in range(start, stop):
        first, second, third, fourth = sums[0, y], sums[1, y], sums[2, y], sums[3, y]
        sums[:, y] = 0
        for cue in range(cues.shape[1]):
            a, b, c, d = weights[cue, 0], weights[cue, 1], weights[cue, 2], weights[cue, 3]
            for x in range(cues.shape[2]):
                value = cues[y, cue, x]
                first[x] += a * value
                second[x] += b * value
                third[x] += c * value
                fourth[x] += d * value


@kernel
def pool(values: Array, window: int, total: Array, start: int, stop: int) -> None:
    """total += the mean of `values` over `window` x `window` cells, with the border repeated."""
    widest_vectors()
    (height, width), reach = values.shape, window // 2
    columns = np.empty(width + 2 * reach, np.float32)
    inner = columns[reach : reach + width]
    for y in range(start, stop):
        inner[:] = 0
        for row in range(y - reach, y + reach + 1):
            source = values[min(max(row, 0), height - 1)]
            for x in range(width):
                inner[x] += source[x]
        columns[:reach], columns[reach + width :] = inner[0], inner[-1]
        for offset in range(window):
            shifted = columns[offset:]
            for x in range(width):
                total[y, x] += f32(1 / window**2) * shifted[x]


@kernel
def to_pixels(ratio: Array, cells: Array, own: Scalar, bias: Scalar, log_odds: Array, start: int, stop: int) -> None:
    """log_odds = the cells' sum, enlarged bilinearly, + own * the pixel's clipped log-likelihood ratio + bias."""
    widest_vectors()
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
            log_odds[y, x] = to_log_odds(wide[x] + own * clipped)
