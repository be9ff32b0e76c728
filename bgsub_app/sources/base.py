"""What every source of frames has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import av
import numpy as np

from bgsub_app.errors import SourceError
from bgsub_app.images import Array

DEFAULT_FPS = 25.0
TIME_TOLERANCE = 1e-5
MAX_PROBLEMS = 20


@dataclass(frozen=True, eq=False)
class Frame:
    image: Array
    index: int
    time: float  # seconds from the source's first frame


class Source(ABC):
    """An iterator of frames, all of one size. Like an open file, it remembers its place.

    One thread at a time may use it, but any thread may read its attributes or `interrupt` it.
    """

    live = False
    interrupted = False

    def __init__(self, name: str, fps: float, size: tuple[int, int], frame_count: int | None = None) -> None:
        self.name = name
        self.fps = fps
        self.size = size
        self.frame_count = frame_count
        self.duration = None if frame_count is None else frame_count / fps
        self.problems: list[str] = []
        self.dropped = 0
        self._upcoming: Iterator[Frame] | None = None

    @property
    def status(self) -> str:
        """Why no frames are coming just now; empty when all is well."""
        return ""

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
        self._require_recording()
        last = min(self.duration or start, math.inf if end is None else end) - 1 / self.fps
        for index in np.unique(np.linspace(start * self.fps, max(start, last) * self.fps, count).round()):
            self.seek(int(index))
            if frame := next(self, None):
                yield frame.image

    def sound(self, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
        """The sound, if there is any, in pieces with their times, from a little before `start`."""
        return iter(())

    def interrupt(self) -> None:
        """End iteration for good. It takes no lock, so a signal handler may call it."""
        self.interrupted = True

    def close(self) -> None:
        self.interrupt()
        self._upcoming = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _report(self, problem: str) -> None:
        """Note a loss, once however often that part is played, in a list that stays short."""
        if len(self.problems) >= MAX_PROBLEMS:
            problem = "there are further faults, which are not listed"
        if problem not in self.problems:
            self.problems.append(problem)

    def _require_recording(self) -> None:
        if self.live:
            raise SourceError(f"{self.name}: is live, so it cannot be wound forward or back")
