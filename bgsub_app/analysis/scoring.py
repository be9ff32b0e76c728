"""How well masks and probabilities match labels in CDnet's codes.

255 is foreground; 0 and 50 (shadow) are background; 85 and 170 are not scored.
"""

from dataclasses import dataclass
from math import nan

import numpy as np

from bgsub_app.images import Array

MEASURES = ("recall", "specificity", "fpr", "fnr", "pwc", "precision", "f_measure")

_STEPS = 1000
_BINS = 10
# The easy background, which is most of any video, would hide every error of calibration.
_EASY_BACKGROUND = 0.05


def classes(labels: Array) -> tuple[Array, Array]:
    """Booleans: the foreground and the background. Pixels that are not scored are in neither."""
    return labels == 255, labels <= 50


@dataclass
class Counts:
    """Pixels, pooled over the frames of one sequence."""

    hits: int = 0
    false_alarms: int = 0
    misses: int = 0
    rejections: int = 0

    def add(self, mask: Array, labels: Array) -> None:
        """Count one frame: a mask that is above 0 on foreground, and labels of the same size."""
        found, (front, back) = mask > 0, classes(labels)
        hits, false_alarms = int(np.count_nonzero(found & front)), int(np.count_nonzero(found & back))
        self.hits += hits
        self.false_alarms += false_alarms
        self.misses += int(np.count_nonzero(front)) - hits
        self.rejections += int(np.count_nonzero(back)) - false_alarms

    def measures(self) -> dict[str, float]:
        """CDnet's seven. Those that need a class which the labels never show are NaN."""
        front, back = self.hits + self.misses, self.false_alarms + self.rejections
        errors, found = self.false_alarms + self.misses, self.hits + self.false_alarms
        return {
            "recall": _share(self.hits, front),
            "specificity": _share(self.rejections, back),
            "fpr": _share(self.false_alarms, back),
            "fnr": _share(self.misses, front),
            "pwc": 100 * _share(errors, front + back),
            "precision": self.hits / max(found, 1) if front else nan,
            "f_measure": 2 * self.hits / (front + found) if front else nan,
        }

    @property
    def f_measure(self) -> float:
        """The harmonic mean of precision and recall."""
        return self.measures()["f_measure"]


class Probabilities:
    """A histogram of the posterior for each class, in steps of 0.001 that include their upper ends."""

    def __init__(self) -> None:
        self._pixels, self._foreground, self._stated = np.zeros((3, _STEPS))

    def add(self, posterior: Array, labels: Array) -> None:
        front, back = classes(labels)
        # No figure needs the background of the lowest step, and leaving it out saves most of the time.
        counted = front | back & (posterior > 1 / _STEPS)
        stated = posterior[counted].astype(float)
        steps = (np.ceil(stated * _STEPS).astype(int) - 1).clip(0)
        self._pixels += np.bincount(steps, minlength=_STEPS)
        self._foreground += np.bincount(steps, front[counted], _STEPS)
        self._stated += np.bincount(steps, stated, _STEPS)

    def precision_recall(self) -> tuple[Array, Array]:
        """Both at each threshold from 0.001 to 0.999 that leaves something in the mask."""
        hits, found = (np.cumsum(each[:0:-1])[::-1] for each in (self._foreground, self._pixels))
        defined = (found > 0) & self._foreground.any()
        return hits[defined] / found[defined], hits[defined] / self._foreground.sum()

    def reliability(self) -> tuple[Array, Array, Array]:
        """For each of ten bins that is in use: the mean posterior, the share of foreground, the pixels."""
        bins = np.arange(_STEPS) * _BINS // _STEPS
        first = round(_EASY_BACKGROUND * _STEPS)
        stated, front, pixels = (
            np.bincount(bins[first:], each[first:]) for each in (self._stated, self._foreground, self._pixels)
        )
        used = pixels > 0
        return stated[used] / pixels[used], front[used] / pixels[used], pixels[used]

    def calibration_error(self) -> float:
        """ECE: the mean gap between what the posterior states and what is so."""
        stated, observed, pixels = self.reliability()
        return _share(float(np.abs(stated - observed) @ pixels), float(pixels.sum()))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else nan
