"""Ghosts that the network has missed. It judges from nearby texture, where only a whole outline may tell."""

import cv2
import numpy as np

from bgsub_app.model.outlines import own_outline, regions
from bgsub_app.model.state import Model, Observation
from bgsub_app.model.update import absorb
from bgsub_kernels.features import COLOR, KNOWN_COLOR

# Seconds between checks, and of foreground before a cell is checked.
_EVERY = 0.3
# The share of its outline that must be the background's own.
_OWN_OUTLINE = 0.7


def remove_ghosts(model: Model, frame: Observation) -> None:
    """Take in each region of lasting foreground that has its outline in the background, not in the frame."""
    scene = model.scene
    if float(scene.age) % _EVERY >= frame.interval:
        return
    ghosts = np.zeros_like(scene.foreground)
    for (rows, columns), region in regions(scene.foreground):
        if np.median(scene.rest[rows, columns][region > 0]) < _EVERY:
            continue
        seen, known = (
            cv2.merge([frame.measures[rows, first + channel, columns] for channel in range(3)])
            for first in (COLOR, KNOWN_COLOR)
        )
        if own_outline(known, seen, region) > _OWN_OUTLINE:
            ghosts[rows, columns] |= cv2.dilate(region, np.ones((5, 5), np.uint8))
    if ghosts.any():
        absorb(model, frame, ghosts)
