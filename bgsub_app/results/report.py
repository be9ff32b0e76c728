"""report.json: what a run found, and how far it got."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt
from pydantic_core import from_json

from bgsub_app.analysis.dismissals import Dismissed, Reason
from bgsub_app.analysis.events import Event
from bgsub_app.analysis.regions import Box
from bgsub_app.errors import SettingsError, SourceError
from bgsub_app.outputs.text import clock, printable
from bgsub_app.results.findings import hint
from bgsub_app.results.folder import Save, clip_name, dismissal_name, is_of_a_run, thumbnail_name
from bgsub_app.results.origin import Origin
from bgsub_app.settings import MEASURING, Settings
from bgsub_app.sources import Source
from bgsub_app.storage import atomic_write, check_format, read_limited

FORMAT = 1
UNFINISHED = "the run has not finished"
MOST_BYTES = 500_000_000  # about a million events


def _within_the_folder(name: str) -> str:
    """A report may come from someone else, and its page embeds and links the files that it names."""
    if not is_of_a_run(name):
        raise ValueError("is not the name of a result")
    return name


_Rounded = Annotated[float, Field(allow_inf_nan=False), AfterValidator(lambda value: round(value, 6))]
_Text = Annotated[str, AfterValidator(printable)]
FileName = Annotated[str, AfterValidator(_within_the_folder)]


class EventRecord(BaseModel):
    """An event, with its files in place of its picture. They are relative to the run's folder.

    `when` is the clock time at `start`. `file` is the video in which it starts, `file_time` seconds in.
    `clip_start` is the time of the clip's first frame, if that is not `lead_in` before the event.
    """

    number: int
    start: _Rounded
    end: _Rounded
    when: datetime | None
    peak: _Rounded
    activity: _Rounded
    box: Box
    tracks: int
    zones: tuple[str, ...]
    thumbnail: FileName
    clip: FileName | None
    track_numbers: tuple[int, ...] = ()
    file: _Text | None = None
    file_time: _Rounded | None = None
    clip_start: _Rounded | None = None
    labels: tuple[str, ...] = ()
    label_probabilities: tuple[_Rounded, ...] = ()

    @classmethod
    def of(cls, event: Event, source: Source, has_clip: bool) -> Self:
        location = source.locate(event.start)
        return cls(
            **vars(event) | {"thumbnail": thumbnail_name(event.number)},
            when=source.when(event.start),
            clip=clip_name(event.number) if has_clip else None,
            file=location.file.name if location else None,
            file_time=location.time if location else None,
        )

    def as_found_in(self, folder: Path) -> Self:
        """The event, naming its clip only if that is there."""
        with suppress(OSError):
            if not self.clip or (folder / self.clip).stat().st_size:
                return self
        return self.model_copy(update={"clip": None})


class DismissalRecord(BaseModel):
    """Something that was set aside. `thumbnail` shows the frame at `time`, when it was within `box`."""

    reason: Reason
    start: _Rounded
    end: _Rounded
    time: _Rounded
    box: Box
    thumbnail: FileName


class DismissedRecord(BaseModel):
    """What changed in the picture and made no event. `places` were learned to change on the spot."""

    counts: dict[Reason, int]
    examples: tuple[DismissalRecord, ...]
    places: tuple[Box, ...]
    suggests_time_lapse: bool

    @classmethod
    def of(cls, dismissed: Dismissed) -> Self:
        examples = [
            vars(example) | {"thumbnail": dismissal_name(number)}
            for number, example in enumerate(dismissed.examples, 1)
        ]
        return cls.model_validate(vars(dismissed) | {"examples": examples})


class Report(BaseModel):
    """`start` and `end` are the times of the first and the last frame that were analysed.

    A run is `finished` if it reached the end of its input, and `complete` if it also lost none on the way.
    `files` counts the videos that make up the source.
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
    files: int = 0
    size: tuple[PositiveInt, PositiveInt]
    fps: Annotated[_Rounded, Field(gt=0)]
    began: datetime | None = None
    when_note: _Text = ""
    frames: int = 0
    dropped: int = 0
    start: _Rounded = 0.0
    end: _Rounded = 0.0
    gaps: list[tuple[_Rounded, _Rounded]] = []
    finished: bool = False
    complete: bool = False
    problems: list[_Text] = []
    saved: tuple[Save, ...]
    tracks: int = 0
    dismissed: DismissedRecord | None = None
    settings: Settings
    measured_with: Settings | None = None
    events: list[EventRecord] = []

    @property
    def measuring(self) -> Settings:
        """The settings that the measures follow."""
        return self.measured_with or self.settings

    @property
    def bin_origin(self) -> float:
        """Where time bins begin: at a recording's first frame, or at time 0, which in a watch is midnight."""
        return self.start if self.origin or self.files else 0.0

    @property
    def event_seconds(self) -> float:
        """The sum of the events' durations."""
        return sum(event.end - event.start for event in self.events)

    @property
    def hint(self) -> str:
        """A sentence for the user if the count of events may mislead; else empty."""
        dismissed = self.dismissed
        return hint(len(self.events), dismissed.counts, dismissed.suggests_time_lapse) if dismissed else ""

    def when(self, time: float) -> datetime | None:
        """The clock time, if that is known."""
        return self.began + timedelta(seconds=time) if self.began else None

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
