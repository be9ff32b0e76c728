"""One model at work on the frames, and what it made of the latest."""

from collections import deque

from bgsub_app.analysis.events import Event
from bgsub_app.analysis.scoring import Counts
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.images import Array
from bgsub_app.model.result import Result
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.pipeline import Pipeline
from bgsub_app.player.feed import Shot
from bgsub_app.seeking import Bootstrap, apply_bootstrap
from bgsub_app.settings import Settings

_MOST_EVENTS = 200


class Lane:
    result: Result

    def __init__(self, subtractor: Subtractor, *, stored: bool = False) -> None:
        self.subtractor = subtractor
        self.objects: list[TrackedObject] = []
        self.events: deque[Event] = deque(maxlen=_MOST_EVENTS)
        self.counts = Counts()
        self._pipeline = Pipeline(subtractor=subtractor)
        self._stored = stored
        self._age = 0
        self._counted: Result | None = None

    def process(self, shot: Shot) -> None:
        if shot.after_jump:
            self._pipeline.finish()
        self._age += 1
        step = self._pipeline.process(shot.frame)
        self.result, self.objects = step.result, step.objects
        self.events.extend(step.events)

    def bootstrap(self, bootstrap: Bootstrap, reference: Subtractor | None) -> None:
        if not self._stored:  # a model that the user loaded is theirs to keep
            self._age = apply_bootstrap(self.subtractor, bootstrap, self._age, reference)
            self.counts = Counts()

    def retune(self, settings: Settings) -> None:
        """Score the same frame under other settings, without learning it again."""
        self.subtractor.settings = settings
        self.result, self.counts = self.subtractor.rescore(), Counts()
        self.objects = [seen for seen in self.objects if self._still_shows(seen)]

    def count(self, labels: Array) -> None:
        if self._counted is not self.result:
            self._counted = self.result
            self.counts.add(self.result.mask, labels)

    def _still_shows(self, seen: TrackedObject) -> bool:
        x, y, width, height = seen.box
        return bool(self.result.mask[y : y + height, x : x + width].any())
