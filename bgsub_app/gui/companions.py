"""The windows that open beside the main one: results under review, studies, and cameras to watch."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bgsub_app.gui.session.memory import Memory
from bgsub_app.gui.session.session import Session
from bgsub_app.settings import Settings

if TYPE_CHECKING:
    from bgsub_app.gui.cameras import CamerasWindow
    from bgsub_app.gui.review import ReviewWindow
    from bgsub_app.gui.study import StudyWindow

Key = TypeVar("Key", Path, Path | None)
Shown = TypeVar("Shown", bound=QWidget)


class Companions(QObject):
    """One window for each path, since two would write over each other."""

    opened = Signal(Path)

    def __init__(self, session: Session, memory: Memory) -> None:
        super().__init__(session)
        self._session, self._memory = session, memory
        self.reviews: dict[Path, ReviewWindow] = {}
        self.studies: dict[Path, StudyWindow] = {}
        self.cameras: dict[Path | None, CamerasWindow] = {}

    def show_results(self, folder: Path) -> None:
        self._import("review", lambda _: self.review(folder))

    def review(self, folder: Path) -> None:
        """`show_results` at once, since a study or a watch may outlast the main window's session."""
        from bgsub_app.gui.review import ReviewWindow

        self._show(self.reviews, folder.resolve(), lambda: ReviewWindow(folder, self._memory))

    def show_study(self, path: Path, settings: Settings) -> None:
        def show(gui: ModuleType) -> None:
            self._show(self.studies, path, lambda: gui.StudyWindow(path, self._memory, self.review, settings))

        self._import("study", show)

    def show_cameras(self, path: Path | None = None) -> None:
        """For None, the cameras that were last set up."""

        def show(gui: ModuleType) -> None:
            self._show(self.cameras, path, lambda: gui.CamerasWindow(path, self._memory, self.review))

        self._import("cameras", show)

    def busy(self) -> "dict[StudyWindow | CamerasWindow, str]":
        """The windows that are at work, each with a name for its work."""
        studies = (each for each in self.studies.values() if each.document and each.run_bar.is_running)
        watches = (each for each in self.cameras.values() if each.watching.is_on)
        busy: dict[StudyWindow | CamerasWindow, str] = dict.fromkeys(studies, "the study")
        busy.update(dict.fromkeys(watches, "the watch"))
        return {window: work for window, work in busy.items() if window.isVisible()}

    def close(self) -> None:
        """Their work stops unasked. A window with something unsaved still asks."""
        for busy in self.busy():
            busy.close_unasked()
        windows: list[QWidget] = [*self.reviews.values(), *self.studies.values(), *self.cameras.values()]
        for window in filter(QWidget.isVisible, windows):
            window.close()

    def _import(self, package: str, then: Callable[[ModuleType], object]) -> None:
        """On a side thread, as it would hold up the window for a second."""
        self._session.start("import", lambda _: import_module(f"bgsub_app.gui.{package}"), then)

    def _show(self, windows: dict[Key, Shown], key: Key, make: Callable[[], Shown]) -> None:
        for closed in [each for each, window in windows.items() if not window.isVisible()]:
            del windows[closed]
        if key not in windows:
            windows[key] = make()
        windows[key].show()
        windows[key].raise_()
        windows[key].activateWindow()
        if key and (key in self.reviews or key.is_file()):  # a recent folder of videos is a recording
            self.opened.emit(key)
