"""What the panels share: the player, what is asked of it, and work in the background."""

import os
import shutil
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from threading import Event as Flag
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from bgsub_app.errors import BgsubError
from bgsub_app.gui.widgets import ignore
from bgsub_app.player import Look, Player, Request, View, Wishes
from bgsub_app.player.crew import describe
from bgsub_app.results.folder import writing
from bgsub_app.settings import Settings
from bgsub_app.sources import ask_permission
from bgsub_app.urls import is_url

T = TypeVar("T")


class Session(QObject):
    viewed = Signal(View)
    wished = Signal()
    switched = Signal()  # to another source
    warned = Signal(str)
    told = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject, settings: Settings, look: Look) -> None:
        super().__init__(parent)
        self.wishes = Wishes(settings, look=look)
        self.view = View()
        self.request: Request | None = None
        self.model_file: str | None = None
        """The stored model that the user has loaded for this source."""
        self.rival_changes: dict[str, Any] | None = None
        """Where the settings under comparison differ from the main ones."""
        self._stops: set[Flag] = set()
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.player = Player(self.wishes, lambda: self.post(self._take_view))
        self.after(self.player.ended, ignore)

    @property
    def settings(self) -> Settings:
        return self.wishes.settings

    def open(self, request: Request | None) -> None:
        if request and not request.is_demo and not is_url(request.spec):
            if os.path.exists(request.spec):  # noqa: PTH110 (Path.exists raises on a name that is too long)
                request = replace(request, spec=str(Path(request.spec).absolute()))
            else:
                ask_permission(0)
        self.request, self.model_file = request, None
        self.player.open(request)
        self.switched.emit()

    def wish(self, **changes: Any) -> None:
        self.wishes = replace(self.wishes, **changes)
        self.player.wish(**changes)
        if changes.keys() != {"size"}:
            self.wished.emit()

    def restyle(self, **changes: Any) -> None:
        self.wish(look=replace(self.wishes.look, **changes))

    def tune(self, **changes: Any) -> None:
        """Change settings. A value that is not allowed is reported, and the editors fall back."""
        try:
            settings = self.settings.replace(**changes)
        except BgsubError as error:
            self.warned.emit(str(error))
            settings = self.settings
        rival = None if self.rival_changes is None else settings.replace(**self.rival_changes)
        self.wish(settings=settings, rival=rival)

    def compare(self, changes: dict[str, Any] | None) -> None:
        self.rival_changes = changes
        self.tune()

    def reset(self) -> None:
        self.model_file = None
        self.player.reset()

    @cached_property
    def scratch(self) -> Path:
        """A folder for taught colours that have not been saved, which lasts as long as the window."""
        with writing(Path("the temporary folder")):
            return Path(mkdtemp(prefix="bgsub-"))

    @property
    def color_is_unsaved(self) -> bool:
        return "scratch" in vars(self) and Path(self.settings.color_model or "").parent == self.scratch

    def save_color(self, path: Path) -> None:
        """Copy the colour model in use to `path`, and use that file from now on."""
        with writing(path), suppress(shutil.SameFileError):
            shutil.copyfile(self.settings.color_model or "", path)
        self.tune(color_model=str(path))

    def keep_color_beside(self, path: Path) -> None:
        """A file that is about to name the taught colour must not outlast it."""
        if self.color_is_unsaved:
            self.save_color(path.with_suffix(".color.json"))

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: have something done on the window's thread."""
        if not self._closed:
            self._posted.emit(call)

    def after(
        self, future: Future[T], done: Callable[[T], object], always: Callable[[], object] = ignore
    ) -> None:
        """On the window's thread: call `always`, then `done` with the result, or show the error."""

        def finish() -> None:
            always()
            if error := future.exception():
                self.warned.emit(describe(error))
            else:
                done(future.result())

        future.add_done_callback(lambda _: self.post(finish))

    def start(
        self,
        name: str,
        work: Callable[[Flag], T],
        done: Callable[[T], object] = ignore,
        always: Callable[[], object] = ignore,
    ) -> Flag:
        """Do `work` on a thread. Setting the flag, as closing the window does, asks it to stop."""
        self._stops.add(stop := Flag())
        future = self.player.crew.start(name, lambda: work(stop))
        self.after(future, done, always)
        future.add_done_callback(lambda _: self._stops.discard(stop))
        return stop

    def close(self) -> None:
        self._closed = True
        for stop in self._stops.copy():
            stop.set()
        self.player.close()
        if "scratch" in vars(self):
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            self.attempt(call)

    def attempt(self, call: Callable[[], object]) -> None:
        """Do something that may fail for a reason the user can mend, and if so, say why."""
        try:
            call()
        except BgsubError as error:
            self.warned.emit(describe(error))

    def _take_view(self) -> None:
        self.view = self.player.take()
        self.viewed.emit(self.view)
