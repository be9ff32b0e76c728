"""Starting afresh when the background no longer describes the view, and going back when that view returns."""

import math
from copy import deepcopy

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.illumination import Light
from bgsub_app.model.state import Learned, Model, WorkingFrame
from bgsub_kernels.scene_change import changed_share

# Grey levels. A pixel further than this and three sigmas from the background has changed.
_CHANGED = 8
# Below this share of changed pixels the view counts as the same, without comparing the pictures.
_SOME = 0.1
# Below this share, as in traffic, the pictures are compared only from time to time.
_MUCH = 0.25
# Seconds between those times.
_EVERY = 0.25
# Pictures are compared at this size, in square tiles of this side.
_SIZE, _TILE = (128, 96), 8
# A tile is in place if its detail correlates this well, or if it is within half of _CHANGED.
_CORRELATED = 0.85
# The view is gone below this share of tiles in place: even an animal at the lens leaves a corner.
_GONE = 0.04
# A peak of phase correlation stronger than this, and further out than this many pixels, is a pan.
_PAN_STRENGTH, _PAN_PIXELS = 0.2, 2.5
# Seconds for which the view must stay changed, as something may only be passing the lens.
_PATIENCE = 0.8
# A frame this many times as bright as the background shows more than the model knows. The second factor
# is for a model of under _YOUNG frames, whose camera may still be waking.
_OVEREXPOSED, _OVEREXPOSED_WHEN_YOUNG, _YOUNG = 2.5, 1.4, 16
# If the relit background correlates less well with the frame, it was too dark to have been learned.
_VISIBLE = 0.7
# Grey levels: the first spread of a relit background, whose noise has been amplified.
_RELIT_SIGMA = 6


def follow_scene(model: Model, frame: WorkingFrame) -> bool:
    """Replace what has been learned if the view has changed, and say whether it has been."""
    scene, settings = model.scene, model.settings
    limit = _OVEREXPOSED if int(model.mixture.frames) >= _YOUNG else _OVEREXPOSED_WHEN_YOUNG
    is_overexposed = frame.light is not None and frame.light.brightness > limit
    is_due = scene.changed_for or model.former or scene.is_due(_EVERY, frame.interval)
    least = _SOME if is_due else _MUCH
    if not is_overexposed and changed_share(frame.planes, scene.background, _CHANGED) < least:
        scene.changed_for[...] = 0
        return False
    seen, known = small(frame.original), small(scene.background)
    in_place = _in_place(seen, known)
    former = model.former and model.former.scene
    if former and _in_place(seen, small(former.background)) > max(in_place, 0.5):
        model.learned, model.former = model.former or model.learned, None
    elif frame.light and is_overexposed:
        model.learned = _relit(model, frame.light)
    elif in_place < _GONE or has_panned(seen, known):
        scene.changed_for += min(frame.interval, _PATIENCE / 2)
        if scene.changed_for <= _PATIENCE:
            return False
        if not former or former.age < scene.age:  # a long pan must not push out the view that it left
            model.former = model.learned
        model.learned = Learned.of(frame.original, True, settings)
    else:
        scene.changed_for[...] = 0
        return False
    scene.changed_for[...] = 0
    return True


def small(planes: Array) -> Array:
    """Float32 `[y, x, channel]`, of the size at which pictures are compared."""
    halved = cv2.resize(
        cv2.merge([planes[:, channel] for channel in range(3)]), np.multiply(_SIZE, 2).tolist()
    )
    return cv2.resize(halved, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)


def _in_place(seen: Array, known: Array) -> float:
    """The share of tiles that show the same, in the same light or in another."""

    def tiles(values: Array) -> Array:
        return cv2.resize(values, None, fx=1 / _TILE, fy=1 / _TILE, interpolation=cv2.INTER_AREA)

    a, b = (each[..., 0] - cv2.blur(each[..., 0], (5, 5)) for each in (seen, known))
    correlated = tiles(a * b) > _CORRELATED * np.sqrt(tiles(a * a) * tiles(b * b)) + 0.1
    return float(np.mean(correlated | (tiles(cv2.absdiff(seen, known)).max(2) < _CHANGED / 2)))


def has_panned(seen: Array, known: Array) -> bool:
    """Whether the frame matches the background best at a distance. An object does not cause that."""
    window = cv2.createHanningWindow(_SIZE, cv2.CV_32F)
    shift, strength = cv2.phaseCorrelate(seen[..., 0].copy(), known[..., 0].copy(), window)
    return math.hypot(*shift) > _PAN_PIXELS and strength > _PAN_STRENGTH


def _relit(model: Model, light: Light) -> Learned:
    """A model of the brighter frame, and of the old background, relit, wherever something hides that."""
    mixture, scene = deepcopy(model.mixture), model.scene
    light.follow(mixture.state, scene.background, np.ones_like(scene.foreground), 1, model.bands)
    lit = mixture.background(model.settings)[:, :3]
    error = cv2.blur(np.abs(light.planes - lit.astype(np.float32)).sum(1), (5, 5))
    hidden = cv2.dilate(
        (error > 2 * np.median(error) + 2 * _CHANGED).view(np.uint8), np.ones((9, 9), np.uint8)
    )
    before, after = (each[:, 0].copy() for each in (lit, light.planes))
    if before.std() < 1 or cv2.matchTemplate(before, after, cv2.TM_CCOEFF_NORMED).item() < _VISIBLE:
        return Learned.of(light.planes, True, model.settings)
    learned = Learned.of(np.where(hidden[:, None], lit, light.planes), True, model.settings)
    learned.trust(int(mixture.frames), _RELIT_SIGMA)
    return learned
