"""The discriminative stage: a logistic regression over pooled cues of the generative one."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_kernels import cues, pooling

# Each level pools the one before over this many cells squared: about 6, 14 and 38 pixels across in all.
WINDOWS = (3, 5, 13)
LEVELS = len(WINDOWS) + 1


def cells(planes: Array) -> tuple[int, int]:
    return (planes.shape[0] + 1) // 2, (planes.shape[2] + 1) // 2


def colorfulness(planes: Array) -> float:
    """0 for a grey or merely tinted picture, rising to 1 where chroma varies by three levels."""
    rows = planes[:: max(len(planes) // 16, 1)]
    spread = max(float(cv2.meanStdDev(rows[:, channel])[1][0, 0]) for channel in (1, 2))
    return min(max((spread - 1) / 2, 0.0), 1.0)


@dataclass(frozen=True)
class Evidence:
    """What the cues say of one frame."""

    sums: Array
    """Float32 `[i, y, x]` over cells: one weighted sum of the cues for each row of weights."""
    measures: Array
    shade: Array

    @classmethod
    def of(
        cls,
        planes: Array,
        look: Array,
        ratio: Array,
        usual: Array,
        noise: float,
        weights: Array,
        bands: Bands,
    ) -> Self:
        height, width = cells(planes)
        found = cls(
            np.empty((len(weights), height, width), f32),
            np.empty((height, cues.MEASURES, width), f32),
            np.empty((height, width), np.uint8),
        )
        outputs = found.sums, found.measures, found.shade
        crowd = np.empty_like(found.shade)
        bands.run(pooling.count_crowd, height, ratio, crowd)
        bands.run(cues.describe, height, planes, look, ratio, crowd, usual, f32(noise), weights, *outputs)
        return found


def pooled(sums: Array, bias: float, bands: Bands) -> Array:
    """Each cell's log-odds: the bias plus all levels, each pooled over its window. Works in place.

    Pooling is linear, so the cues were weighed first and only one map for each window is pooled here.
    """
    for level, window in reversed(list(enumerate(WINDOWS))):
        bands.run(
            pooling.pool, sums.shape[1], sums[level + 1], window, f32(0 if level else bias), sums[level]
        )
    total: Array = sums[0]
    return total


def pixel_log_odds(total: Array, ratio: Array, own: float, shift: float, bands: Bands) -> Array:
    """Int16: the cells' `total`, each pixel's `own` term, and the prior's `shift`."""
    log_odds = np.empty_like(ratio)
    bands.run(pooling.to_pixels, len(ratio), ratio, total, f32(own), f32(shift), log_odds)
    return log_odds
