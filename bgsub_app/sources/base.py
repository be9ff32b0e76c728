"""What every source of frames has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array, Picture, Planar
from bgsub_app.sources.dates import UNDATED, StartTime

DEFAULT_FPS = 25.0  # for pictures, and for video that states no rate
TIME_TOLERANCE = 1e-5  # seconds; times closer than this are the same
MAX_PROBLEMS = 20  # lines, so that a ruined file cannot flood a report


class Frame:
    """One picture of a source. No source keeps or reuses its array.

    Attributes
    ----------
    index
        Its number, from 0. A lost or dropped frame leaves a gap.
    time
        Seconds from the source's first frame.
    left_out
        The times of the frames just before it that were not decoded, at the request of `Source.skim`.
    is_cut
        It begins a file that does not follow on from the one before, so no track may run into it.
    """

    is_cut = False

    def __init__(self, image: Picture, index: int, time: float, left_out: tuple[float, ...] = ()) -> None:
        self._picture, self.index, self.time, self.left_out = image, index, time, left_out

    def __repr__(self) -> str:
        return f"Frame(index={self.index}, time={self.time})"

    @property
    def image(self) -> Array:
        """Height x width x 3 (BGR) or height x width (grey), uint8 or uint16. It may be made on first use."""
        return np.asarray(self._picture) if isinstance(self._picture, Planar) else self._picture

    @property
    def picture(self) -> Picture:
        """The decoder's planes, which `Subtractor.apply` takes faster; or `image`, once that is used."""
        is_planar = isinstance(self._picture, Planar) and self._picture.converted is None
        return self._picture if is_planar else self.image


class Grid(NamedTuple):
    """Equal intervals of time, in seconds, of which one begins at `start`."""

    start: float
    interval: float
    leap: float = 0.0
    """See `Source.skim`."""

    def cell(self, time: float) -> int:
        """The number of the interval that holds a time; negative before the start."""
        return math.floor((time - self.start + TIME_TOLERANCE) / self.interval)


class Location(NamedTuple):
    """A video file, and a time in it in seconds."""

    file: Path
    time: float


class Source(ABC):
    """An iterator of frames, all of one size. Like an open file, it remembers its place.

    One thread at a time may use it. Any thread may read its attributes, and call `interrupt`, `locate`
    and `when`, even after it is closed.

    Attributes
    ----------
    name
        For showing: an address has `***` for whatever may be secret.
    size
        Width and height in pixels.
    fps, frame_count, duration
        Hints; the duration is in seconds. The last two are None when `live`.
    files
        The video files that are read, in order; none for any other kind of source.
    when_note
        Where the clock time of `when` comes from, or why there is none.
    problems
        One line for each loss so far.
    dropped
        How many frames of a live source were passed over because the reader was slow.
    on_break
        A live source calls it on the iterating thread, between frames, where all that is going on is to
        end: with the cause, throughout an outage, and otherwise with an empty one.
    skim
        Any thread may set it. From its start on, a large video may then leave out frames on which no others
        depend, but never the first in an interval. With a `leap`, it may also leave out all frames between
        two key frames that are no further apart, and those of the last interval before any key frame.
    """

    live = False
    interrupted = False
    files: tuple[Path, ...] = ()
    start_time = UNDATED
    skim: Grid | None = None
    _stated_start: datetime | None = None

    def __init__(self, name: str, fps: float, size: tuple[int, int], frame_count: int | None = None) -> None:
        self.name = name
        self.fps = fps
        self.size = size
        self.frame_count = frame_count
        self.duration = None if frame_count is None else frame_count / fps
        self.problems: list[str] = []
        self.dropped = 0
        self.on_break: Callable[[str], object] = lambda cause: None
        self._upcoming: Iterator[Frame] | None = None

    @property
    def status(self) -> str:
        """Why no frames are coming just now; empty when all is well."""
        return ""

    @property
    def when_note(self) -> str:
        """For the user: where the clock time comes from, or why there is none."""
        return self.start_time.note

    @abstractmethod
    def _frames(self, start: int) -> Iterator[Frame]:
        """The frames from number `start` on."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        if self.interrupted:
            raise StopIteration
        if self._upcoming is None:
            self._upcoming = self._frames(0)
        return next(self._upcoming)

    def seek(self, index: int) -> None:
        """Go on from frame number `index`. Past the last frame, iteration just ends."""
        self._require_recording()
        self._upcoming = self._frames(max(index, 0))

    def seek_time(self, seconds: float) -> None:
        """Go on from the first frame at or after this time."""
        self.seek(math.ceil((seconds - TIME_TOLERANCE) * self.fps))

    def sample(self, count: int, start: float = 0.0, end: float | None = None) -> Iterator[Array]:
        """Up to `count` pictures spread over a span of time. Seek afterwards, for the place is lost."""
        return map(np.asarray, self.sample_pictures(count, start, end))

    def sample_pictures(self, count: int, start: float = 0.0, end: float | None = None) -> Iterator[Picture]:
        """The same, each as a frame's `picture` is."""
        self._require_recording()
        last = min(self.duration or start, math.inf if end is None else end) - 1 / self.fps
        for index in np.unique(np.linspace(start * self.fps, max(start, last) * self.fps, count).round()):
            self.seek(int(index))
            if frame := next(self, None):
                yield frame.picture

    def sound(self, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
        """The sound, if there is any, in pieces with their times, from a little before `start`."""
        return iter(())

    def locate(self, time: float) -> Location | None:
        """The file that holds a time of this source, and the time in it. None if there are no `files`."""
        return Location(self.files[0], time) if self.files else None

    def first_bytes(self, count: int) -> bytes:
        """At least so many bytes of a video that is in no file, by which to know it again; else none."""
        return b""

    def when(self, time: float) -> datetime | None:
        """The clock time at a time of this source; None if that is unknown or ambiguous.

        It has a time zone only if its origin states one. Without, it is what the camera's clock showed.
        """
        if self._stated_start:
            return self._stated_start + timedelta(seconds=time)
        return self._when(time)

    def state_start(self, start: datetime) -> None:
        """Take this for the clock time of the first frame, whatever the name and the metadata say."""
        self._stated_start, self.start_time = start, StartTime(start, "as stated")

    def add_problems(self, problems: Iterable[str]) -> None:
        """Take those that another reader of this recording has met."""
        for problem in problems:
            self._report(problem)

    def interrupt(self) -> None:
        """End iteration for good. It takes no lock, so a signal handler may call it."""
        self.interrupted = True

    def close(self) -> None:
        """Release the file, camera or connection."""
        self.interrupt()
        self._upcoming = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _when(self, time: float) -> datetime | None:
        return self.start_time.value and self.start_time.value + timedelta(seconds=time)

    def _report(self, problem: str) -> None:
        """Note a loss, once however often that part is played, in a list that stays short."""
        if len(self.problems) >= MAX_PROBLEMS:
            problem = "there are further faults, which are not listed"
        if problem not in self.problems:
            self.problems.append(problem)

    def _require_recording(self) -> None:
        if self.live:
            raise SourceError(f"{self.name}: is live, so it cannot be wound forward or back")
