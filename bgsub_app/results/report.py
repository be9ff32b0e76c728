"""report.json: what a run found, and how far it got."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt
from pydantic_core import from_json

from bgsub_app.analysis.dismissals import Reason
from bgsub_app.analysis.events import Event
from bgsub_app.errors import SettingsError, SourceError
from bgsub_app.geometry import Box
from bgsub_app.outputs.text import clock, figure, printable
from bgsub_app.results.clock import Anchor, Clock
from bgsub_app.results.findings import hint
from bgsub_app.results.folder import Save, clip_name, is_of_a_run, thumbnail_name
from bgsub_app.results.origin import Origin
from bgsub_app.settings import MEASURING, Settings, StoredSettings
from bgsub_app.sources import Source
from bgsub_app.storage import atomic_write, check_format, read_limited

FORMAT = 1
UNFINISHED = "the run has not finished"
LEAD_SECONDS = 1.0  # by which a track may begin before its event
MOST_BYTES = 500_000_000  # about a million events


def _within_the_folder(name: str) -> str:
    """A report may come from someone else, and its page embeds and links the files that it names."""
    if not is_of_a_run(name):
        raise ValueError("is not the name of a result")
    return name


Rounded = Annotated[float, Field(allow_inf_nan=False), AfterValidator(lambda value: round(value, 6))]
_Text = Annotated[str, AfterValidator(printable)]
FileName = Annotated[str, AfterValidator(_within_the_folder)]


class EventRecord(BaseModel):
    """An event, with its files in place of its picture. They are relative to the run's folder.

    `when` is the clock time at `start`. `file` is the video in which it starts, `file_time` seconds in.
    `clip_start` is the time of the clip's first frame, if that is not `lead_in` before the event.
    `decision` is `kept`, `rejected` or empty, and `decision_label` is the label that review gave it.
    """

    number: int
    start: Rounded
    end: Rounded
    when: datetime | None = None
    peak: Rounded
    activity: Rounded
    box: Box
    tracks: int
    zones: tuple[str, ...]
    thumbnail: FileName
    clip: FileName | None = None
    track_numbers: tuple[int, ...] = ()
    file: _Text | None = None
    file_time: Rounded | None = None
    clip_start: Rounded | None = None
    labels: tuple[str, ...] = ()
    label_probabilities: tuple[Rounded, ...] = ()
    decision: str = ""
    decision_label: str = ""

    @classmethod
    def of(cls, event: Event, clock: Clock | Source, has_clip: bool) -> Self:
        files = {
            "thumbnail": thumbnail_name(event.number),
            "clip": clip_name(event.number) if has_clip else None,
        }
        return cls(**vars(event) | files).dated(clock)

    def dated(self, clock: Clock | Source) -> Self:
        """The event, with its clock time and its place in a file."""
        at = clock.locate(self.start)
        place = {"file": at and printable(at.file.name), "file_time": at and round(at.time, 6)}
        return self.model_copy(update={"when": clock.when(self.start)} | place)

    def as_found_in(self, folder: Path) -> Self:
        """The event, naming its clip only if that is there."""
        with suppress(OSError):
            if not self.clip or (folder / self.clip).stat().st_size:
                return self
        return self.model_copy(update={"clip": None})


class DismissalRecord(BaseModel):
    """Something that was set aside. `thumbnail` shows the frame at `time`, when it was within `box`."""

    reason: Reason
    start: Rounded
    end: Rounded
    time: Rounded
    box: Box
    thumbnail: FileName


class DismissedRecord(BaseModel):
    """What changed in the picture and made no event. `places` were learned to change on the spot."""

    counts: dict[Reason, int]
    examples: tuple[DismissalRecord, ...] = ()
    places: tuple[Box, ...]
    suggests_time_lapse: bool


class Count(BaseModel):
    """How many objects crossed a line in one direction."""

    line: str
    direction: str
    count: int


class Speed(BaseModel):
    """Of the objects that crossed a line in one direction: half were slower than `median`, and so on."""

    line: str
    direction: str
    median: Rounded
    percentile_85: Rounded
    unit: str

    @property
    def text(self) -> str:
        return f"median {figure(self.median)} {self.unit}, 85th percentile {figure(self.percentile_85)}"


class Report(BaseModel):
    """What report.json holds.

    `start` and `end` are the times of the first and the last frame that were analysed.

    A run is `finished` if it reached the end of its input, and `complete` if it also lost none on the way.
    `recording` tells the footage from any other.
    `tracks` and `counts` leave out what was rejected in review or filtered out by its label.
    `warnings` are sentences on why a count or a measure may be wrong, and what to do about it.
    `files` counts the videos that make up the source, and `bursts` those of a trail camera's card.
    `began` is the clock time at time 0, and `when_note` says where clock times came from.
    `gaps` are the times of the frames on both sides of each stretch that the recording lacks.
    `measured_with` are the settings that the measures follow, if those were changed after the run.
    `dismissed` is None in results from before it was recorded.
    """

    model_config = ConfigDict(validate_assignment=True)

    format: int = FORMAT
    version: str = Field(default_factory=lambda: version("bgsub-app"))
    source: _Text
    origin: Origin | None = None
    recording: str = ""
    files: int = 0
    bursts: int = 0
    size: tuple[PositiveInt, PositiveInt]
    fps: Annotated[Rounded, Field(gt=0)]
    began: datetime | None = None
    when_note: _Text = ""
    frames: int = 0
    dropped: int = 0
    start: Rounded = 0.0
    end: Rounded = 0.0
    gaps: list[tuple[Rounded, Rounded]] = []
    finished: bool = False
    complete: bool = False
    problems: list[_Text] = []
    saved: tuple[Save, ...]
    tracks: int = 0
    counts: tuple[Count, ...] = ()
    speeds: tuple[Speed, ...] = ()
    warnings: list[str] = []
    dismissed: DismissedRecord | None = None
    settings: StoredSettings
    measured_with: Settings | None = None
    events: list[EventRecord] = []
    _clock: Clock | None = None

    @property
    def clock(self) -> Clock:
        """The store's. For a report that was loaded from its file, the events' times stand in."""
        self._clock = self._clock or Clock(self._anchors())
        return self._clock

    @property
    def has_ended(self) -> bool:
        """False while the run goes on, and after a kill."""
        return self.losses == self.problems

    @property
    def losses(self) -> list[str]:
        """The `problems`, but for the one that says that the run has not ended."""
        return [text for text in self.problems if not text.startswith(UNFINISHED)]

    @property
    def measuring(self) -> Settings:
        """The settings that the measures follow."""
        return self.measured_with or self.settings

    @property
    def bin_origin(self) -> float:
        """Where time bins begin: at a recording's first frame, or at time 0, which in a watch is midnight."""
        return self.start if self.origin or self.files else 0.0

    @property
    def counted_events(self) -> list[EventRecord]:
        """The events that review has not rejected."""
        return [event for event in self.events if event.decision != "rejected"]

    @property
    def event_seconds(self) -> float:
        """The sum of their durations."""
        return sum(event.end - event.start for event in self.counted_events)

    @property
    def hint(self) -> str:
        """A sentence for the user if the count of events may mislead; else empty."""
        dismissed = self.dismissed
        return (
            hint(len(self.counted_events), dismissed.counts, dismissed.suggests_time_lapse)
            if dismissed
            else ""
        )

    def when(self, time: float) -> datetime | None:
        """The clock time, if that is known."""
        return self.clock.when(time)

    def is_of_a_watch(self, folder: Path) -> bool:
        """Whether these are a camera's results, and not a run's that the user put in such a `folder`."""
        return self.source.casefold() == folder.absolute().parent.name.casefold() and not self.files

    def measure_with(self, changes: Mapping[str, Any]) -> None:
        """Take those of these settings that can be applied to stored tracks."""
        settings = self.measuring.replace(**{key: changes[key] for key in MEASURING if key in changes})
        self.measured_with = None if settings == self.settings else settings

    def note_unfinished(self, problems: list[str]) -> None:
        """Say how far the run has got, after the other `problems`."""
        self.problems = [*problems, f"{UNFINISHED}; it had reached {clock(self.end)}"]

    def json_text(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()

    def save(self, path: Path) -> None:
        """Write it as report.json is written."""
        with atomic_write(path) as file:
            file.write(self.json_text())

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a report.json. Raises SourceError, which names the file."""
        try:
            values = from_json(read_limited(path, MOST_BYTES, "a report").decode("utf-8-sig"))
            check_format(path, values["format"], FORMAT)
            return cls.model_validate(values)
        except SettingsError as error:
            raise SourceError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
        except (ValueError, KeyError, TypeError):
            raise SourceError(f"{path}: is not a report of bgsub's, or is damaged") from None

    def _anchors(self) -> Iterator[Anchor]:
        yield Anchor(0.0, self.began)
        ended = 0.0
        for event in self.events:
            time = round(min(max(event.start - LEAD_SECONDS, ended), event.start), 6)
            when = event.when and event.when - timedelta(seconds=event.start - time)
            yield Anchor(time, when, event.file, event.start - (event.file_time or 0))
            ended = event.end
            if self.files > 1 and event.end > event.start:  # which file comes next is not known
                yield Anchor(ended, when and when + timedelta(seconds=ended - time))
