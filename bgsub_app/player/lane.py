"""One model at work on the frames, and what it made of the latest."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice

from bgsub_app.analysis.events import Event
from bgsub_app.analysis.scoring import Counts
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.images import Array
from bgsub_app.model.result import Result
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.pipeline import Pipeline
from bgsub_app.player.feed import Shot
from bgsub_app.settings import Settings

_MOST_EVENTS = 200
_MATURE = 50  # frames


class Lane:
    result: Result

    def __init__(self, subtractor: Subtractor, shot: Shot, *, stored: bool = False) -> None:
        self.subtractor = subtractor
        self.objects: list[TrackedObject] = []
        self.events: deque[Event] = deque(maxlen=_MOST_EVENTS)
        self.counts = Counts()
        self._pipeline = Pipeline(subtractor=subtractor)
        self._stored = stored
        self._age = _MATURE if stored else 0
        self._counted: Result | None = None
        self.process(shot)

    def process(self, shot: Shot) -> None:
        if shot.after_jump:
            self._pipeline.finish()
        if shot.samples and not self._stored:  # a model that the user loaded is theirs to keep
            self.subtractor.warm_start(shot.samples)
            self.counts, self._age = Counts(), len(shot.samples)
        self._age += 1
        step = self._pipeline.process(shot.frame)
        self.result, self.objects = step.result, step.objects
        self.events.extend(step.events)

    def mature(self, empty_scenes: list[Array]) -> None:
        """A young model learns so fast that it would soon take in whatever a jump lands on."""
        for image in islice(cycle(empty_scenes), max(_MATURE - self._age, 0)):
            self.subtractor.apply(image)
            self._age += 1

    def retune(self, settings: Settings) -> None:
        """Score the same frame under other settings, without learning it again."""
        self.subtractor.settings = settings
        self.result, self.counts = self.subtractor.rescore(), Counts()
        self.objects = [seen for seen in self.objects if self._still_shows(seen)]

    def foreground_shares(self, images: list[Array]) -> list[float]:
        """How much of each picture the model takes for foreground, of whatever colour."""
        taught, self.subtractor.color_model = self.subtractor.color_model, None
        try:
            with self.frozen():
                return [float(self.subtractor.apply(image).working_mask.mean()) / 255 for image in images]
        finally:
            self.subtractor.color_model = taught

    @contextmanager
    def frozen(self) -> Iterator[None]:
        settings = self.subtractor.settings
        self.subtractor.settings = settings.replace(learning_rate=0)
        try:
            yield
        finally:
            self.subtractor.settings = settings

    def count(self, labels: Array) -> None:
        if self._counted is not self.result:
            self._counted = self.result
            self.counts.add(self.result.mask, labels)

    def _still_shows(self, seen: TrackedObject) -> bool:
        x, y, width, height = seen.box
        return bool(self.result.mask[y : y + height, x : x + width].any())
