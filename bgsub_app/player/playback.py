"""Which frame is due, and when."""

import math
import time
from dataclasses import replace

from bgsub_app.player.feed import Feed, Jump, Lesson, Shot
from bgsub_app.sources import Frame

_CATCH_UP = 0.3  # seconds of lateness that are made up for
_STATUS_POLL = 0.25


class Playback:
    """A recording plays by its own timestamps. If the model is slower, so is the playing."""

    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self.frame: Frame | None = None
        self.playing = True
        self.speed = 1.0
        self.loop = False
        self.dropped = 0
        """Frames that there was no time to show."""
        self.lateness = 0.0
        """Seconds by which the last shot was overdue."""
        self._owed = 1  # frames to show at once, playing or not
        self._shown_at = -math.inf
        self._heading: Jump | None = None

    @property
    def live(self) -> bool:
        return bool(self.feed.source and self.feed.source.live)

    def play(self, playing: bool) -> None:
        self.playing, self._shown_at = playing, -math.inf
        if playing and self.feed.ended:
            self._rewind()

    def hold(self, index: int) -> None:
        self.playing = False
        if self.frame and self.frame.index != index:
            self._go(Jump(index))

    def step(self, frames: int) -> None:
        self.playing = False
        if frames > 0:
            self._owed += frames
        elif self.frame:
            heading = self._heading and self._heading.to
            self._go(Jump(max((heading if isinstance(heading, int) else self.frame.index) + frames, 0)))

    def seek(self, seconds: float) -> None:
        if source := self.feed.source:
            last = (source.duration or math.inf) - 1 / source.fps
            seconds = float(max(min(seconds, last), 0))
            self._go(Jump(seconds, "surroundings", self.frame))

    def skip(self, seconds: float) -> None:
        heading = self._heading and self._heading.to
        if self.frame:
            self.seek((heading if isinstance(heading, float) else self.frame.time) + seconds)

    def relearn(self, learn: Lesson) -> None:
        if self.frame:
            self._go(Jump(self.frame.index, learn))

    def patience(self) -> float | None:
        """Seconds until there may be something to do; None if only a command or a frame can bring that."""
        if self.feed.ended and (self.playing or self._owed):
            return 0
        if (shot := self.feed.peek()) and (delay := self._delay(shot)) < math.inf:
            return max(delay, 0)
        return _STATUS_POLL if self.live else None

    def next(self) -> Shot | None:
        """The next shot, if it is due."""
        if self.feed.ended:
            self._end()
        shot = self.feed.peek()
        if shot is None or (delay := self._delay(shot)) > 0:
            return None
        shot, previous = self.feed.take(), self.frame
        if self.live and previous and self.playing and self._shown_at > -math.inf:
            self.dropped += max(shot.frame.index - previous.index - 1, 0)
        self.lateness = min(-delay, _CATCH_UP)
        self.frame, self._shown_at = shot.frame, time.monotonic() - self.lateness
        if not shot.preview:
            self._owed, self._heading = max(self._owed - 1, 0), None
        return shot

    def _delay(self, shot: Shot) -> float:
        if self._owed or (self.playing and (self.live or self._shown_at == -math.inf)):
            return 0
        if not self.playing or self.frame is None:
            return math.inf
        return self._shown_at + (shot.frame.time - self.frame.time) / self.speed - time.monotonic()

    def _end(self) -> None:
        start_is_lost = self._heading and self._heading.to == 0
        self._owed, self._heading = 0, None
        if self.playing and self.loop and self.frame and self.frame.index and not start_is_lost:
            self._rewind()
        else:
            self.playing = False

    def _rewind(self) -> None:
        self._go(Jump(0, "surroundings", self.frame, rewound=True))

    def _go(self, jump: Jump) -> None:
        if self.live:
            return
        if (
            self._heading and self._heading.learn != "nothing"
        ):  # the model has not caught up with the last jump
            jump = replace(jump, learn=self._heading.learn, origin=None)
        self._owed, self._heading = 1, jump
        self.feed.jump(jump)
