"""Camera shake: the translation that lays a frame on the background."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import to_level
from bgsub_kernels.jit import Array, Scalar, kernel
from bgsub_kernels.threads import distribute

TILES = 4
ROWS_A_TILE = 6


@kernel
def mismatch(planes: Array, background: Array, margin: int, dy: int, dx: int, tiles: Array) -> float:
    """How badly the frame at (y + dy, x + dx) matches the background, in each of TILES x TILES parts.

    Fills `tiles` with the logarithm of the absolute luma difference about its mean, and returns their mean.
    """
    height, width = background.shape[0] - 2 * margin, (background.shape[2] - 2 * margin) // TILES
    mean = 0.0
    for tile in range(TILES * TILES):
        left, total = margin + tile % TILES * width, 0.5 * width * ROWS_A_TILE
        there, here = np.uint32(left + dx), np.uint32(left)
        for row in range(ROWS_A_TILE):
            y = margin + (tile // TILES * ROWS_A_TILE + row) * height // (TILES * ROWS_A_TILE)
            offset = part = np.int32(0)
            for x in range(np.uint32(width)):
                offset = np.int32(
                    offset + np.int32(planes[y + dy, 0, there + x]) - np.int32(background[y, 0, here + x])
                )
            offset = np.int32(f32(offset) / f32(width))
            for x in range(np.uint32(width)):
                step = np.int32(
                    np.int32(planes[y + dy, 0, there + x]) - np.int32(background[y, 0, here + x]) - offset
                )
                part = np.int32(part + abs(step))
            total += part
        tiles[tile] = np.log(total)
        mean += tiles[tile] / TILES**2
    return mean


@kernel
def shifted(planes: Array, dy: Scalar, dx: Scalar, out: Array, queue: int, start: int, stop: int) -> None:
    """out(y, x) = planes(y + dy, x + dx), bilinear. What would come from outside is left as it is."""
    stop = distribute(queue, start, stop)
    height, _, width = planes.shape
    top, left = int(np.floor(dy)), int(np.floor(dx))
    down, across = f32(dy - top), f32(dx - left)
    below, beside = int(down > 0), int(across > 0)
    first, last = max(-left, 0), min(width - left - beside, width)
    this, next_ = np.uint32(first + left), np.uint32(first + left + beside)
    for y in range(max(start, -top), min(stop, height - top - below)):
        for channel in range(3):
            upper, lower = planes[y + top, channel], planes[y + top + below, channel]
            for x in range(np.uint32(last - first)):
                near = f32(upper[this + x]) + down * (f32(lower[this + x]) - f32(upper[this + x]))
                far = f32(upper[next_ + x]) + down * (f32(lower[next_ + x]) - f32(upper[next_ + x]))
                out[y, channel, np.uint32(first) + x] = np.int32(to_level(near + across * (far - near)))
