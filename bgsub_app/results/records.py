"""The kinds of record in a store. A `track` is the number that the tracker gave, before any hindsight."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, TypeAdapter

from bgsub_app.analysis.dismissals import Reason
from bgsub_app.geometry import Box, Point
from bgsub_app.results.clock import Anchor
from bgsub_app.results.decisions import Recording
from bgsub_app.results.report import EventRecord, FileName, Rounded
from bgsub_app.tracking.records import Doubt

T = TypeVar("T")


class Kind(Generic[T]):
    """Records of one `type`, which are stored as JSON under a `name` that never changes."""

    def __init__(self, name: str, type: type[T] | TypeAdapter[T]) -> None:
        self.name, self.adapter = name, type if isinstance(type, TypeAdapter) else TypeAdapter(type)


@dataclass(slots=True)  # review holds tens of thousands
class CropRecord:
    """The stored `picture` of what was within `box` at `time`, with a margin."""

    time: float
    box: Box
    picture: str


@dataclass(slots=True)
class TrackRecord:
    """What a track's rows do not tell. A track whose label is not `kept` is in no event and no measure."""

    track: int
    label: str | None = None
    label_probability: float | None = None
    kept: bool = True
    crops: tuple[CropRecord, ...] = ()


class Episode(BaseModel):
    """Something that was set aside, and covered `share` of the frame. The largest have their whole `frame`.

    `picture` shows `box` at `time`. An episode that goes on is stored again, and the longer record holds.
    """

    reason: Reason
    start: Rounded
    end: Rounded
    time: Rounded
    box: Box
    picture: str
    share: float = 0.0
    frame: str = ""


class SnapshotRecord(BaseModel):
    """The picture of a crossing. It names no track and no line, since numbers and names may change."""

    time: float
    point: Point
    line: tuple[Point, ...]
    is_first_direction: bool
    picture: FileName


@dataclass(slots=True)
class PictureRecord:
    """A picture on a card, or a frame of a video there. `box` is in shares of the picture's sides."""

    file: str
    burst: int
    time: float = 0.0
    probability: float = 0.0
    box: tuple[float, float, float, float] = (0, 0, 0, 0)
    label: str | None = None
    frame_number: int | None = None
    frame_rate: float | None = None
    failure: str = ""


class Hindsight(BaseModel):
    """Which tracklets are one object. The rows that hindsight adds for object N are stored as track -N.

    `tracklets` has, for each track, the time at which each of its tracklets begins, and that tracklet's
    object; 0 for none. The `doubts` replace the tracker's own.
    """

    tracklets: dict[int, tuple[tuple[float, int], ...]]
    doubts: list[Doubt]


ANCHOR = Kind("anchor", Anchor)
GAP = Kind("gap", tuple[float, float])
EVENT = Kind("event", EventRecord)
ONGOING = Kind("ongoing", EventRecord)  # an event so far, which is what a kill leaves of it
TRACK = Kind("track", TrackRecord)
DOUBT = Kind("doubt", Doubt)
EPISODE = Kind("episode", Episode)
SNAPSHOT = Kind("snapshot", SnapshotRecord)
PICTURE = Kind("picture", PictureRecord)
HINDSIGHT = Kind("hindsight", Hindsight)
ALIAS = Kind("alias", Recording)  # another name under which decisions know this footage
