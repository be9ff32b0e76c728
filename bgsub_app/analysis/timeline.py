"""Activity over a recording of any length, in a fixed amount of memory."""

import math
from itertools import pairwise

from bgsub_app.analysis.analyser import Analyser, Step

_TOLERANCE = 1e-6  # of a step or a second: times are rounded


class Timeline(Analyser):
    """`peaks[i]` is the highest activity from `start + i * step` for `step` seconds; the step grows."""

    def __init__(self, start: float, step: float, most: int = 1000) -> None:
        self.start, self.step = start, step
        self.peaks: list[float] = []
        self._most = most
        self._latest = 0.0
        self._time = math.inf
        self._unsettled: dict[float, float] = {}  # activity by time, of frames that may yet gain objects

    def update(self, step: Step) -> None:
        """Add a frame, and the earlier frames of any track that it confirms."""
        now, unsettled = step.frame.time, self._unsettled
        if now - self._time > step.interval + _TOLERANCE:  # nothing is known of a gap
            self.add(self._time + step.interval, 0.0)
        self.add(now, step.activity)
        late = [seen for seen in step.sightings if seen.frame != step.frame.index and seen.time in unsettled]
        for seen in late:
            unsettled[seen.time] += seen.area / math.prod(step.result.size)
        unsettled[now] = step.activity
        for time, until in pairwise(unsettled) if late else ():
            first = self._place(time)
            for place in range(first, max(self._place(until), first + 1)):
                self.peaks[place] = max(self.peaks[place], unsettled[time])
        while (oldest := next(iter(unsettled))) < min(step.settled, now):
            del unsettled[oldest]

    def add(self, time: float, activity: float) -> None:
        """Add a frame that is no earlier than the last."""
        while (place := self._place(time)) >= self._most:
            self.peaks = [max(self.peaks[first : first + 2]) for first in range(0, len(self.peaks), 2)]
            self.step *= 2
        # A frame stays on the screen until the next one.
        self.peaks += [self._latest] * (place - len(self.peaks))
        self.peaks[place:] = [max([activity, *self.peaks[place:]])]
        self._latest, self._time = activity, time

    def _place(self, time: float) -> int:
        return max(int((time - self.start) / self.step + _TOLERANCE), 0)
