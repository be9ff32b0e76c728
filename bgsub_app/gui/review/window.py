"""The review window: it puts the parts together."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QSplitter, QToolButton, QWidget

from bgsub_app.gui.commands.shortcuts import show_shortcuts
from bgsub_app.gui.review.details import Details
from bgsub_app.gui.review.editing import Editing
from bgsub_app.gui.review.exports import Exports
from bgsub_app.gui.review.filters import TITLES, Filters
from bgsub_app.gui.review.gallery import Gallery
from bgsub_app.gui.review.labels import LabelsPanel, command_button
from bgsub_app.gui.review.player import Player
from bgsub_app.gui.review.pointing import Pointing
from bgsub_app.gui.review.remaking import Remaking
from bgsub_app.gui.review.results import ResultsPane
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.session.memory import Memory
from bgsub_app.gui.widgets.basic import action, column, ignore, label, resize_within_screen, row, tool_button
from bgsub_app.gui.widgets.dialogs import ask, ask_path
from bgsub_app.gui.widgets.theme import apply_theme, style_sheet
from bgsub_app.outputs.text import counted, printable

_FIRST_SIZE = QSize(1440, 860)
_SHARES = 57, 43  # of the width, for the gallery and the player
_POINTER = {
    "Two clicks": "Play",
    "Ctrl+click": "Add",
    "Shift+click": "Range",
    "Click on the picture": "Add what was missed",
}
_HINT = "K keeps, R rejects, L labels, Space plays, Ctrl+Z undoes. F1 lists all keys."


class ReviewWindow(QMainWindow):
    """The results in a folder. Raises SourceError if it holds none."""

    def __init__(self, folder: Path, memory: Memory) -> None:
        self.session = session = ReviewSession(folder)
        super().__init__()
        session.setParent(self)
        self.memory, self._may_close = memory, False
        self.setWindowTitle(f"{printable(session.catalogue.folder.name)} - bgsub review")
        self.gallery, self.player, self.details = Gallery(session), Player(session), Details(session)
        self.labels, self.exports = LabelsPanel(session), Exports(session)
        self.editing, self.remaking = Editing(session, self.player), Remaking(session)
        self.pointing = Pointing(session, self.player)
        self.report = action(
            self, "Report", self.remaking.open_report, "Ctrl+R", tip="Open it in the browser"
        )
        self.results = ResultsPane(session, self.report)
        self.keep = action(self, "Keep", lambda: session.decide("kept"), "K", tip="Keep it, or bring it back")
        self.reject = action(self, "Reject", lambda: session.decide("rejected"), "R")
        self.reject.setShortcuts([QKeySequence("R"), QKeySequence("Del")])
        self.undo = action(self, "Undo", session.undo, "Ctrl+Z")
        self.undo.setShortcuts([QKeySequence("Ctrl+Z"), QKeySequence("U")])
        self.redo = action(self, "Redo", session.redo, "Ctrl+Shift+Z")
        self.redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        self.light = action(self, "Light theme", self._switch_theme, "Ctrl+T")
        self.light.setCheckable(True)
        self.banner, self.tally = label("", "notice"), label()
        self.filters = Filters(session, tool_button(self.undo), tool_button(self.redo), self._export_button())
        self.menus = self._build_menus()
        self._lay_out()
        self._use_theme()
        resize_within_screen(self, _FIRST_SIZE)
        self.gallery.activated.connect(self.player.toggle)
        for finished in (self.filters.finished, self.labels.finished):
            finished.connect(self.gallery.setFocus)
        session.statusMessage.connect(self.statusBar().showMessage)
        session.failed.connect(self._warn)
        session.committed.connect(self._clear_warning)
        session.itemsChanged.connect(self._follow_items)
        session.currentChanged.connect(self._follow_place)
        self._failure = ""
        self.statusBar().showMessage(_HINT)
        self.gallery.setFocus()
        self._follow_items()
        QTimer.singleShot(0, session, session.poll)

    def close_unasked(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.exports.worker.is_busy and not self._may_close:
            event.ignore()
            ask(self, "An export is still being written.", "", {"Cancel it and close": self.close_unasked})
            return
        self.hide()  # the pages may take a while
        for part in (
            self.session,
            self.player,
            self.gallery.cards,
            self.details,
            self.results,
            self.editing,
            self.labels.trainer,
            self.exports,
        ):
            part.close_down()
        self.remaking.close_down()

    def _build_menus(self) -> list[QMenu]:
        session, labels, filters = self.session, self.labels, self.filters
        views = [
            action(self, title, partial(session.ask, view=view), f"Ctrl+{number}")
            for number, (view, (title, _)) in enumerate(TITLES.items(), 1)
        ]
        groups: dict[str, list[list[QAction]]] = {
            "&File": [
                [self.report, *self.exports.commands],
                [
                    action(self, "Locate videos…", self._ask_for_videos),
                    action(self, "Take over decisions from other results…", self._ask_for_decisions),
                    action(self, "Look for new results", session.poll, "F5"),
                ],
                [action(self, "&Close", self.close, "Ctrl+W")],
            ],
            "&Decide": [
                [
                    self.keep,
                    self.reject,
                    action(self, "Leave undecided", lambda: session.decide("", ""), "0"),
                ],
                [*self.editing.commands, self.pointing.command],
                [self.undo, self.redo],
                [
                    action(self, "Select all", session.select_all, "Ctrl+A"),
                    action(self, "Add to the selection", session.toggle_selected, "M"),
                    action(self, "Back to the gallery", self._escape, "Esc"),
                ],
            ],
            "&Teach": [
                [labels.new, *labels.numbered, labels.never],
                [labels.doubtful, labels.guided],
                [labels.pretrained, labels.show_learned, labels.save],
            ],
            "&Play": [self.player.commands],
            "&View": [
                views,
                [
                    action(self, "Filter", filters.begin, "Ctrl+F"),
                    action(self, "Show all", filters.clear, "Ctrl+0"),
                ],
                [action(self, "Size of cards", self.gallery.zoom, "Z"), self.light],
            ],
        }
        menus = [self.menuBar().addMenu(title) for title in groups]
        for menu, sections in zip(menus, groups.values(), strict=True):
            for section in sections:
                menu.addActions(section)
                menu.addSeparator()
        shortcuts = action(self, "&Shortcuts", lambda: show_shortcuts(self, menus, _POINTER), "F1")
        self.menuBar().addMenu("&Help").addAction(shortcuts)
        return menus

    def _export_button(self) -> QToolButton:
        widget = tool_button(
            action(self, "Export", ignore, picture="export", tip="Export what is shown"), text=True
        )
        widget.setMenu(menu := QMenu(widget))
        menu.addActions(self.exports.commands)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return widget

    def _lay_out(self) -> None:
        edits = *self.editing.commands, self.pointing.command
        commands = row(*map(command_button, (self.keep, self.reject, *edits)))
        (side := QWidget()).setLayout(layout := column(self.player, self.details, commands, self.labels))
        layout.setContentsMargins(6, 3, 8, 4)
        layout.setStretch(0, 1)
        (left := QWidget()).setLayout(layout := column(self.gallery, self.results))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(0, 1)
        splitter = QSplitter(childrenCollapsible=False)
        for index, widget in enumerate((left, side)):
            splitter.addWidget(widget)
            splitter.setStretchFactor(index, 1)
        splitter.setSizes([100 * share for share in _SHARES])
        self.setCentralWidget(body := QWidget())
        body.setLayout(layout := column(self.filters, self.banner, splitter))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.setStretch(2, 1)
        self.statusBar().addPermanentWidget(self.exports)
        self.statusBar().addPermanentWidget(self.tally)

    def _escape(self) -> None:
        if self.gallery.hasFocus():
            self.session.go_to(self.session.index)
        self.labels.field.clear()
        self.gallery.setFocus()
        self._clear_warning()

    def _warn(self, text: str) -> None:
        self._failure = printable(text)
        self._follow_items()

    def _clear_warning(self) -> None:
        self._warn("")

    def _follow_items(self) -> None:
        catalogue = self.session.catalogue
        self.undo.setEnabled(catalogue.can_undo)
        self.redo.setEnabled(catalogue.can_redo)
        problems = list(catalogue.problems.values())
        more = f" (and {counted(len(problems) - 1, 'other folder')})" if len(problems) > 1 else ""
        dormant = sum(len(run.dormant) for run in catalogue.runs.values())
        notes = [
            self._failure,
            f"Left out: {problems[0]}{more}" if problems else "",
            f"Stored, but of no effect on these results: {counted(dormant, 'decision')} about other "
            "recordings, or about tracks that are gone." * bool(dormant),
        ]
        self.banner.setText(text := "\n".join(filter(None, notes)))
        self.banner.setVisible(bool(text))

    def _follow_place(self) -> None:
        session = self.session
        parts = [f"{session.index + 1:,} of {len(session.shown):,}"] if session.shown else []
        parts += [f"{len(session.selection):,} selected"] if session.selection else []
        self.tally.setText(", ".join(parts if session.is_loaded else [*parts, "reading…"]))

    def _ask_for_videos(self) -> None:
        def use(folder: str) -> None:
            self.session.video_folders.insert(0, Path(folder))
            self.gallery.cards.forget()
            self.player.recue()

        ask_path(self, "The folder that holds the videos", use)

    def _ask_for_decisions(self) -> None:
        def take(folder: str) -> None:
            self.statusBar().showMessage("Those results have no further decisions about these recordings")
            self.session.commit(
                partial(self.session.catalogue.take_over, Path(folder)), "Took the decisions over"
            )

        ask_path(self, "Other results of the same videos", take)

    def _use_theme(self) -> None:
        self.light.setChecked(self.memory.theme == "light")
        apply_theme(self.memory.theme)
        for window in {self, *QApplication.topLevelWidgets()}:
            if isinstance(window, QMainWindow):  # the palette is the whole application's
                window.setStyleSheet(style_sheet(self.memory.theme))

    def _switch_theme(self) -> None:
        self.memory.theme = "light" if self.light.isChecked() else "dark"
        self.memory.save()
        self._use_theme()
