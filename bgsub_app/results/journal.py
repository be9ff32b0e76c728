"""The lines that a run appends as it goes: journal.jsonl and tracks.jsonl; and those of dismissed.jsonl."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from bgsub_app.analysis.dismissals import Reason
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


class EpisodeRecord(CropRecord):
    """Something that was set aside from `start` to `end`."""

    reason: Reason
    start: float
    end: float


class TrackLabel(BaseModel):
    """What the taught labels made of a track. One that is not `kept` is in no event and no measure."""

    number: int
    label: str | None = None
    label_probability: float | None = None
    kept: bool = True


class TrackRecord(TrackLabel):
    """A track but for its path, which is in tracks.csv."""

    start: float
    end: float
    frames: int
    zones: tuple[str, ...]
    crops: tuple[CropRecord, ...]

    @classmethod
    def of(cls, track: Track) -> Self:
        crops = [CropRecord(time=crop.time, box=crop.box, jpeg=jpeg(crop.image)) for crop in track.crops]
        return cls.model_validate(vars(track) | {"crops": crops})
