"""Whether a thing moves, changes in place or is still, judged by the picture rather than by its mask.

A mask grows and shrinks as the model learns, so it cannot tell. Motion is gradual change that a
displacement explains. A digit or a lamp changes in one step, and no displacement explains a patch of sun.
"""

import math
from typing import Literal

import cv2
import numpy as np

from bgsub_app.analysis.regions import Point, Region
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Array

Verdict = Literal["still", "moved", "changed", "switched"]
"""Change that is not motion is "switched" if it was abrupt, and else "changed"."""

PATCH_SIDE = 64  # pixels: enough to show a head that turns, and cheap
MARGIN = 4  # working pixels around the box, into which the thing may move
CHANGE_LEVELS = 12  # grey levels: above the noise of a smoothed picture
CHANGED_SHARE = 0.02  # of the thing's pixels: about a hand
CHANGED_PIXELS = 3  # fewer may be noise
UNEXPLAINED_SHARE = 0.3  # of the change's energy that may remain after warping: limbs, and uncovered ground
CLEAR_SHARE = 0.1  # of the thing's pixels: less unexplained change is left to build up
ABRUPT_SHARE = (
    0.1  # of a change's pixels: with fewer at the look before, it came in one step, as a digit's does
)
STEP = 0.03  # of the thing's length: a shift of its centroid that is more than the mask's jitter
SAME_WAY = 0.7  # cosine between successive steps
MOST_GAIN = 1.5  # a change of exposure that is evened out
FLOW_WINDOW = 0.4  # of the patch's side: so wide that flow cannot bend one digit into another


class MotionDetector:
    """Compares a thing with its picture from when it last changed, so that the slowest creep adds up."""

    def __init__(self, region: Region, frame: WorkingFrame) -> None:
        self._step: Point = (0.0, 0.0)
        self._changed = math.inf
        self._keep(region, frame)

    def update(self, region: Region, frame: WorkingFrame, *, any_change: bool) -> Verdict:
        """What has happened since the last verdict other than "still". `any_change` takes all for motion."""
        patch, thing = self._patch(frame), self._thing | self._silhouette(frame)
        before = self._reference * _gain(self._reference, patch)
        excess = _excess(before, patch, thing)
        changed, pixels = int(np.count_nonzero(excess)), len(excess)
        last_step, self._step = self._step, (0.0, 0.0)
        is_abrupt, self._changed = self._changed < ABRUPT_SHARE * changed, changed
        if changed < max(CHANGED_SHARE * pixels, CHANGED_PIXELS):
            return "still"
        step = region.centroid[0] - self._centroid[0], region.centroid[1] - self._centroid[1]
        growth = math.dist(region.box[2:], self._box[2:])
        # A mask that only grows shifts its centroid too, by up to half as much.
        if math.hypot(*step) > growth / 2 or region.touches_edge(frame.size):
            self._step = step
        verdict: Verdict = (
            "still" if changed < CLEAR_SHARE * pixels else "switched" if is_abrupt else "changed"
        )
        if any_change or _continues(last_step, self._step, STEP * region.length):
            verdict = "moved"
        elif not is_abrupt:
            unexplained = _excess(_warped(before, patch), patch, thing)
            if unexplained @ unexplained <= UNEXPLAINED_SHARE * excess @ excess:
                verdict = "moved"
        if verdict != "still":
            self._keep(region, frame)
        return verdict

    def _keep(self, region: Region, frame: WorkingFrame) -> None:
        self._centroid, self._box = region.centroid, region.box
        self._window = frame.window(region.box, MARGIN)
        height, width = frame.mask[self._window].shape
        scale = min(PATCH_SIDE / math.sqrt(width * height), 1)
        self._size = max(round(width * scale), 1), max(round(height * scale), 1)
        self._reference, self._thing = self._patch(frame), self._silhouette(frame)

    def _patch(self, frame: WorkingFrame) -> Array:
        patch = cv2.resize(frame.picture(self._box, MARGIN), self._size, interpolation=cv2.INTER_AREA)
        return np.atleast_3d(patch).astype(np.float32)

    def _silhouette(self, frame: WorkingFrame) -> Array:
        return cv2.resize(frame.mask[self._window], self._size) > 0


def _gain(before: Array, after: Array) -> float:
    ratios = ((after[::2, ::2] + 1) / (before[::2, ::2] + 1)).ravel()
    ratios.partition(len(ratios) // 2)
    ratio = float(ratios[len(ratios) // 2])
    return min(max(ratio, 1 / MOST_GAIN), MOST_GAIN)


def _excess(before: Array, after: Array, thing: Array) -> Array:
    """For each of the thing's pixels, the grey levels by which it has changed beyond noise."""
    change: Array = np.maximum.reduce(cv2.split(cv2.absdiff(before, after)))
    return np.asarray(np.maximum(change[thing] - CHANGE_LEVELS, 0))


def _continues(last: Point, step: Point, least: float) -> bool:
    lengths = math.hypot(*last), math.hypot(*step)
    return min(lengths) >= least and last[0] * step[0] + last[1] * step[1] >= SAME_WAY * math.prod(lengths)


def _warped(before: Array, after: Array) -> Array:
    """`before`, displaced to look as much like `after` as it can, by Farnebäck's optical flow (2003)."""
    height, width = before.shape[:2]
    channel = int(np.abs(after - before).sum(axis=(0, 1)).argmax())
    side = max(round(FLOW_WINDOW * math.sqrt(width * height)), 5)
    flow = np.zeros((height, width, 2), np.float32)
    flow[...] = cv2.calcOpticalFlowFarneback(
        after[..., channel], before[..., channel], flow, 0.5, 2, side, 3, 5, 1.1, 0
    )
    flow += np.indices((height, width), np.float32)[::-1].transpose(1, 2, 0)
    warped = cv2.remap(before, flow[..., 0], flow[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.atleast_3d(warped)
