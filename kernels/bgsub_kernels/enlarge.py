"""From log-odds at the working size to a mask or probabilities at the input's size."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import fill
from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, some
from bgsub_kernels.rows import load, store


@inline
def _neighbours(position: int, small: int, large: int) -> tuple[Scalar, Scalar, Scalar]:
    """The two samples around a pixel's centre, and the share of the second."""
    centre = min(max((position + 0.5) * small / large - 0.5, 0.0), small - 1.0)
    return np.uint32(centre), np.uint32(min(centre + 1, small - 1.0)), f32(centre - int(centre))


@kernel
def look_up_enlarged(log_odds: Array, table: Array, floor: int, out: Array) -> None:
    """out = table[bilinear(log_odds) + 32768]. `out` starts as 0, the table's value below `floor`."""
    (rows, columns), (height, width) = log_odds.shape, out.shape
    lefts, shares = np.empty(width, np.uint32), np.empty(width, np.float32)
    row = np.empty(columns + WIDTH, np.float32)
    starts = np.empty(columns + 1, np.uint32)  # the first pixel to the right of each sample
    sample = 0
    for x in range(width):
        lefts[x], _, shares[x] = _neighbours(x, columns, width)
        while sample <= lefts[x]:
            starts[sample], sample = x, sample + 1
    fill(starts[sample:], width)
    for y in range(height):
        upper, lower, share = _neighbours(y, rows, height)
        for first in range(0, columns, WIDTH - 1):  # blocks share their end samples
            above, below = load(log_odds, (upper, first)), load(log_odds, (lower, first))
            between = above + share * (below - above) + 32768.5
            if some(between >= floor + 32768):
                store(row, (first,), between)
                for x in range(starts[first], starts[min(first + WIDTH - 1, columns)]):
                    left = row[lefts[x]]
                    out[y, x] = table[np.uint32(left + shares[x] * (row[lefts[x] + 1] - left))]


@kernel
def look_up(log_odds: Array, table: Array, out: Array) -> None:
    """As `look_up_enlarged`, for flat arrays of one size. NumPy would widen every index to 64 bits."""
    for i in range(out.size):
        out[i] = table[np.uint32(log_odds[i] + 32768)]


@kernel
def threshold(log_odds: Array, floor: Scalar, out: Array) -> None:
    """255 from `floor` up, and else 0, for flat arrays."""
    for i in range(out.size):
        out[i] = 255 if log_odds[i] >= floor else 0
