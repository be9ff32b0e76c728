"""Camera shake: the translation that lays a frame on the background."""

import math
from functools import cache

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_kernels import shake as kernels

Shift = tuple[float, float]

# Less than this is not worth the blur of resampling.
_LEAST_SHIFT = 0.15
# A difference in a tile's log mismatch that is more than noise.
_TELLING = 0.03


def find_shift(planes: Array, look: Array) -> Shift:
    """(dy, dx) such that the frame at (y + dy, x + dx) shows the background's (y, x)."""
    reach = min(look.shape[0], look.shape[2]) // 12
    if reach < 4:
        return 0.0, 0.0
    tiles: dict[tuple[int, int], Array] = {}

    @cache
    def mismatch(at: tuple[int, int]) -> float:
        tiles[at] = np.empty(kernels.TILES**2)
        return kernels.mismatch(planes, look, reach, *at, tiles[at])

    def around(at: tuple[int, int], step: int) -> list[tuple[int, int]]:
        y, x = at
        return [(y - step, x), (y + step, x), (y, x - step), (y, x + step)]

    best = 0, 0
    sharp = min(map(mismatch, around(best, 1))) > mismatch(best) + _TELLING
    for step in () if sharp else (reach // 4, 1):
        while (
            better := min(
                [best, *(at for at in around(best, step) if max(map(abs, at)) < reach)], key=mismatch
            )
        ) != best:
            best = better
    if any(best) and not _agreed(tiles[best] - tiles[0, 0]):
        return 0.0, 0.0
    above, below, left, right = (mismatch(at) - mismatch(best) for at in around(best, 1))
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


def has_panned(planes: Array, look: Array) -> bool:
    """Whether the frame matches the background best at a distance. An object does not cause that."""
    seen, known = (cv2.resize(each[:, 0], (96, 72), interpolation=cv2.INTER_AREA) for each in (planes, look))
    window = cv2.createHanningWindow((96, 72), cv2.CV_32F)
    shift, strength = cv2.phaseCorrelate(seen.astype(np.float32), known.astype(np.float32), window)
    return math.hypot(*shift) > 2 and strength > 0.2


def steadied(planes: Array, look: Array, shift: Shift, bands: Bands) -> Array:
    """The frame laid on the background, which fills in what the frame does not cover."""
    if not any(shift):
        return planes
    out = look[:, :3].copy()
    bands.run(kernels.shifted, len(planes), planes, *shift, out)
    return out


def shaken(picture: Array, shift: Shift) -> Array:
    """A map of the steadied frame, moved back onto the frame as it came."""
    dy, dx = map(round, shift)
    if not (dy or dx):
        return picture
    padded = cv2.copyMakeBorder(
        picture, max(dy, 0), max(-dy, 0), max(dx, 0), max(-dx, 0), cv2.BORDER_REPLICATE
    )
    return padded[max(-dy, 0) :, max(-dx, 0) :][: picture.shape[0], : picture.shape[1]].copy()
