"""Ghosts: where something has left, the background has an edge along the outline and the frame has none."""

from numpy import float32 as f32

from bgsub_kernels.jit import Array, Scalar, inline, kernel


@inline
def _cell(planes: Array, y: int, channel: int, x: int) -> Scalar:
    low, right = min(2 * y + 1, planes.shape[0] - 1), min(2 * x + 1, planes.shape[2] - 1)
    upper = f32(planes[2 * y, channel, 2 * x]) + f32(planes[2 * y, channel, right])
    return f32(0.25) * (upper + f32(planes[low, channel, 2 * x]) + f32(planes[low, channel, right]))


@kernel
def measure_outlines(regions: Array, planes: Array, look: Array, sums: Array) -> None:
    """For each region of cells, add up the frame's step across its outline, the background's, and 1."""
    height, width = regions.shape
    for y in range(height):
        for x in range(width):
            region = regions[y, x]
            if region == 0:
                continue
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
