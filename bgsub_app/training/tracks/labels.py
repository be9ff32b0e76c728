"""What a real sequence's labels tell of its objects. `codes` number the regions of each frame anew."""

import numpy as np

from bgsub_app.images import Array
from bgsub_app.training.tracks.truth import MOST_OBJECTS

NEAR = 1.0  # seconds from a merge or a split, in which a region surely holds several
LEAST_RATIO = 0.2  # of the areas of two regions that merge: a smaller one is a part
GAINED = 0.02  # of a region: it moves if so much was background a quarter of a second ago


def moving(codes: Array, fps: float) -> Array:
    """Frames x codes."""
    is_moving, lag = np.zeros((len(codes), 256), bool), max(round(fps / 4), 1)
    for frame in range(lag, len(codes)):
        now = codes[frame]
        gained, areas = (
            np.bincount(each, minlength=256) for each in (now[codes[frame - lag] == 0], now.ravel())
        )
        is_moving[frame] = gained > GAINED * areas
    return is_moving[:, :MOST_OBJECTS]


def members(codes: Array, times: Array) -> Array:
    """Frames x codes, by the regions' merges and splits: 1; 2 for several; or 0 if that is unknown."""
    since, until = (_since_merge(codes[::way], times[::way])[::way] for way in (1, -1))
    nearest = np.minimum(since, until)
    return np.select([nearest < NEAR, np.isinf(nearest)], [2, 1]).astype(np.uint8)


def _since_merge(codes: Array, times: Array) -> Array:
    """Seconds since each region came of a merge. It is infinite for one that has been alone since a split."""
    since, ages = np.full((len(codes), MOST_OBJECTS), np.inf), np.zeros(MOST_OBJECTS)
    for frame in range(1, len(codes)):
        before, now = codes[frame - 1 : frame + 1]
        both = (before > 0) & (now > 0) & (np.maximum(before, now) < MOST_OBJECTS)
        common = np.zeros((MOST_OBJECTS, MOST_OBJECTS))
        np.add.at(common, (before[both], now[both]), 1)
        came, went = (common > LEAST_RATIO * common.max(axis, keepdims=True) for axis in (0, 1))
        elapsed, main = abs(times[frame] - times[frame - 1]), common.argmax(0)
        goes_on = (came.sum(0) == 1) & (went.sum(1)[main] == 1)
        # Parts of one object, on both sides of a post, are apart only briefly.
        is_sure = (came & (ages[:, None] > NEAR / 2)).sum(0) > 1
        merged = np.where(is_sure, 0, NEAR)
        since[frame] = np.select(
            [goes_on, came.sum(0) > 1], [since[frame - 1, main] + elapsed, merged], np.inf
        )
        ages = goes_on * (ages[main] + elapsed)
    return since
