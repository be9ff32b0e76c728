"""Camera shake: the translation that lays a frame on the background."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import to_level
from bgsub_kernels.jit import Array, Scalar, inline, kernel

# The frame is judged in TILES x TILES parts, of which most must agree: an object cannot drag it along.
TILES = 4
ROWS_A_TILE = 6
# Less than this is not worth the blur of resampling.
LEAST_SHIFT = 0.15


@kernel
def _mismatch(planes: Array, look: Array, reach: int, dy: int, dx: int, tiles: Array) -> float:
    """Fill `tiles` with the logarithm of each tile's absolute difference, less its mean; return their sum."""
    height, width = look.shape[0] - 2 * reach, (look.shape[2] - 2 * reach) // TILES
    for tile in range(TILES * TILES):
        left, total = reach + tile % TILES * width, 0
        for row in range(ROWS_A_TILE):
            y = reach + (tile // TILES * ROWS_A_TILE + row) * height // (TILES * ROWS_A_TILE)
            seen, known = planes[y + dy, 0, left + dx :], look[y, 0, left:]
            offset = np.int32(0)
            for x in range(width):
                offset = np.int32(offset + seen[x] - known[x])
            offset, part = np.int32(offset // width), np.int32(0)
            for x in range(width):
                part = np.int32(part + abs(np.int32(np.int32(seen[x]) - np.int32(known[x]) - offset)))
            total += part
        tiles[tile] = np.log(total + 0.5 * width * ROWS_A_TILE)
    return float(tiles.sum())


@inline
def _vertex(before: float, middle: float, after: float) -> float:
    """Where the parabola through three squared mismatches is least."""
    before, after = np.exp(2 * (before - middle) / TILES**2), np.exp(2 * (after - middle) / TILES**2)
    return min(max((before - after) / max(2 * (before + after - 2), 1e-6), -0.5), 0.5)


@kernel
def find_shift(planes: Array, look: Array) -> tuple[float, float]:
    """(dy, dx) such that the frame at (y + dy, x + dx) shows the background's (y, x)."""
    reach = min(look.shape[0], look.shape[2]) // 12
    if reach < 3:
        return 0.0, 0.0
    unmoved, moved = np.empty(TILES * TILES), np.empty(TILES * TILES)
    least = _mismatch(planes, look, reach, 0, 0, unmoved)
    y = x = 0
    for step in (reach // 4, 1):
        improved = step > 0
        while improved:
            improved = False
            for dy, dx in ((y - step, x), (y + step, x), (y, x - step), (y, x + step)):
                if max(abs(dy), abs(dx)) < reach:
                    mismatch = _mismatch(planes, look, reach, dy, dx, moved)
                    if mismatch < least:
                        least, y, x, improved = mismatch, dy, dx, True
    if y or x:
        _mismatch(planes, look, reach, y, x, moved)
        better, worse = (moved < unmoved - 0.03).sum(), (moved > unmoved + 0.03).sum()
        if better < max(TILES * TILES // 3, 3 * worse):
            return 0.0, 0.0
    above, below = _mismatch(planes, look, reach, y - 1, x, moved), _mismatch(planes, look, reach, y + 1, x, moved)
    left, right = _mismatch(planes, look, reach, y, x - 1, moved), _mismatch(planes, look, reach, y, x + 1, moved)
    if min(above + below, left + right) - 2 * least < 0.05 * TILES**2:  # too little texture to tell
        return float(y), float(x)
    fine_y, fine_x = y + _vertex(above, least, below), x + _vertex(left, least, right)
    return (fine_y, fine_x) if max(abs(fine_y), abs(fine_x)) > LEAST_SHIFT else (0.0, 0.0)


@kernel
def shifted(planes: Array, dy: Scalar, dx: Scalar, out: Array, start: int, stop: int) -> None:
    """out(y, x) = planes(y + dy, x + dx), bilinear. What would come from outside the frame is left as it is."""
    height, _, width = planes.shape
    top, left = int(np.floor(dy)), int(np.floor(dx))
    down, across = f32(dy - top), f32(dx - left)
    below, beside = int(down > 0), int(across > 0)
    first, last = max(-left, 0), min(width - left - beside, width)
    for y in range(max(start, -top), min(stop, height - top - below)):
        for channel in range(3):
            upper, lower = planes[y + top, channel, first + left :], planes[y + top + below, channel, first + left :]
            upper_next, lower_next, row = upper[beside:], lower[beside:], out[y, channel, first:last]
            for x in range(last - first):
                near = f32(upper[x]) + down * (f32(lower[x]) - f32(upper[x]))
                far = f32(upper_next[x]) + down * (f32(lower_next[x]) - f32(upper_next[x]))
                row[x] = to_level(near + across * (far - near))
