"""The cameras window: it puts the parts together, and starts and stops the watch."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from bgsub_app.errors import SourceError
from bgsub_app.gui.bars.notices import Banner
from bgsub_app.gui.cameras.document import Document
from bgsub_app.gui.cameras.places import Places
from bgsub_app.gui.cameras.sidebar import Sidebar
from bgsub_app.gui.cameras.stage import Stage
from bgsub_app.gui.cameras.watching import Watching
from bgsub_app.gui.session.memory import Memory
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.widgets.basic import action, button, column, ignore, label, resize_within_screen, row
from bgsub_app.gui.widgets.dialogs import ask, ask_path
from bgsub_app.gui.widgets.theme import apply_theme, style_sheet
from bgsub_app.outputs.text import printable
from bgsub_app.player import PlayerConfig

_FIRST_SIZE = QSize(1200, 720)
_ENDING_SECONDS = 60.0  # that a watch gets to put its files in order


class CamerasWindow(QMainWindow):
    """The cameras of a file; for None, those of the user's own. A fault in the file shows in the banner."""

    def __init__(self, path: Path | None, memory: Memory, review: Callable[[Path], object]) -> None:
        super().__init__()
        self.memory, self._places = memory, Places.load()
        self._show_review = review
        self._was_on = self._is_quitting = self._may_close = self._is_closed = False
        self.session = session = Session(self, PlayerConfig())  # for side threads and warnings
        self.document = Document(session, path.absolute() if path else self._places.own_file())
        self.watching, self.banner = Watching(session), Banner(session)
        self.sidebar = Sidebar(session, self.document, self.watching)
        self.stage = Stage(session, self.document, self.watching)
        self.switch = button("", "Record events and send alerts while this window is open", self._switch)
        self.reviewer = button("Review", "Go through the events and their clips", self._review)
        self.whereabouts = label("", "hint")
        self._idle_commands = [
            action(self, "&Open cameras file…", self._ask_file, "Ctrl+O"),
            action(self, "Keep &results in…", self._ask_results),
        ]
        menu = self.menuBar().addMenu("&File")
        menu.addActions([*self._idle_commands, action(self, "&Close", self.close, "Ctrl+W")])
        self._lay_out()
        self.sidebar.chosen.connect(self._show_camera)
        self.sidebar.aboutToEdit.connect(self.stage.save)
        self.document.changed.connect(self._show)
        self.watching.changed.connect(self._follow_watch)
        self._open(self.document.path)

    @property
    def results(self) -> Path:
        return self._places.results_of(self.document.path)

    def close_unasked(self) -> None:
        """It waits for any watch to end."""
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        preview = self.stage.preview
        if self.watching.is_on and not self._may_close:
            event.ignore()
            details = "Nothing is recorded and no alerts are sent once this window is closed."
            ask(self, "The cameras are being watched.", details, {"Stop and close": self._stop_and_close})
        elif preview and not (preview.is_saved or self._may_close):
            event.ignore()
            preview.save(then=self.close)  # so that a failure is seen
        elif not self._is_closed:
            self._is_closed = True
            self.hide()
            self.stage.clear()
            self.document.close()
            self.session.close(_ENDING_SECONDS if self.watching.is_on else 0)

    def changeEvent(self, event: QEvent) -> None:
        """The file may have been changed in another window, or by hand."""
        is_back = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_back and not (self.watching.is_on or self._is_closed):
            self.document.reload(self._show_camera)
        super().changeEvent(event)

    def _lay_out(self) -> None:
        top = row(self.switch, self.reviewer, self.whereabouts)
        top.setStretch(2, 1)
        top.setContentsMargins(9, 6, 9, 6)
        self.switch.setMinimumWidth(150)
        self.setCentralWidget(body := QWidget())
        body.setLayout(layout := column(top, self.banner, row(self.sidebar, self.stage)))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.setStretch(2, 1)
        apply_theme(self.memory.theme)
        self.setStyleSheet(style_sheet(self.memory.theme))
        resize_within_screen(self, _FIRST_SIZE)

    def _open(self, path: Path) -> None:
        def remember(_: None) -> None:
            self._show_camera()
            self._places.last = path
            self._save_places()

        self.stage.clear()
        self.banner.hide()
        self.document.turn_to(path)
        self.document.submit(ignore, remember)

    def _save_places(self) -> None:
        places = self._places.model_copy(deep=True)
        self.document.submit(lambda _: places.save())

    def _ask_file(self) -> None:
        ask_path(self, "Open a cameras file", lambda path: self._open(Path(path)), "Cameras files (*.toml)")

    def _ask_results(self) -> None:
        def keep_in(folder: str) -> None:
            self._places.results[self.document.path] = Path(folder)
            self._save_places()

        ask_path(self, "Choose the folder for the results", keep_in)

    def _show_camera(self) -> None:
        self.stage.show_camera(self.sidebar.name)

    def _switch(self) -> None:
        if self.watching.is_on:
            self.watching.stop()
        else:
            self.sidebar.allow_command(self._start)

    def _start(self) -> None:
        def wait() -> None:
            self.document.await_writes()
            self.stage.await_release()

        self.banner.hide()
        self.stage.clear()
        self.watching.start(self.document.path, self.results, wait)

    def _stop_and_close(self) -> None:
        self._is_quitting = True
        self.watching.stop()
        self._follow_watch()

    def _follow_watch(self) -> None:
        self._show()
        if self._is_quitting and not self.watching.is_on:
            self.close()
        elif self._was_on != self.watching.is_on:
            self._was_on = self.watching.is_on
            self._show_camera()

    def _show(self) -> None:
        is_on, is_stopping = self.watching.is_on, self.watching.is_stopping
        self.setWindowTitle(f"{printable(self.document.path.name)} - bgsub cameras")
        self.switch.setText("Stopping…" if is_stopping else "Stop watching" if is_on else "Start watching")
        self.switch.setEnabled(not is_stopping and (is_on or bool(self.document.file.cameras)))
        advice = "Stop watching to change cameras, zones or alerts. " if is_on else ""
        self.whereabouts.setText(f"{advice}Events and clips are kept in {printable(str(self.results))}")
        for command in self._idle_commands:
            command.setEnabled(not is_on)

    def _review(self) -> None:
        folder = self.results

        def prepare(_: object) -> None:
            from bgsub_app.review import holds_results

            if not (folder.is_dir() and holds_results(folder)):
                raise SourceError("There is nothing to review yet. Start watching first.")
            import_module("bgsub_app.gui.review")  # here, as it takes a second

        self.session.start("review", prepare, lambda _: self._show_review(folder))
