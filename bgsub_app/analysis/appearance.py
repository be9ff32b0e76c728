"""What an object looks like: an ellipse, and a colour histogram for its top, middle and bottom."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_kernels.tracking.division import BANDS

# Grey levels between bins. They are closer where most coats and clothes are: dark, and nearly grey.
LUMA_EDGES = 18, 30, 45, 65, 92, 128, 180
CHROMA_EDGES = 112, 123, 134, 145
BINS = (len(LUMA_EDGES) + 1) * (len(CHROMA_EDGES) + 1) ** 2
COLOR_MEMORY = 2.0  # seconds: long enough to hold both sides of a thing that turns
SHAPE_MEMORY = 0.4  # seconds: a stride, and short enough to follow a car that approaches
TURN_MEMORY = 0.1  # seconds, for the direction of the long axis: an animal turns quickly
STEADY = 0.65  # ratio of areas: after a greater jump it is hidden or touched, and shape is learned slowly
SAME_FORM = 0.75  # ratio of elongations, as variances: about an eighth of a side
SHARED_MEMORY = 5.0  # seconds, for colour in a shared region, where a mistake would feed itself
SLACK = 1.25  # ratio of areas: there, soft edges count twice, so less growth is none

_CHROMA = np.digitize(np.arange(256), CHROMA_EDGES)
_LUMA = np.digitize(np.arange(256), LUMA_EDGES)
_TO_BIN = np.dstack(
    [_LUMA * (len(CHROMA_EDGES) + 1) ** 2, _CHROMA * (len(CHROMA_EDGES) + 1), _CHROMA]
).astype(np.uint8)

Covariance = tuple[float, float, float]


@dataclass(slots=True)
class View:
    """An object's pixels in one frame.

    Attributes:
        covariance: Their xx, xy and yy, in working pixels.
        area: In the input's pixels, with what is hidden behind other objects.
        colors: Float32 counts, bands x BINS.
        own: The share of the area that no other object covers.
    """

    covariance: Covariance
    area: float
    colors: Array
    own: float = 1.0


class Appearance:
    """Running means of an object's views, the latest of which was at `time`."""

    def __init__(self, view: View, time: float) -> None:
        self.covariance, self.area, self.time = view.covariance, view.area, time
        self.counts = view.colors.copy()
        self._axes = _axes(view.covariance)

    def learn(self, view: View, time: float, growth: float | None, at_edge: bool) -> None:
        """`growth` is given in a shared region: the area of all its objects, over what they used to have."""
        elapsed, self.time = time - self.time, time
        shape, color, scale = _step(elapsed, SHAPE_MEMORY), _step(elapsed, COLOR_MEMORY), 1.0
        (major, minor), (new_major, new_minor) = self._axes, _axes(view.covariance)
        # It grows and shrinks as it comes and goes, and with distance, which leaves its proportions alone.
        if at_edge or SAME_FORM <= new_major * minor / (new_minor * major) <= 1 / SAME_FORM:
            shape = _step(elapsed, TURN_MEMORY)
        elif not STEADY <= view.area / self.area <= 1 / STEADY:
            shape = color
        if growth is not None:
            excess = growth / min(max(growth, 1), SLACK)
            scale, shape, color = (
                excess ** (_step(elapsed, SHAPE_MEMORY / 2) * view.own),
                0.0,
                _step(elapsed, SHARED_MEMORY) * view.own,
            )
        cv2.accumulateWeighted(view.colors, self.counts, color)
        self.area = scale * self.area + shape * (view.area - self.area)
        major, minor = self._axes = (
            scale * major + shape * (new_major - major),
            scale * minor + shape * (new_minor - minor),
        )
        turn, (xx, xy, yy), new = _step(elapsed, TURN_MEMORY) * view.own**2, self.covariance, view.covariance
        xx, xy, yy = xx + turn * (new[0] - xx), xy + turn * (new[1] - xy), yy + turn * (new[2] - yy)
        mean, stretch = (major + minor) / 2, (major - minor) / 2 / (math.hypot((xx - yy) / 2, xy) + 1e-9)
        self.covariance = mean + stretch * (xx - yy) / 2, stretch * xy, mean - stretch * (xx - yy) / 2


def no_colors() -> Array:
    return np.zeros((BANDS, BINS), np.float32)


def color_bins(colors: Array) -> Array:
    """The bin of each of N x 3 BGR uint8 colours."""
    parts = cv2.LUT(cv2.cvtColor(colors[None], cv2.COLOR_BGR2YCrCb), _TO_BIN)
    return np.asarray(parts[0, :, 0] + parts[0, :, 1] + parts[0, :, 2])


def histograms(counts: Array) -> Array:
    """Counts, ... x bands x BINS, as probabilities within each band."""
    return np.asarray(counts / (counts.sum(-1, keepdims=True) + np.float32(1e-6)))


def signature(counts: Array) -> Array:
    """A unit vector. One minus the product of two is the squared Hellinger distance of their histograms."""
    return np.asarray(np.sqrt(histograms(counts) / len(counts)).ravel())


def _axes(covariance: Covariance) -> tuple[float, float]:
    """The variances along the long and the short axis."""
    xx, xy, yy = covariance
    half = math.hypot((xx - yy) / 2, xy)
    return (xx + yy) / 2 + half, (xx + yy) / 2 - half


def _step(elapsed: float, memory: float) -> float:
    return -math.expm1(-elapsed / memory)
