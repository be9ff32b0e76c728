"""Camera shake: the translation that lays a frame on the background."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_kernels import stabilise as kernels

Shift = tuple[float, float]
Place = tuple[int, int]

# Less than this is not worth the blur of resampling.
_LEAST_SHIFT = 0.15
# A difference in a tile's log mismatch that is more than noise.
_TELLING = 0.03
# The shorter side is this many times the farthest shift.
_REACHES_A_SIDE = 12
# Pixels. A true shift also matches better than one that goes this much further.
_BEYOND = 2
# The steps of the search. Slanting lines in a scene make a slanting valley, which _CROSS cannot follow.
_CROSS = (-1, 0), (1, 0), (0, -1), (0, 1)
_SQUARE = tuple((dy, dx) for dy in range(-2, 3) for dx in range(-2, 3))


def find_shift(planes: Array, background: Array) -> Shift:
    """(dy, dx) such that the frame at (y + dy, x + dx) shows the background's (y, x)."""
    reach = min(background.shape[0], background.shape[2]) // _REACHES_A_SIDE
    if reach < 4:
        return 0.0, 0.0
    tiles: dict[Place, Array] = {}
    means: dict[Place, float] = {}  # quicker than making a `functools.cache` for each frame

    def mismatch(at: Place) -> float:
        if at not in means:
            tiles[at] = np.empty(kernels.TILES**2)
            means[at] = kernels.mismatch(planes, background, reach + _BEYOND - 1, *at, tiles[at])
        return means[at]

    def descend(at: Place, steps: Sequence[Place]) -> Place:
        while True:
            near = ((at[0] + dy, at[1] + dx) for dy, dx in steps)
            better = min([at, *(each for each in near if max(map(abs, each)) < reach)], key=mismatch)
            if better == at:
                return at
            at = better

    best = 0, 0
    if min(map(mismatch, _CROSS)) <= mismatch(best) + _TELLING:
        best = descend(descend(best, [(dy * (reach // 4), dx * (reach // 4)) for dy, dx in _CROSS]), _CROSS)
    if any(best):
        best = descend(best, _SQUARE)
        beyond = best[0] + _BEYOND * int(np.sign(best[0])), best[1] + _BEYOND * int(np.sign(best[1]))
        mismatch(beyond)
        if not all(_agreed(tiles[best] - tiles[other]) for other in ((0, 0), beyond)):
            return 0.0, 0.0
    above, below, left, right = (mismatch((best[0] + dy, best[1] + dx)) - mismatch(best) for dy, dx in _CROSS)
    shift = best[0] + _vertex(above, below), best[1] + _vertex(left, right)
    return shift if max(map(abs, shift)) > _LEAST_SHIFT else (0.0, 0.0)


def _agreed(changes: Array) -> bool:
    """Whether a shift helps all over the frame, and so is not one object dragging it along."""
    better, worse = int((changes < -_TELLING).sum()), int((changes > _TELLING).sum())
    return better >= max(changes.size // 3, 3 * worse)


def _vertex(before: float, after: float) -> float:
    """Where the squared mismatch is least, given how much its logarithm rises one pixel to each side."""
    if before + after < 2 * _TELLING:
        return 0.0
    before, after = math.exp(2 * before), math.exp(2 * after)
    return min(max((before - after) / (2 * (before + after - 2)), -0.5), 0.5)


def warp(planes: Array, background: Array, shift: Shift, bands: Bands) -> Array:
    """The frame laid on the background, which fills in what the frame does not cover."""
    if not any(shift):
        return planes
    out = background[:, :3].copy()
    bands.run(kernels.shifted, len(planes), planes, *shift, out)
    return out


def as_blurred(background: Array, shift: Shift) -> Array:
    """The background, as blurred as a frame that was shifted by a fraction of a pixel and back."""
    down, across = (
        np.array([spill, 1 - 2 * spill, spill]) for spill in (each % 1 * (1 - each % 1) for each in shift)
    )
    blurred = background.copy()
    cv2.sepFilter2D(background[:, 0], -1, across, down, blurred[:, 0])
    return blurred


def unwarp(picture: Array, shift: Shift) -> Array:
    """A map of the stabilised frame, moved back onto the frame as it came."""
    dy, dx = map(round, shift)
    if not (dy or dx):
        return picture
    padded = cv2.copyMakeBorder(
        picture, max(dy, 0), max(-dy, 0), max(dx, 0), max(-dx, 0), cv2.BORDER_REPLICATE
    )
    return padded[max(-dy, 0) :, max(-dx, 0) :][: picture.shape[0], : picture.shape[1]].copy()
