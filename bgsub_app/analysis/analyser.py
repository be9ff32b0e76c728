"""What the pipeline knows after a frame, and the analysers that read it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bgsub_app.analysis.tracks import Track, TrackedObject

if TYPE_CHECKING:
    from bgsub_app.analysis.events import Event
    from bgsub_app.model.result import Result
    from bgsub_app.settings import Settings
    from bgsub_app.sources import Frame


@dataclass(kw_only=True)
class Records:
    """What has just ended.

    Attributes:
        events: The events that have just ended.
        tracks: The tracks that have just ended.
    """

    events: "list[Event]" = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)


@dataclass(kw_only=True)
class Step(Records):
    """All that is known after one frame. Positions are in the input's pixels, and times in seconds.

    Attributes:
        frame: The frame.
        result: Its mask and probabilities.
        settings: The settings that it was analysed under.
        interval: The time for which it stands: since the frame before, or the usual time after a gap.
        passed: How many frames just before it were passed over, as nothing was happening.
        objects: The objects in this frame.
        sightings: The same, with the earlier frames of any whose track has only now been confirmed.
        activity: The share of the frame that the objects cover.
        settled: No later step brings a sighting, or a new event, from before this time.
        ongoing: The present event, as far as it has got.
    """

    frame: "Frame"
    result: "Result"
    settings: "Settings"
    interval: float
    objects: list[TrackedObject]
    sightings: list[TrackedObject]
    activity: float
    settled: float
    passed: int = 0
    ongoing: "Event | None" = None


class Analyser:
    """Derive from this, and add an instance to `Pipeline.analysers`. Both methods are optional."""

    def update(self, step: Step) -> None:
        """Called for each frame, after the analysers earlier in the list."""

    def finish(self, records: Records) -> None:
        """Called with all that was still open at a seek, at a gap in time, and at `Pipeline.flush`."""
