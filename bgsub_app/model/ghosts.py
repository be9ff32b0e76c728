"""Ghosts that the network has missed, as it sees nearby texture and not a whole outline."""

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.outlines import own_outline, regions
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_app.model.update import absorb
from bgsub_kernels.cells import COLOR, DIFFERENCE, KNOWN_COLOR

# Seconds between checks, and of foreground before a cell is checked.
_EVERY = 0.3
# The share of a region's outline that must be the background's own.
_OWN_OUTLINE = 0.7
# A ghost is as still as the scene: at most this share of it changes by so many grey levels more than usual.
# Someone in a doorway has the background's outline too.
_MOST_MOVING, _MOVED = 0.02, 8


def remove_ghosts(model: Model, frame: WorkingFrame) -> None:
    """Take in each region of lasting foreground that has its outline in the background, not in the frame."""
    scene = model.scene
    if not scene.is_due(_EVERY, frame.interval):
        return
    ghosts = np.zeros_like(scene.foreground)
    for (rows, columns), region in regions(scene.foreground):
        if _share(scene.rest[rows, columns] < _EVERY, region) > 0.5:
            continue
        seen, known = (frame.measures[rows, first : first + 3, columns] for first in (COLOR, KNOWN_COLOR))
        moved = np.abs(seen - scene.history[rows, :3, columns]).sum(1)
        if _share(moved > 2 * scene.baselines[rows, DIFFERENCE, columns] + _MOVED, region) > _MOST_MOVING:
            continue
        if own_outline(known.swapaxes(1, 2), seen.swapaxes(1, 2), region) > _OWN_OUTLINE:
            ghosts[rows, columns] |= cv2.dilate(region, np.ones((5, 5), np.uint8))
    if ghosts.any():
        absorb(model, frame, ghosts)


def _share(flags: Array, region: Array) -> float:
    return cv2.mean(flags.view(np.uint8), region)[0]
