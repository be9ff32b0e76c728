"""Sharing the cores among cameras, a frame at a time."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

SLOW_FACTOR = 3  # a frame that takes this many times as long as a quick one gives up its turn, and goes on
LEAST_TURN_SECONDS = 0.04  # no turn is given up sooner, since jitter alone may take this long
REMEMBERED_TURNS = 64  # the time of a quick frame is the lower quartile of this many turns


class Turns:
    """Round-robin scheduling: `count` cameras work at once, and the others wait in order of arrival.

    So under overload each camera gets the same number of frames a second, or all that it has if fewer.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._changed = Condition()
        self._queue: deque[object] = deque()
        self._ends: dict[object, float] = {}  # of the turns that are going on
        self._durations = deque([0.0], maxlen=REMEMBERED_TURNS)

    @contextmanager
    def take(self) -> Iterator[None]:
        ticket = object()
        with self._changed:
            self._queue.append(ticket)
            while self._queue[0] is not ticket:
                self._changed.wait()
            while (seconds := self._until_free()) > 0:
                self._changed.wait(seconds)
            began, quick = time.monotonic(), sorted(self._durations)[len(self._durations) // 4]
            self._ends[self._queue.popleft()] = began + max(SLOW_FACTOR * quick, LEAST_TURN_SECONDS)
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                del self._ends[ticket]
                self._durations.append(time.monotonic() - began)
                self._changed.notify_all()

    def _until_free(self) -> float:
        ends = sorted(self._ends.values())
        return ends[-self._count] - time.monotonic() if len(ends) >= self._count else 0.0
