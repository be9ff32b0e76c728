"""decisions.jsonl: the user's work in review. It only grows, and no analysis removes or moves it.

Numbers of events and tracks change from one analysis to the next, so a decision names a time and a place.
"""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple, Self, get_args
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, PositiveFloat, TypeAdapter
from pydantic_core import from_json

from bgsub_app.errors import OutputError, SettingsError, SourceError
from bgsub_app.geometry import Box
from bgsub_app.results.appending import json_line
from bgsub_app.results.folder import PAGE, writing
from bgsub_app.results.report import Report
from bgsub_app.storage import check_format

DECISIONS = "decisions.jsonl"
FORMAT = 1

Status = Literal["", "kept", "rejected"]
Kind = Literal["event", "track", "dismissal", "doubt"]
Edit = Literal["join", "split", "exchange"]
Addition = Literal["animal", "position", "crossing"]

_ABOUT = "decisions made in bgsub review"
_HEADER = f'{{"format":{FORMAT},"about":"{_ABOUT}"}}\n'.encode()
_HEADER_BYTES = 1000  # more than any header, so that another kind of file is refused unread


class Spot(NamedTuple):
    """A box at a time: seconds, and shares of the frame's width and height."""

    time: float
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def of(cls, time: float, box: Box, size: tuple[int, int]) -> Self:
        across, down = size
        return cls(time, box[0] / across, box[1] / down, box[2] / across, box[3] / down)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    def box(self, size: tuple[int, int]) -> Box:
        """In the pixels of a picture of this width and height."""
        left, top, width, height = (
            round(share * side) for share, side in zip(self[1:], size * 2, strict=True)
        )
        return left, top, width, height


class Verdict(NamedTuple):
    """What the user made of one thing. Both parts are empty until then."""

    status: Status = ""
    label: str = ""


class Recording(BaseModel):
    """The footage that a decision is about, whose time 0 is at `offset` in the decision's times.

    The `fingerprint` tells it from any other. Where earlier releases had none, `name` and `began` serve.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    name: str
    fps: PositiveFloat
    fingerprint: str = ""
    offset: float = 0.0
    began: datetime | None = None

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(
            name=PureWindowsPath(report.source).name,  # which takes both kinds of slash
            fps=report.fps,
            fingerprint=report.recording,
            began=None if report.recording or report.files == 1 else report.began,
        )

    @property
    def key(self) -> object:
        return self.fingerprint or (self.name, self.began)


class Decision(BaseModel):
    """A verdict on the thing that lasted from `start` to `end` and was at the `spots`, or an edit of tracks.

    An edit takes effect at `start`. It states that its two spots are one object (a join, an exchange) or
    two (a split), so it changes nothing in an analysis that already agrees. `by` tells reviewers apart.

    An addition is at its first spot: a missed animal, a missed crossing of `line` in `direction`, or a
    position of the track that is at its second spot. The analysis had `found` so many animals or crossings
    there, and one that finds more has no need of it.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: str = Field(default_factory=lambda: uuid4().hex)
    made: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    by: str = ""
    recording: Recording
    kind: Kind | Edit | Addition
    start: float
    end: float
    spots: tuple[Spot, ...]
    status: Status = ""
    label: str = ""
    line: str = ""
    direction: str = ""
    found: int = 0

    @property
    def is_edit(self) -> bool:
        """Whether it changes the tracks, as an addition does too."""
        return self.kind not in get_args(Kind)

    @property
    def is_addition(self) -> bool:
        return self.kind in get_args(Addition)

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.status, self.label)

    @property
    def place(self) -> object:
        """The same for all verdicts on one thing."""
        return self.start, self.end, self.spots

    def moved_to(self, recording: Recording) -> Self:
        """With the times of another analysis of the same footage, which may have stated another rate."""
        factor = self.recording.fps / recording.fps
        offset = recording.offset - self.recording.offset * factor
        if (factor, offset) == (1, 0):
            return self
        spots = tuple(spot._replace(time=round(spot.time * factor + offset, 6)) for spot in self.spots)
        span = {key: round(getattr(self, key) * factor + offset, 6) for key in ("start", "end")}
        return self.model_copy(update=span | {"spots": spots, "recording": recording})


class Undo(BaseModel):
    """Takes back the decision of this `id`."""

    undo: str


_LINE: TypeAdapter[Decision | Undo] = TypeAdapter(Decision | Undo)


def read_decisions(folder: Path) -> list[Decision]:
    """Those in force, oldest first. A line that a power cut tore is passed over. Raises SourceError."""
    path, decisions, undone = folder / DECISIONS, {}, set()
    try:
        with path.open("rb") as file:
            _check_header(path, file.readline(_HEADER_BYTES))
            for number, line in enumerate(file, 2):
                try:
                    entry = _LINE.validate_json(line)
                except ValueError:
                    if _is_whole(line):
                        raise SourceError(f"{path}: line {number} is not a decision in UTF-8") from None
                    continue
                if isinstance(entry, Undo):
                    undone.add(entry.undo)
                else:
                    decisions[entry.id] = entry
    except FileNotFoundError:
        return []
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None
    return [decision for decision in decisions.values() if decision.id not in undone]


def are_newer_than_page(folder: Path) -> bool:
    """Whether the folder's exports have yet to follow its decisions."""
    with suppress(OSError):
        return (folder / DECISIONS).stat().st_mtime_ns >= (folder / PAGE).stat().st_mtime_ns
    return False


def record(folder: Path, entries: Iterable[Decision | Undo]) -> None:
    """Append to the folder's decisions, and return once they are on the disk. Raises OutputError."""
    path, lines = folder / DECISIONS, b"".join(map(json_line, entries))
    with writing(path), path.open("a+b", buffering=0) as file:
        if length := file.seek(0, os.SEEK_END):
            file.seek(0)
            try:
                _check_header(path, file.readline(_HEADER_BYTES))
            except SourceError as error:
                raise OutputError(str(error)) from None
            file.seek(-1, os.SEEK_END)
        rest = (_HEADER if not length else b"" if file.read(1) == b"\n" else b"\n") + lines
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(length)  # or a full disk would leave part of a step that is reported as unsaved
            raise


def _is_whole(line: bytes) -> bool:
    """As opposed to torn, blank, or the header of a second file that was appended."""
    return line.count(b"{") == line.count(b"}") > 0 and b'"about":' not in line


def _check_header(path: Path, line: bytes) -> None:
    if not line:
        return
    try:
        header = from_json(line.removeprefix(BOM_UTF8))
        if header["about"] != _ABOUT:
            raise ValueError("another file")
        check_format(path, header["format"], FORMAT)
    except SettingsError as error:
        raise SourceError(str(error)) from None
    except (ValueError, KeyError, TypeError):
        raise SourceError(
            f"{path}: is not a list of bgsub's decisions: UTF-8 that begins {_HEADER.decode().strip()}"
        ) from None
