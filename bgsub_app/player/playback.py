"""Which frame is due, and when."""

import math
import time

from bgsub_app.player.reader import QueuedFrame, Reader, Seek
from bgsub_app.sources import Frame

_CATCH_UP = 0.3  # seconds of lateness that are made up for; more would look like fast forward
_STATUS_POLL = 0.25  # seconds between checks on a live source that sends nothing
_LONGEST_WAIT = 2.0  # seconds between two frames beyond which a gap in the recording is cut short
_GAP_INTERVALS = 3  # frame intervals that are no gap yet, at any frame rate


class Playback:
    """Paces a recording by its timestamps. A slow model slows playback, and no frame is skipped."""

    def __init__(self, reader: Reader) -> None:
        self.frame: Frame | None = None
        self.playing = True
        self.speed = 1.0
        self.loop = False
        self.dropped = 0
        """Frames that there was no time to show."""
        self.lateness = 0.0
        """Seconds by which the last frame was overdue."""
        self._reader = reader
        self._steps = 1  # frames to show at once, playing or not
        self._shown_at = -math.inf
        self._target: int | float | None = None  # of a seek whose frame has not come yet

    def play(self, playing: bool) -> None:
        self.playing, self._shown_at = playing, -math.inf
        if playing and self._reader.ended:
            self._go(Seek(0, rewound=True))

    def hold(self, index: int) -> None:
        self.playing = False
        if self.frame and self.frame.index != index:
            self._go(Seek(index))

    def step(self, frames: int) -> None:
        self.playing = False
        if frames > 0:
            self._steps += frames
        elif self.frame:
            origin = self._target if isinstance(self._target, int) else self.frame.index
            self._go(Seek(max(origin + frames, 0)))

    def seek(self, seconds: float) -> None:
        if source := self._reader.source:
            last = (source.duration or math.inf) - 1 / source.fps
            self._go(Seek(float(max(min(seconds, last), 0))))

    def skip(self, seconds: float) -> None:
        if self.frame:
            self.seek((self._target if isinstance(self._target, float) else self.frame.time) + seconds)

    def timeout(self) -> float | None:
        """Seconds until there may be something to do; None if only a command or a frame can bring that."""
        if self._reader.ended and (self.playing or self._steps):
            return 0
        if (queued := self._reader.peek()) and (delay := self._delay(queued.frame)) < math.inf:
            return max(delay, 0)
        return _STATUS_POLL if self._reader.live else None

    def next(self) -> QueuedFrame | None:
        """The next frame, if it is due."""
        if self._reader.ended:
            self._end()
        queued = self._reader.peek()
        if queued is None or (delay := self._delay(queued.frame)) > 0:
            return None
        queued, previous = self._reader.take(), self.frame
        if self._reader.live and previous and self.playing and self._shown_at > -math.inf:
            self.dropped += max(queued.frame.index - previous.index - 1, 0)
        self.lateness = min(-delay, _CATCH_UP)
        self.frame, self._shown_at = queued.frame, time.monotonic() - self.lateness
        self._steps, self._target = max(self._steps - 1, 0), None
        return queued

    def _delay(self, frame: Frame) -> float:
        source = self._reader.source
        if self._steps or (self.playing and (self._reader.live or self._shown_at == -math.inf)):
            return 0
        if not self.playing or self.frame is None or source is None:
            return math.inf
        interval = min(frame.time - self.frame.time, max(_LONGEST_WAIT, _GAP_INTERVALS / source.fps))
        return self._shown_at + interval / self.speed - time.monotonic()

    def _end(self) -> None:
        start_is_lost = self._target == 0
        self._steps, self._target = 0, None
        if self.playing and self.loop and self.frame and self.frame.index and not start_is_lost:
            self._go(Seek(0, rewound=True))
        else:
            self.playing = False

    def _go(self, seek: Seek) -> None:
        if not self._reader.live:
            self._steps, self._target = 1, seek.to
            self._reader.seek(seek)
