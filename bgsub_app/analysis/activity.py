"""When a track last moved, and whether it has ever been shown to."""

import math

from bgsub_app.analysis.motion import MotionDetector, Verdict
from bgsub_app.analysis.regions import Box, Region
from bgsub_app.analysis.travel import translation
from bgsub_app.analysis.working import WorkingFrame

CHECK_INTERVAL = 0.1  # seconds between looks at a thing that has not yet moved: short enough for flow
RECHECK_INTERVAL = 0.25  # seconds, for one that has
PROOF = 2  # more verdicts of "moved" than of other change: one may be a digit that resembles the last
MOST_DOUBT = -2  # the same balance at its lowest, so that a thing which begins to move is soon believed
STRIDE = 0.15  # of an object's length: a change along with such a shift of its centroid is motion
LEAST_STRIDE = 2  # working pixels: one may be the mask's jitter


class Activity:
    """`moved` is the time of a thing's latest motion, and None until that is beyond doubt."""

    def __init__(self) -> None:
        self.moved: float | None = None
        self._detector: MotionDetector | None = None
        self._checked = -math.inf
        self._balance = 0
        self._place = (0.0, 0.0)
        self._box: Box | None = None
        self._measured = self._strode = -math.inf

    def strides(self, region: Region, frame: WorkingFrame) -> bool:
        """For a thing that has travelled: whether its whole box goes on, which spares a look at it."""
        if self._box is None:
            self._box = region.box
        elif frame.time >= self._measured + RECHECK_INTERVAL - frame.interval / 2:
            self._measured, old, new = frame.time, self._box, region.box
            way = max(translation(old, new, 0, frame.size[0]), translation(old, new, 1, frame.size[1]))
            if way >= max(STRIDE * min(new[2:]), LEAST_STRIDE * frame.scale[0]):
                self.moved, self._strode, self._box, self._detector = frame.time, frame.time, new, None
        return frame.time - self._strode < 1.5 * RECHECK_INTERVAL and self.moved is not None

    def update(self, region: Region, frame: WorkingFrame, *, jumps: bool) -> Verdict:
        """`jumps` says that the frames are too far apart to show motion, so that any change counts."""
        interval = CHECK_INTERVAL if self.moved is None else RECHECK_INTERVAL
        if frame.time - self._checked < interval - frame.interval / 2:
            return "still"
        self._checked = frame.time
        if self._detector is None:
            self._detector, self._place = MotionDetector(region, frame), region.centroid
            return "still"
        has_shifted = math.dist(region.centroid, self._place) >= STRIDE * region.length
        verdict = self._detector.update(
            region, frame, any_change=jumps or (has_shifted and self.moved is not None)
        )
        if verdict != "still":
            self._place = region.centroid
            self._balance = max(self._balance + (1 if verdict == "moved" else -1), MOST_DOUBT)
        elif jumps:
            self._balance = 0
        if verdict == "moved" and (self.moved is not None or self._balance >= PROOF):
            self.moved = frame.time
        return verdict
