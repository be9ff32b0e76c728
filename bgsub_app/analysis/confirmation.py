"""The evidence that a thing which goes nowhere is an object: it lasts, or it is large."""

from bgsub_app.analysis.parameters import TrackerParameters
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.working import WorkingFrame


class Evidence:
    """`seconds` is the time for which the thing has been seen."""

    def __init__(self, parameters: TrackerParameters) -> None:
        self._parameters = parameters
        self.seconds = self._persistence = self._presence = 0.0
        self._surest = self._largest = 0.0

    def add(self, region: Region, frame: WorkingFrame) -> None:
        p, interval = self._parameters, min(frame.interval, self._parameters.longest_interval)
        self.seconds += interval
        self._persistence += max(2 * region.probability - 1, p.least_certainty) * interval
        self._presence += region.area / frame.area * interval
        self._surest = max(self._surest, region.probability)
        self._largest = max(self._largest, region.area / frame.area)

    def start_over(self) -> None:
        """What stood here has given way to something else, so it has not lasted."""
        self._persistence = self._presence = 0.0

    @property
    def lasts(self) -> bool:
        return self._persistence >= self._parameters.confirmation_time

    @property
    def is_diffuse(self) -> bool:
        """Whether it is large and yet has always been doubtful."""
        p = self._parameters
        return self._largest >= p.sure_area and self._surest < p.sure_probability and not self.lasts

    @property
    def is_large(self) -> bool:
        return self._presence >= self._parameters.presence
