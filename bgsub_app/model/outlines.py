"""Which of two pictures has an object where they differ.

An object has an edge along its outline, and the scene behind it continues its surroundings without one.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from bgsub_app.images import Array

DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
"""An outline is sought this far to either side of a region's border."""
# Pixels. Smaller regions have too short an outline to judge.
_LEAST_AREA = 30
# Grey levels. No edge counts for more than one of this height.
_CLEAR_EDGE = 20
# A place is on the outline if each side has this share of the window around it.
_BOTH_SIDES = 0.2
_AROUND = np.ones((3, 3), np.uint8)

Box = tuple[slice, slice]


def regions(mask: Array) -> Iterator[tuple[Box, Array]]:
    """A window around each region of a uint8 mask, and the region in it, without holes."""
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline) >= _LEAST_AREA:
            x, y, width, height = cv2.boundingRect(outline)
            left, top = max(x - len(DISC), 0), max(y - len(DISC), 0)
            box = np.s_[top : y + height + len(DISC), left : x + width + len(DISC)]
            region = np.zeros(mask[box].shape, np.uint8)
            cv2.drawContours(region, [outline], -1, (1,), cv2.FILLED, offset=(-left, -top))
            yield box, region


def own_outline(one: Array, other: Array, region: Array) -> float:
    """From 0 to 1: the share of the pictures' differing edge around `region` that is in `one`."""
    sides = region, 1 - cv2.dilate(region, _AROUND)
    counts = [cv2.boxFilter(side, cv2.CV_32F, DISC.shape) for side in sides]
    on_outline = np.flatnonzero(np.minimum(*counts) > _BOTH_SIDES)

    def step(picture: Array) -> Array:
        """The step between the means on either side of the outline, in which texture cancels."""
        inside, outside = (
            cv2.boxFilter(cv2.copyTo(picture, side), cv2.CV_32F, DISC.shape)
            .reshape(-1, 3)
            .take(on_outline, 0)
            / count.take(on_outline)[:, None]
            for side, count in zip(sides, counts, strict=True)
        )
        return np.asarray(inside - outside)

    own = step(one)
    edge = own - step(other)
    # Each place votes alike, or one strong edge behind the object would outvote its whole outline.
    energy = (edge * edge).sum(1)
    votes, weights = ((own * edge).sum(1) / (energy + 1)).clip(0, 1), np.minimum(energy, _CLEAR_EDGE**2)
    return float(votes @ weights / (weights.sum() + 1))
