"""The study window: it puts the parts together."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from bgsub_app.batch.study.draft import Draft
from bgsub_app.errors import BgsubError
from bgsub_app.gui.bars.notices import Banner
from bgsub_app.gui.session.memory import Memory
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.study.document import Document
from bgsub_app.gui.study.running import RunBar
from bgsub_app.gui.study.shapes import ShapesPane
from bgsub_app.gui.study.videos import VideosPane
from bgsub_app.gui.widgets.basic import action, column, label, resize_within_screen
from bgsub_app.gui.widgets.dialogs import ask, ask_path
from bgsub_app.gui.widgets.theme import apply_theme, style_sheet
from bgsub_app.outputs.text import printable
from bgsub_app.player import PlayerConfig
from bgsub_app.settings import Settings

_FIRST_SIZE = QSize(1360, 800)


class StudyWindow(QMainWindow):
    """The study in a file or a folder of videos. A folder without one gets a new one, with `settings`.

    It is read on a side thread. Until then there is no `document`, and if it fails the banner says why.
    `review` shows a folder of results.
    """

    def __init__(
        self, path: Path, memory: Memory, review: Callable[[Path], object], settings: Settings | None = None
    ) -> None:
        super().__init__()
        self._review, self._may_close = review, False
        self.session = Session(self, PlayerConfig())
        self.document: Document | None = None
        self.banner, self._blank, self.place = Banner(self.session), QWidget(), label()
        self.setWindowTitle(f"{printable(path.absolute().name)} - bgsub study")
        self.save_as = action(self, "Save study &as…", self._ask_where, "Ctrl+Shift+S")
        self.save_as.setEnabled(False)
        self.menuBar().addMenu("&File").addActions(
            [self.save_as, action(self, "&Close", self.close, "Ctrl+W")]
        )
        self.statusBar().addWidget(self.place, 1)
        self.place.setMinimumWidth(1)  # a long path must not widen the window
        self.setCentralWidget(body := QWidget())
        self._layout = column(self.banner, self._blank)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setStretch(1, 1)
        body.setLayout(self._layout)
        apply_theme(memory.theme)
        self.setStyleSheet(style_sheet(memory.theme))
        resize_within_screen(self, _FIRST_SIZE)
        self.session.start("study-open", lambda _: Draft(path, settings), self._show_study)

    def close_unasked(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.document and not self._may_close and self.run_bar.is_running:
            event.ignore()
            details = "Finished videos are kept, and Resume goes on with the others."
            ask(self, "The study is still running.", details, {"Cancel it and close": self._close_running})
        elif self._saves_or_asks():
            self.hide()
            self.session.close()
        else:
            event.ignore()

    def _close_running(self) -> None:
        if self._saves_or_asks():
            self.close_unasked()

    def _saves_or_asks(self) -> bool:
        """Whether the window may close."""
        if self.document:
            self.shapes.canvas.setFocus()  # which ends any typing in a cell
            try:
                self.document.save_any_changes()
            except BgsubError as error:
                if not self._may_close:
                    answers = {"Save as…": self._ask_where, "Close without saving": self.close_unasked}
                    ask(self, "The study is not saved.", printable(str(error)), answers)
                return self._may_close
        return True

    def _show_study(self, draft: Draft) -> None:
        self.document = document = Document(self.session, draft)
        self.videos, self.shapes = VideosPane(document), ShapesPane(document)
        self.run_bar = RunBar(document, self._ask_for_review)
        splitter = QSplitter(childrenCollapsible=False)
        for pane in (self.videos, self.shapes):
            splitter.addWidget(pane)
        splitter.setSizes([self.width()] * 2)
        self._layout.replaceWidget(self._blank, splitter)
        self._layout.addWidget(self.run_bar)
        self._blank.deleteLater()
        self.save_as.setEnabled(True)
        self.videos.table.setFocus()
        self.run_bar.rowsChanged.connect(self.videos.table.videos.show_rows)
        # A click takes the focus, so that a half-typed cell or name counts.
        for button in (self.run_bar.run, self.run_bar.table, self.shapes.copy, self.videos.remove):
            button.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        document.saved.connect(lambda path: self.place.setText(printable(f"Saved in {path}")))
        self.place.setText(printable(f"Changes are saved in {document.path}"))

    def _ask_where(self) -> None:
        if document := self.document:
            kinds, name = "Studies (*.toml)", document.path.name
            ask_path(self, "Save the study", lambda path: document.save_as(Path(path)), kinds, name)

    def _ask_for_review(self) -> None:
        def show(_: object) -> None:
            if self.document:
                self._review(self.document.study.results)

        self.session.start("import", lambda _: import_module("bgsub_app.gui.review"), show)
