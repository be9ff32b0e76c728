"""The lines that a run appends as it goes: journal.jsonl, and tracks.jsonl."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from bgsub_app.analysis.regions import Box
from bgsub_app.analysis.tracks import Track
from bgsub_app.results.pages import jpeg
from bgsub_app.results.report import EventRecord, Report


class Ending(BaseModel):
    """The final report without its events, and activity in steps of `step` seconds from its start."""

    report: Report
    step: float
    activity: list[float]


class JournalEntry(BaseModel):
    """An event or the ending, and how far the run had got by then."""

    frames: int
    time: float
    event: EventRecord | None = None
    ending: Ending | None = None


class CropRecord(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    time: float
    box: Box
    jpeg: bytes


class TrackRecord(BaseModel):
    """A track but for its path, which is in tracks.csv."""

    number: int
    start: float
    end: float
    frames: int
    zones: tuple[str, ...]
    crops: tuple[CropRecord, ...]

    @classmethod
    def of(cls, track: Track) -> Self:
        crops = [CropRecord(time=crop.time, box=crop.box, jpeg=jpeg(crop.image)) for crop in track.crops]
        return cls.model_validate(vars(track) | {"crops": crops})
