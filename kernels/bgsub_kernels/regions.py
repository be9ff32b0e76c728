"""Connected regions of cells, numbered from 1. They are few, so blocks without any are passed over."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.lanes import WIDTH, some, spread
from bgsub_kernels.rows import load, store


@kernel
def find_cores(regions: Array, log_odds: Array, found: Array) -> None:
    """Set `found` for each region in which some log-odds are positive."""
    height, width = regions.shape
    for y in range(height):
        for first in range(0, width, WIDTH):
            if some(load(log_odds, (y, first)) > 0):
                for x in range(first, min(first + WIDTH, width)):
                    found[np.uint32(regions[y, x])] |= log_odds[y, x] > 0


@kernel
def paint(regions: Array, values: Array, cells: Array) -> None:
    """cells = values[regions], where values[0] is 0."""
    height, width = regions.shape
    for y in range(height):
        for first in range(0, width, WIDTH):
            store(cells, (y, first), spread(0))
            if some(load(regions, (y, first)) > 0):
                for x in range(first, min(first + WIDTH, width)):
                    cells[y, x] = values[np.uint32(regions[y, x])]


@inline
def _cell(planes: Array, y: int, channel: int, x: int) -> Scalar:
    low, right = min(2 * y + 1, planes.shape[0] - 1), min(2 * x + 1, planes.shape[2] - 1)
    upper = f32(planes[2 * y, channel, 2 * x]) + f32(planes[2 * y, channel, right])
    return f32(0.25) * (upper + f32(planes[low, channel, 2 * x]) + f32(planes[low, channel, right]))


@inline
def _add_outline(regions: Array, y: int, x: int, planes: Array, look: Array, sums: Array) -> None:
    """For each side of one cell that faces no region."""
    (height, width), region = regions.shape, regions[y, x]
    for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        out_y, out_x, in_y, in_x = y + dy, x + dx, y - 2 * dy, x - 2 * dx
        if not (0 <= out_y < height and 0 <= out_x < width) or regions[out_y, out_x]:
            continue
        if not (0 <= in_y < height and 0 <= in_x < width and regions[in_y, in_x] == region):
            in_y, in_x = y, x
        for c in range(3):
            sums[0, region] += abs(_cell(planes, in_y, c, in_x) - _cell(planes, out_y, c, out_x))
            sums[1, region] += abs(_cell(look, in_y, c, in_x) - _cell(look, out_y, c, out_x))
        sums[2, region] += 1


@kernel
def measure_outlines(regions: Array, planes: Array, look: Array, sums: Array) -> None:
    """For each region, add up the frame's step across its outline, the background's, and 1.

    Where something has left a ghost, the background has an edge along the outline and the frame has none.
    """
    height, width = regions.shape
    for y in range(height):
        for first in range(0, width, WIDTH):
            if some(load(regions, (y, first)) > 0):
                for x in range(first, min(first + WIDTH, width)):
                    if regions[y, x]:
                        _add_outline(regions, y, x, planes, look, sums)
