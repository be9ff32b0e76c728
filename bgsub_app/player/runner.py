"""One model at work on the frames, and what it made of the latest."""

from collections import deque
from contextlib import nullcontext
from copy import deepcopy

from bgsub_app.analysis.events import Event
from bgsub_app.analysis.scoring import Counts, classes
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.images import Array
from bgsub_app.measures.live import LATEST_OBJECTS, LiveMeasures
from bgsub_app.model.result import Result
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.pipeline import Pipeline
from bgsub_app.player.bootstrapper import AgedModel
from bgsub_app.player.tally import Tally
from bgsub_app.seeking import frozen
from bgsub_app.settings import MEASURING, Settings
from bgsub_app.sources import Frame

_MOST_EVENTS = 200  # of a live source; each holds a thumbnail


class ModelRunner:
    """A pipeline for one side of the screen. `loaded` marks a model from a file, which is never replaced."""

    result: Result

    def __init__(self, subtractor: Subtractor, *, loaded: bool = False) -> None:
        self.loaded = loaded
        self.objects: list[TrackedObject] = []
        self.events: deque[Event] = deque(maxlen=_MOST_EVENTS)
        self.in_event = False
        self.measures = LiveMeasures()
        self._ended_labels: deque[tuple[int, str | None]] = deque(maxlen=LATEST_OBJECTS)
        self._pipeline = Pipeline(subtractor=subtractor, analysers=[self.measures], live=True)
        self._age = 0
        self._frame: Frame | None = None  # the last that this subtractor took in
        self._settings: Settings | None = None  # those of `result`
        self.restart_score()

    @property
    def subtractor(self) -> Subtractor:
        return self._pipeline.subtractor

    def update(self, frame: Frame, settings: Settings, *, jumped: bool = False) -> None:
        """Score a new frame; or the last again if the settings have changed, without learning it twice."""
        if frame is self._frame and settings == self._settings:
            return
        before, self._settings = self._settings, None
        self.subtractor.settings = settings
        if frame is self._frame:
            self.result = self.subtractor.rescore()
            self.objects = [seen for seen in self.objects if self._still_shows(seen)]
            if before is None or any(getattr(before, key) != getattr(settings, key) for key in MEASURING):
                self.measures.reset()
        else:
            self._process(frame, jumped and self._frame is not None)
        self._frame, self._settings = frame, settings

    def copy_model(self) -> AgedModel:
        return AgedModel(deepcopy(self.subtractor), self._age)

    def replace_model(self, model: AgedModel) -> None:
        """Go on with another model. The old model's tracks end."""
        self._break_off()
        self._pipeline.subtractor.close()
        self._pipeline.subtractor, self._age = model
        self._frame = None

    def restart_score(self) -> None:
        self.counts, self.scored_frames = Counts(), 0
        self._counted: Result | None = None

    def count(self, labels: Array) -> None:
        """Score the mask against the ground truth, once a result."""
        if self._counted is not self.result:
            self._counted = self.result
            self.counts.add(self.result.mask, labels)
            self.scored_frames += any(each.any() for each in classes(labels))

    def tally(self) -> Tally | None:
        """The counts and measures so far; None until a frame has been measured."""
        if self.measures.since is None:
            return None
        labels = {seen.track: seen.label for seen in self.objects}
        return Tally(
            self.measures.summary(), self.measures.since, dict(self._ended_labels) | labels, frozenset(labels)
        )

    def close(self) -> None:
        self._pipeline.close()

    def _break_off(self) -> None:
        """End the tracks, and begin the totals anew: an object would otherwise count twice."""
        self._pipeline.finish()
        self.measures.reset()

    def _process(self, frame: Frame, jumped: bool) -> None:
        if jumped:
            self._break_off()
        # A frame is learned when the next comes, and the one before a seek leads nowhere.
        with frozen(self.subtractor) if jumped else nullcontext():
            step = self._pipeline.process(frame)
        self.result, self.objects, self.in_event = step.result, step.objects, bool(step.ongoing)
        self.events.extend(step.events)
        self._ended_labels.extend((track.number, track.label) for track in step.tracks if track.kept)
        self._age += 1

    def _still_shows(self, seen: TrackedObject) -> bool:
        x, y, width, height = seen.box
        return bool(self.result.mask[y : y + height, x : x + width].any())
