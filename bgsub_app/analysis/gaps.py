"""Gaps in a recording, told from its ordinary intervals."""

import math
from collections import deque
from statistics import median_high

RECENT_INTERVALS = 9  # whose median is the usual one, so that it follows a change of frame rate
GAP_INTERVALS = 5.0  # times the usual interval: more than a few dropped frames
LEAST_GAP = 5.0  # seconds: more than a stall of a network or of a busy computer


class FrameClock:
    """Follows the times of successive frames."""

    def __init__(self) -> None:
        self._time = math.inf
        self._intervals: deque[float] = deque(maxlen=RECENT_INTERVALS)

    def advance(self, time: float, event_gap: float) -> tuple[float, bool]:
        """The seconds for which the frame at `time` stands, and whether it follows the last without a gap."""
        elapsed, self._time = time - self._time, time
        usual = median_high(self._intervals) if self._intervals else max(elapsed, 0)
        if elapsed > 0:
            self._intervals.append(elapsed)
        if not 0 <= elapsed <= max(GAP_INTERVALS * usual, LEAST_GAP, event_gap):
            return usual, False
        return min(elapsed, GAP_INTERVALS * usual), True
