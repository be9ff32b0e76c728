"""Whether one video follows on from another, or there is a cut between them."""

from collections import deque
from collections.abc import Iterable
from itertools import islice, pairwise, permutations

import cv2
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array, to_bgr8
from bgsub_app.sources.base import Frame, Source
from bgsub_app.sources.segments.layout import JOIN_SECONDS

FRAMES = 5  # on each side of a seam, which show what is moving there, even if some are repeated
SIZE = 160, 120  # at which pictures are compared
CHANGE = 20  # grey levels: more than noise and a new key frame make
REACH = 25  # pixels across, within which a moving thing is expected a frame later
JUMP = 12  # pixels that change out of the blue: more than a digit of a burnt-in clock
SURGE = 2  # times the most that changes nearby from one frame to the next


def is_cut(first: Source, second: Source, gaps: list[float]) -> bool:
    """By the `gaps` that their clock times may leave, in seconds, or else by their pictures.

    Raises SourceError.
    """
    if first.size != second.size:
        return True
    if any(abs(gap) <= JOIN_SECONDS for gap in gaps):
        return False
    # Times that overlap say nothing: pieces that are cut from a recording may all keep its date.
    return any(gap > 0 for gap in gaps) or _picture_jumps(first, second)


def _picture_jumps(first: Source, second: Source) -> bool:
    """Whether far more changes at the seam than beside it, or what moves stops here and goes on there."""
    first.seek((first.frame_count or 0) - FRAMES)
    before, after = _small(deque(first, FRAMES)), _small(islice(second, FRAMES))
    if not (before and after):
        raise SourceError(f"{first.name}: its end cannot be read")
    seam, ending, beginning = _replaced(before[-1], after[0]), _motion(before), _motion(after)
    usual = cv2.dilate(np.maximum(ending, beginning), np.ones((REACH // 2 + 1,) * 2, np.uint8))
    displaced = min(np.count_nonzero(seam[side == 0]) for side in (ending, beginning))
    return bool(displaced > JUMP or (_nearby(seam) - SURGE * usual).max() > JUMP)


def _small(frames: Iterable[Frame]) -> list[Array]:
    return [cv2.resize(to_bgr8(frame.image), SIZE, interpolation=cv2.INTER_AREA) for frame in frames]


def _motion(pictures: list[Array]) -> Array:
    """For each pixel, the most that change near it from one picture to the next."""
    counts = [_nearby(_changed(*pair)) for pair in pairwise(pictures)]
    return np.asarray(np.max(counts or np.zeros((1, *SIZE[::-1]), np.float32), axis=0))


def _changed(picture: Array, other: Array) -> Array:
    changed: Array = cv2.absdiff(picture, other).max(axis=2) > CHANGE
    return changed.astype(np.uint8)


def _replaced(picture: Array, other: Array) -> Array:
    """Pixels that are unlike all their neighbours in the other picture: a new key frame shifts edges."""
    near = np.ones((3, 3), np.uint8)
    one, two = (
        np.clip(a, cv2.erode(b, near), cv2.dilate(b, near)) for a, b in permutations((picture, other))
    )
    return np.asarray(_changed(picture, one) | _changed(other, two))


def _nearby(changed: Array) -> Array:
    return cv2.boxFilter(changed, cv2.CV_32F, (REACH, REACH), normalize=False)
