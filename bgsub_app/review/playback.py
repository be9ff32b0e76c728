"""Playing one item at a time, in a loop, on a thread of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event as Flag
from threading import Thread
from typing import NamedTuple

from bgsub_app.errors import BgsubError
from bgsub_app.images import Array
from bgsub_app.results.items import Item
from bgsub_app.review.frames import FrameReader, Medium
from bgsub_app.review.overlay import Overlay

MARGIN = 1.0  # seconds played before and after an item
LONGEST_FRAME = 0.5  # seconds for which a frame is shown, so that a time-lapse or a gap does not seem to hang
SHORTEST_FRAME = 1 / 60  # seconds: frames that come sooner are not drawn


def span(item: Item) -> tuple[float, float]:
    margin = MARGIN * (2 if item.kind == "doubt" else 1)  # to see who was who
    return max(item.start - margin, 0), item.end + margin


@dataclass(frozen=True, eq=False)
class Cue:
    """Loop over `span` from `time` on, as large as fits in `room`. A `speed` of 0 shows that one frame."""

    item: Item
    span: tuple[float, float]
    time: float
    speed: float
    room: tuple[int, int]
    with_boxes: bool = True


class Drawn(NamedTuple):
    """A frame of a cue, ready to show."""

    cue: Cue
    time: float
    picture: Array
    medium: Medium


class Playback:
    """`deliver` and `fail` are called on its thread. A new cue ends the one before."""

    def __init__(
        self, reader: FrameReader, deliver: Callable[[Drawn], object], fail: Callable[[str], object]
    ) -> None:
        self._reader, self._deliver, self._fail = reader, deliver, fail
        self._cues: SimpleQueue[tuple[Cue, Flag] | None] = SimpleQueue()
        self._ended = Flag()
        self._thread = Thread(target=self._serve, name="bgsub-review-playback", daemon=True)
        self._thread.start()

    def cue(self, cue: Cue | None) -> None:
        self._ended.set()
        self._ended = Flag()
        if cue:
            self._cues.put((cue, self._ended))

    def close(self) -> None:
        self._ended.set()
        self._cues.put(None)
        self._thread.join()

    def _serve(self) -> None:
        with self._reader:
            for cue, ended in iter(self._cues.get, None):
                try:
                    self._play(cue, ended)
                except BgsubError as error:
                    self._fail(str(error))

    def _play(self, cue: Cue, ended: Flag) -> None:
        overlay, (first, last), start = Overlay(cue.item), cue.span, cue.time
        while not ended.is_set():
            previous, due, shown = None, time.monotonic(), -1.0
            for frame in self._reader.frames(cue.item, start, max(start, last)):
                if previous is None:
                    due = time.monotonic()
                else:
                    step = min((frame.time - previous) / cue.speed, LONGEST_FRAME)
                    due = max(due + step, time.monotonic() - LONGEST_FRAME)
                previous = frame.time
                if ended.wait(max(due - time.monotonic(), 0)):
                    return
                if time.monotonic() - shown >= SHORTEST_FRAME:
                    shown = time.monotonic()
                    picture = overlay.draw(frame, cue.room, with_boxes=cue.with_boxes)
                    self._deliver(Drawn(cue, frame.time, picture, frame.medium))
                if not cue.speed:
                    return
            if not cue.speed:
                return
            ended.wait(LONGEST_FRAME / 2)
            start = first
