"""The player as its user sees it. No method waits: each queues a command for the player's thread."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Event, Lock
from typing import Any, TypeVar

from bgsub_app.errors import BgsubError
from bgsub_app.player.compiler import Compiler
from bgsub_app.player.config import PlayerConfig
from bgsub_app.player.controller import SourceController
from bgsub_app.player.reader import Reader
from bgsub_app.player.renderer import Picture
from bgsub_app.player.request import Request
from bgsub_app.player.state import PlayerState
from bgsub_app.player.threads import ThreadGroup, fulfil
from bgsub_app.sources import Frame

T = TypeVar("T")

CLOSING_SECONDS = 1.5  # enough for a thread to finish its frame, and not yet felt as a hang


class Player:
    """Plays one source at a time, and is the one owner of its configuration. Any thread may call it.

    `changed` is called, on the player's thread, when a new state waits; then not again until `take`.
    Its threads also count among those of `parent`.
    """

    def __init__(
        self,
        config: PlayerConfig,
        changed: Callable[[], object] = lambda: None,
        parent: ThreadGroup | None = None,
    ) -> None:
        self.threads = ThreadGroup(parent)
        self._config, self._config_lock, self._changed = config, Lock(), changed
        self._commands: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._compiler = Compiler(self.threads, self._wake)
        self._controller: SourceController | None = None
        self._state = PlayerState()
        self._announced, self._closed = Event(), Event()
        self.ended = self.threads.start("player", self._run)

    @property
    def config(self) -> PlayerConfig:
        return self._config

    def configure(self, **changes: Any) -> None:
        """Change fields of `config` at once. They act on the frame that is shown, paused or not."""
        with self._config_lock:
            self._config = replace(self._config, **changes)
        self._wake()

    def take(self) -> PlayerState:
        """The newest state."""
        self._announced.clear()
        return self._state

    def open(self, request: Request | None) -> None:
        """Play another source, or with None let go of the present one."""
        self._commands.put(lambda: self._open(request))

    def play(self) -> None:
        self._ask(lambda source: source.playback.play(True))

    def pause(self) -> None:
        self._ask(lambda source: source.playback.play(False))

    def hold(self, frame: Frame) -> None:
        """Pause on a frame that was just shown, though the player may be a frame or two further."""
        self._ask(lambda source: source.playback.hold(frame.index))

    def toggle(self) -> None:
        self._ask(lambda source: source.playback.play(not source.playback.playing))

    def step(self, frames: int) -> None:
        self._ask(lambda source: source.playback.step(frames))

    def seek(self, seconds: float) -> None:
        self._ask(lambda source: source.playback.seek(seconds))

    def skip(self, seconds: float) -> None:
        self._ask(lambda source: source.playback.skip(seconds))

    def reset(self) -> None:
        """Take the present frame for the background."""
        self._ask(SourceController.reset)

    def listen(self, listener: Callable[[Frame], None] | None) -> None:
        """Have each frame of the present source handed to `listener`, on the reader's thread."""
        self._ask(lambda source: setattr(source.reader, "listener", listener))

    def snapshot(self) -> Future[list[Picture]]:
        """The panes that are shown, at the source's size."""
        return self._ask(SourceController.snapshot)

    def save_model(self, path: str) -> Future[None]:
        """Store the main model. If that model is provisional, wait for its replacement and store that."""
        return self._ask(lambda source: source.save_model(path))

    def load_model(self, path: str) -> Future[None]:
        """Go on with a stored model, whose settings become those of `config`."""
        return self._ask(lambda source: self.configure(settings=source.load_model(path)))

    def close(self, timeout: float = CLOSING_SECONDS) -> None:
        """End all threads. One that is stuck for longer than `timeout` seconds is left to itself."""
        self._closed.set()
        self._wake()
        self.threads.join(timeout)

    def _wake(self) -> None:
        self._commands.put(lambda: None)

    def _ask(self, command: Callable[[SourceController], T]) -> Future[T]:
        def answer() -> T:
            if self._controller is None:
                raise BgsubError("no video is open")
            self._controller.configure(self._config)
            return command(self._controller)

        future: Future[T] = Future()
        self._commands.put(lambda: fulfil(future, answer))
        return future

    def _open(self, request: Request | None) -> None:
        last, self._controller = self._controller, None
        if last:
            last.close()
        if request:
            reader = Reader(request, self.threads, self._wake, last.reader if last else None)
            self._controller = SourceController(
                reader, self._config, self._compiler, self.threads, self._wake
            )

    def _run(self) -> None:
        while not self._closed.is_set():
            with suppress(Empty):
                self._commands.get(
                    timeout=self._controller.playback.timeout() if self._controller else None
                )()
                while True:  # a dragged slider sends many changes, and only the last needs drawing
                    self._commands.get_nowait()()
            if controller := self._controller:
                controller.configure(self._config)
                controller.tick()
            self._publish(controller.state if controller else PlayerState())
        self._open(None)

    def _publish(self, state: PlayerState) -> None:
        if state != self._state and not self._closed.is_set():
            self._state = state
            if not self._announced.is_set():
                self._announced.set()
                self._changed()
