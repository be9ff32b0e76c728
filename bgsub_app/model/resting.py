"""Objects that stay: whether they rest, and the background that they displace."""

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_app.model.update import absorb, is_still
from bgsub_kernels.cells import COLOR, KNOWN_COLOR

# Seconds between checks.
_EVERY = 0.1
# Seconds of foreground after which an object stays, and what lies behind it is kept. A ghost is gone by then.
_STAYING = 5.0
# While more than this share of an object moves, its rest unwinds this many times as fast as time passes.
# Someone who stands and waits moves one part in a hundred.
_MOVING, _UNWINDING = 0.005, 5
# A moving object still joins the background after this many times `rest_seconds`, as a new flag must.
_LONGEST_STAY = 10
# The background that an object displaced is kept for this many times `rest_seconds`.
_KEEP_FOR = 60
# Grey levels over all channels. A background nearer than this to the kept one has not been displaced.
_DISPLACED = 12
# A cell has come back if it is less than this share as far from the kept background as from the present one,
_NEARER = 0.5
# and so are this share of the displaced cells in a window of this many cells squared around it.
_AGREEING, _WINDOW = 0.6, 9


def follow_resting(model: Model, frame: WorkingFrame) -> None:
    """Keep what lies behind objects that stay, and put it back where it shows again."""
    scene, rest_seconds, age = model.scene, model.settings.longest_rest, float(model.scene.age)
    if not scene.is_due(_EVERY, frame.interval):
        return
    colors, since, staying = scene.displaced[:3], scene.displaced[3], min(_STAYING, rest_seconds / 2)
    y, x = np.divmod(np.flatnonzero((scene.rest > staying) | (since > 0)), since.shape[1])
    if not y.size:
        return
    seen, known = (frame.measures[y, first : first + 3, x] for first in (COLOR, KNOWN_COLOR))
    is_new = since[y, x] == 0
    colors[:, y[is_new], x[is_new]], since[y[is_new], x[is_new]] = known[is_new].T, age
    stay = age - since[y, x]

    restless = _is_in_moving_object(model, y, x) & (stay < _LONGEST_STAY * rest_seconds)
    scene.rest[y, x] = np.maximum(scene.rest[y, x] - restless * _UNWINDING * max(_EVERY, frame.interval), 0)
    is_there = scene.foreground[y, x] > 0

    kept = colors[:, y, x].T
    is_displaced = np.abs(known - kept).sum(1) > _DISPLACED
    is_back = is_displaced & (np.abs(seen - kept).sum(1) < _NEARER * np.abs(seen - known).sum(1))
    since[y, x] *= (is_displaced | is_there) & (stay < _KEEP_FOR * rest_seconds)
    if is_back.any():
        votes = np.zeros(since.shape, np.float32)
        votes[y, x] = is_back - _AGREEING * is_displaced
        absorb(model, frame, (votes > 0) & (cv2.blur(votes, (_WINDOW, _WINDOW)) > 0))


def _is_in_moving_object(model: Model, y: Array, x: Array) -> Array:
    scene = model.scene
    count, regions = cv2.connectedComponents(scene.foreground)
    rows, columns = np.divmod(np.flatnonzero(scene.foreground.view(bool)), regions.shape[1])
    numbers = regions[rows, columns]
    moving = np.bincount(numbers, ~is_still(scene, rows, columns), count)
    is_moving: Array = moving > _MOVING * np.bincount(numbers, minlength=count)
    return is_moving.take(regions[y, x].astype(np.intp))
