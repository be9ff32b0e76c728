"""The player as its user sees it. No method waits: each queues a command for the player's thread."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, TypeVar

from bgsub_app.errors import BgsubError
from bgsub_app.player.crew import Crew, fulfil
from bgsub_app.player.easel import Picture
from bgsub_app.player.feed import Feed, Jump, Request
from bgsub_app.player.rehearsals import Rehearsals
from bgsub_app.player.view import View, Wishes
from bgsub_app.player.worker import Worker
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame

T = TypeVar("T")


class Player:
    """`changed` is called, on the player's thread, when a new view waits; then not again until `take`."""

    def __init__(self, wishes: Wishes, changed: Callable[[], object] = lambda: None) -> None:
        self.crew = Crew()
        self._wishes, self._changed = wishes, changed
        self._commands: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._rehearsals = Rehearsals(self.crew, self._wake)
        self._worker: Worker | None = None
        self._view = View()
        self._announced, self._closed = Event(), Event()
        self.ended = self.crew.start("player", self._run)

    def take(self) -> View:
        """The newest view."""
        self._announced.clear()
        return self._view

    def open(self, request: Request | None) -> None:
        """Play another source, or with None let go of the present one."""
        self._commands.put(lambda: self._open(request))

    def wish(self, **changes: Any) -> None:
        """Change fields of the `Wishes`. They act on the frame that is shown, paused or not."""
        self._commands.put(lambda: self._wish(**changes))

    def play(self) -> None:
        self._ask(lambda worker: worker.playback.play(True))

    def pause(self) -> None:
        self._ask(lambda worker: worker.playback.play(False))

    def hold(self, frame: Frame) -> None:
        """Pause on a frame that was just shown, though the player may be a frame or two further."""
        self._ask(lambda worker: worker.playback.hold(frame.index))

    def toggle(self) -> None:
        self._ask(lambda worker: worker.playback.play(not worker.playback.playing))

    def step(self, frames: int) -> None:
        self._ask(lambda worker: worker.playback.step(frames))

    def seek(self, seconds: float) -> None:
        self._ask(lambda worker: worker.playback.seek(seconds))

    def skip(self, seconds: float) -> None:
        self._ask(lambda worker: worker.playback.skip(seconds))

    def reset(self) -> None:
        self._ask(Worker.reset)

    def tap(self, listener: Callable[[Frame], None] | None) -> None:
        """Have each frame of the present source handed to `listener`, on the reader's thread."""
        self._ask(lambda worker: setattr(worker.playback.feed, "tap", listener))

    def snapshot(self) -> Future[list[Picture]]:
        return self._ask(Worker.snapshot)

    def save_model(self, path: str) -> Future[None]:
        return self._ask(lambda worker: worker.save_model(path))

    def load_model(self, path: str) -> Future[Settings]:
        """Go on with a stored model, under its own settings."""

        def load(worker: Worker) -> Settings:
            self._wish(settings=worker.load_model(path))
            return self._wishes.settings

        return self._ask(load)

    def close(self, patience: float = 1.5) -> None:
        """End all threads. One that is stuck for longer than `patience` seconds is left to itself."""
        self._closed.set()
        self._wake()
        self.crew.join(patience)

    def _wake(self) -> None:
        self._commands.put(lambda: None)

    def _ask(self, question: Callable[[Worker], T]) -> Future[T]:
        def answer() -> T:
            if self._worker is None:
                raise BgsubError("no video is open")
            return question(self._worker)

        future: Future[T] = Future()
        self._commands.put(lambda: fulfil(future, answer))
        return future

    def _wish(self, **changes: Any) -> None:
        self._wishes = replace(self._wishes, **changes)
        if self._worker:
            self._worker.wish(self._wishes)

    def _open(self, request: Request | None) -> None:
        last, self._worker = self._worker, None
        if last:
            last.close()
        if request:
            start = Jump(learn="recording" if self._wishes.settings.warm_start else "nothing")
            feed = Feed(request, start, self.crew, self._wake, last.playback.feed if last else None)
            self._worker = Worker(feed, self._rehearsals, self._wishes)

    def _run(self) -> None:
        while not self._closed.is_set():
            with suppress(Empty):
                self._commands.get(timeout=self._worker.playback.patience() if self._worker else None)()
                while True:  # a dragged slider sends many wishes, and only the last needs drawing
                    self._commands.get_nowait()()
            if self._worker:
                self._worker.tick()
            self._publish(self._worker.view if self._worker else View())
        self._open(None)

    def _publish(self, view: View) -> None:
        if view != self._view and not self._closed.is_set():
            self._view = view
            if not self._announced.is_set():
                self._announced.set()
                self._changed()
