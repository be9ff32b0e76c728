"""Reading one source on a thread of its own, so that an open or a read that hangs holds up nobody."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Condition
from typing import Literal

from bgsub_app.labelled import Truth, truth_for
from bgsub_app.outputs.text import printable
from bgsub_app.player.crew import Crew
from bgsub_app.seeking import Bootstrap, needs_bootstrap, read_bootstrap
from bgsub_app.sources import Frame, Source, open_source
from bgsub_app.urls import redact

Lesson = Literal["nothing", "surroundings", "recording"]

_DEPTH = 3
_RELEASE_SECONDS = 2.0


@dataclass(frozen=True)
class Request:
    """What to open. The `spec` may hold a password; `name` never does."""

    spec: str = field(repr=False)
    fps: float | None = None
    resolution: tuple[int, int] | None = None

    @property
    def name(self) -> str:
        return printable(redact(self.spec))

    @property
    def is_demo(self) -> bool:
        return self.spec.partition(":")[0] == "demo"

    def open(self, cancelled: Callable[[], bool]) -> Source:
        return open_source(self.spec, fps=self.fps, resolution=self.resolution, cancelled=cancelled)


@dataclass(frozen=True, eq=False)
class Jump:
    """Where to go on from, by frame number (int) or seconds (float), and what the model learns first."""

    to: int | float | None = None
    learn: Lesson = "nothing"
    origin: Frame | None = None
    rewound: bool = False


@dataclass(frozen=True)
class Shot:
    frame: Frame
    after_jump: bool = False
    samples: Bootstrap | None = None
    """Pictures to learn afresh from, before this frame."""
    preview: bool = False
    """Only to be shown: it comes again once its samples have been found."""


class Feed:
    """A recording waits in a short queue and loses nothing. Of a live source only the newest frame waits."""

    def __init__(
        self, request: Request, start: Jump, crew: Crew, wake: Callable[[], None], after: "Feed | None" = None
    ) -> None:
        self.request = request
        self.source: Source | None = None
        self.truth: Truth | None = None
        self.tap: Callable[[Frame], None] | None = None
        self._wake = wake
        self._shots: deque[Shot] = deque()
        self._read_all = False
        self._jump: Jump | None = start  # each is a generation of frames; None once closed
        self._changed = Condition()
        previous = [after.done] if after and after.source and after.source.live else []
        self.done: Future[None] = crew.start("reader", lambda: self._read(previous))
        self.done.add_done_callback(lambda _: wake())

    @property
    def ended(self) -> bool:
        with self._changed:
            return self._read_all and not self._shots

    def peek(self) -> Shot | None:
        with self._changed:
            return self._shots[0] if self._shots else None

    def take(self) -> Shot:
        with self._changed:
            self._changed.notify()
            return self._shots.popleft()

    def jump(self, jump: Jump | None) -> None:
        with self._changed:
            self._jump, self._read_all = jump, False
            self._shots.clear()
            self._changed.notify()

    def close(self) -> None:
        self.jump(None)
        if self.source:
            self.source.interrupt()

    def _read(self, previous: list[Future[None]]) -> None:
        wait(previous, _RELEASE_SECONDS)  # it may be the same camera, which takes one reader at a time
        with self.request.open(lambda: self._jump is None) as source:
            self.truth = None if source.live else truth_for(self.request.spec)
            self.source = source
            while jump := self._jump:
                self._serve(source, jump)

    def _serve(self, source: Source, jump: Jump) -> None:
        def stale() -> bool:
            return self._jump is not jump

        for shot in _shots(source, jump, stale):
            if tap := self.tap:
                tap(shot.frame)
            with self._changed:
                if source.live:
                    self._shots.clear()
                self._changed.wait_for(lambda: len(self._shots) < _DEPTH or stale())
                if stale():
                    return
                self._shots.append(shot)
            self._wake()
        with self._changed:
            self._read_all = not stale()
            self._wake()
            self._changed.wait_for(stale)


def _shots(source: Source, jump: Jump, stale: Callable[[], bool]) -> Iterator[Shot]:
    if isinstance(jump.to, int):
        source.seek(jump.to)
    elif jump.to is not None:
        source.seek_time(jump.to)
    if (first := next(source, None)) is None:
        return
    samples = None
    familiar = jump.origin and not needs_bootstrap(jump.origin, first, rewound=jump.rewound)
    if jump.learn != "nothing" and not source.live and not familiar:
        yield Shot(first, preview=True)
        samples = read_bootstrap(source, first, hindsight=jump.learn == "recording", cancelled=stale)
        if stale():
            return
        source.seek(first.index + 1)
    yield Shot(first, after_jump=True, samples=samples)
    yield from map(Shot, source)
