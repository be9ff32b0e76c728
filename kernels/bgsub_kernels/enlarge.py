"""From log-odds at the working size to a mask or probabilities at the input's size."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.jit import Array, Scalar, inline, kernel


@inline
def _neighbours(position: int, small: int, large: int) -> tuple[Scalar, Scalar, Scalar]:
    """The two samples around a pixel's centre, and the share of the second."""
    centre = min(max((position + 0.5) * small / large - 0.5, 0.0), small - 1.0)
    return np.uint32(centre), np.uint32(min(centre + 1, small - 1.0)), f32(centre - int(centre))


@kernel
def look_up_enlarged(log_odds: Array, table: Array, floor: int, out: Array) -> None:
    """out = table[bilinear(log_odds) + 32768]. `out` starts as 0, the table's value below `floor`."""
    (rows, columns), (height, width) = log_odds.shape, out.shape
    lefts, rights = np.empty(width, np.uint32), np.empty(width, np.uint32)
    shares, row = np.empty(width, np.float32), np.empty(columns, np.float32)
    for x in range(width):
        lefts[x], rights[x], shares[x] = _neighbours(x, columns, width)
    for y in range(height):
        upper, lower, share = _neighbours(y, rows, height)
        for x in range(columns):
            above = f32(log_odds[upper, x])
            row[x] = above + share * (f32(log_odds[lower, x]) - above) + f32(32768.5)
        for first in range(0, width, 128):
            last = min(first + 128, width)
            near, reached = row[lefts[first] : rights[last - 1] + 1], False
            for x in range(near.size):
                reached |= near[x] >= f32(floor + 32768)
            if reached:
                for x in range(np.uint32(first), np.uint32(last)):
                    left = row[lefts[x]]
                    out[y, x] = table[np.uint32(left + shares[x] * (row[rights[x]] - left))]


@kernel
def look_up(log_odds: Array, table: Array, out: Array) -> None:
    """The same at an equal size, for flat arrays. NumPy would first widen every index to 64 bits."""
    for i in range(out.size):
        out[i] = table[np.uint32(log_odds[i] + 32768)]
