"""Activity over a recording of any length, in a fixed amount of memory."""


class Timeline:
    """`peaks[i]` is the highest activity from `start + i * step` for `step` seconds; the step grows."""

    def __init__(self, start: float, step: float, most: int = 1000) -> None:
        self.start, self.step = start, step
        self.peaks: list[float] = []
        self._most = most
        self._latest = 0.0

    def add(self, time: float, activity: float) -> None:
        while (place := int((time - self.start) / self.step + 1e-6)) >= self._most:
            self.peaks = [max(self.peaks[first : first + 2]) for first in range(0, len(self.peaks), 2)]
            self.step *= 2
        # A frame stays on the screen until the next one.
        self.peaks += [self._latest] * (place - len(self.peaks))
        self.peaks[place:] = [max([activity, *self.peaks[place:]])]
        self._latest = activity
