"""report.json: what a run found, and how far it got."""

from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bgsub_app.analysis.events import Event
from bgsub_app.analysis.regions import Box
from bgsub_app.outputs.text import printable
from bgsub_app.results.folder import Save, clip_name, thumbnail_name
from bgsub_app.settings import Settings
from bgsub_app.storage import atomic_write, check_format

FORMAT = 1

_Rounded = Annotated[float, AfterValidator(lambda value: round(value, 6))]
_Text = Annotated[str, AfterValidator(printable)]


class EventRecord(BaseModel):
    """An event, with its files in place of its picture. They are relative to the run's folder."""

    number: int
    start: _Rounded
    end: _Rounded
    when: datetime | None
    peak: _Rounded
    activity: _Rounded
    box: Box
    tracks: int
    zones: tuple[str, ...]
    thumbnail: str
    clip: str | None

    @classmethod
    def of(cls, event: Event, report: "Report") -> Self:
        return cls(
            **vars(event) | {"thumbnail": thumbnail_name(event.number)},
            when=report.began and (report.began + timedelta(seconds=event.start)).astimezone(),
            clip=clip_name(event.number) if "clips" in report.saved else None,
        )


class Report(BaseModel):
    """`start` and `end` are the times of the first and the last frame that were analysed.

    A run is `finished` if it reached the end of its input, and `complete` if it also lost none on the way.
    For a live source, `began` is the time of day at time 0, and an event's `when` that at its start.
    """

    model_config = ConfigDict(validate_assignment=True)

    format: int = FORMAT
    version: str = Field(default_factory=lambda: version("bgsub-app"))
    source: _Text
    size: tuple[int, int]
    fps: _Rounded
    began: datetime | None = None
    frames: int = 0
    dropped: int = 0
    start: _Rounded = 0.0
    end: _Rounded = 0.0
    finished: bool = False
    complete: bool = False
    problems: list[_Text] = []
    saved: tuple[Save, ...]
    tracks: int = 0
    settings: Settings
    events: list[EventRecord] = []

    @property
    def event_seconds(self) -> float:
        return sum(event.end - event.start for event in self.events)

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(f"{self.model_dump_json(indent=2)}\n".encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        report = cls.model_validate_json(path.read_bytes())
        check_format(path, report.format, FORMAT)
        return report
