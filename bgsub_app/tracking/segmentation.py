"""A frame's connected regions, together with the pixels that make up each."""

from typing import NamedTuple

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.settings import Settings
from bgsub_app.tracking.inputs import Foreground, layout
from bgsub_kernels.tracking import runs as kernels
from bgsub_kernels.tracking.tables import BODY

MAX_REGIONS = 1000  # a frame: the largest are kept, which bounds the cost of a blizzard
CORE = 0.9  # the quantile of the pixels' depths in the mask that stands for an animal's half-width
THIN = 1 / 3  # of that: the most for a part that is not its body


class Segmentation(NamedTuple):
    """`bodies` are records, the largest first. `labels` has one more than each pixel's index there, or 0."""

    bodies: Array
    labels: Array


NO_REGIONS = Segmentation(np.zeros(0, BODY), np.zeros((1, 1), np.int16))


def segment(result: Foreground, settings: Settings) -> Segmentation:
    """The 8-connected regions that cover at least `min_area`. None lies in two arenas."""
    mask = result.working_mask
    if not mask.any():  # as in most frames, which then need no probabilities
        return NO_REGIONS
    (height, width), zones = mask.shape, layout(settings.zones, mask.shape)
    runs = np.empty((height * (width + 1) // 2, 4), np.int32)
    count, components = kernels.find((_opened(mask) if settings.population else mask) & zones.inside, runs)
    runs, bodies = runs[:count], np.zeros(components, BODY)
    kernels.measure(runs, result.working_posterior, result.working_planes, zones.arenas, bodies)
    large = np.count_nonzero(bodies["area"] >= settings.min_area * mask.size)
    order = (-bodies["area"]).argsort(kind="stable")[: min(large, MAX_REGIONS)]
    numbers, labels = np.zeros(components, np.int16), np.zeros(mask.shape, np.int16)
    numbers[order] = np.arange(1, len(order) + 1)
    kernels.paint(runs, numbers, labels)
    return Segmentation(bodies.take(order), labels)


def _opened(mask: Array) -> Array:
    """Animals of one kind, without what is far thinner than they are: tails, legs and cables."""
    depths = cv2.distanceTransform(mask, cv2.DIST_L1, cv2.DIST_MASK_3, dstType=cv2.CV_8U)
    side = 2 * int(THIN * np.quantile(depths[mask > 0], CORE)) + 1
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
