"""Reading one source on a thread of its own, so that an open or a read that hangs holds up nobody."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Condition

from bgsub_app.labelled import Truth, truth_for
from bgsub_app.player.request import Request
from bgsub_app.player.threads import ThreadGroup
from bgsub_app.sources import Frame, Source

_QUEUE_FRAMES = 3  # enough to even out the time that decoding takes
_RELEASE_SECONDS = 2.0  # the longest wait for the last source to let go of its camera


@dataclass(frozen=True, eq=False)
class Seek:
    """Where to go on from, by frame number (int) or seconds (float). `rewound`: the recording loops."""

    to: int | float | None = None
    rewound: bool = False


@dataclass(frozen=True)
class QueuedFrame:
    """A frame that waits to be played. `follows` is the index of the frame before; None after a seek."""

    frame: Frame
    follows: int | None = None
    rewound: bool = False


class Reader:
    """Queues a source's frames: all frames of a recording, but only the newest of a live source.

    The methods are for the player's thread. `wake` and `listener` are called on the reader's.
    """

    def __init__(
        self, request: Request, threads: ThreadGroup, wake: Callable[[], None], after: "Reader | None" = None
    ) -> None:
        self.request = request
        self.source: Source | None = None
        self.truth: Truth | None = None
        self.delay = ""  # why opening is slow, if it has said
        self.listener: Callable[[Frame], None] | None = None
        self._wake = wake
        self._queue: deque[QueuedFrame] = deque()
        self._read_all = False
        self._seek: Seek | None = Seek()  # each is a generation of frames; None once closed
        self._changed = Condition()
        previous = [after.done] if after and after.live else []
        self.done: Future[None] = threads.start("reader", lambda: self._read(previous))
        self.done.add_done_callback(lambda _: wake())

    @property
    def live(self) -> bool:
        return self.source is not None and self.source.live

    @property
    def error(self) -> BaseException | None:
        return self.done.exception() if self.done.done() else None

    @property
    def ended(self) -> bool:
        with self._changed:
            return self._read_all and not self._queue

    def peek(self) -> QueuedFrame | None:
        with self._changed:
            return self._queue[0] if self._queue else None

    def take(self) -> QueuedFrame:
        with self._changed:
            self._changed.notify()
            return self._queue.popleft()

    def seek(self, seek: Seek | None) -> None:
        with self._changed:
            self._seek, self._read_all = seek, False
            self._queue.clear()
            self._changed.notify()

    def close(self) -> None:
        self.seek(None)
        if self.source:
            self.source.interrupt()

    def _read(self, previous: list[Future[None]]) -> None:
        wait(previous, _RELEASE_SECONDS)  # it may be the same camera, which takes one reader at a time
        with self.request.open(lambda: self._seek is None, self._note_delay) as source:
            self.truth = None if source.live else truth_for(self.request.spec)
            self.source = source
            while seek := self._seek:
                self._serve(source, seek)

    def _note_delay(self, cause: str) -> None:
        self.delay = f"{self.request.name}: {cause}"
        self._wake()

    def _serve(self, source: Source, seek: Seek) -> None:
        def stale() -> bool:
            return self._seek is not seek

        if isinstance(seek.to, int):
            source.seek(seek.to)
        elif seek.to is not None:
            source.seek_time(seek.to)
        follows = None
        for frame in source:
            frame.image  # noqa: B018 (it is converted on first use, which is better done on this thread)
            if listener := self.listener:
                listener(frame)
            with self._changed:
                if source.live:
                    self._queue.clear()
                self._changed.wait_for(lambda: len(self._queue) < _QUEUE_FRAMES or stale())
                if stale():
                    return
                self._queue.append(QueuedFrame(frame, follows, seek.rewound and follows is None))
            follows = frame.index
            self._wake()
        with self._changed:
            self._read_all = not stale()
            self._wake()
            self._changed.wait_for(stale)
