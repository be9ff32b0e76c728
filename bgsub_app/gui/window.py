"""The main window: it puts the parts together, and remembers how they were arranged."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QKeyCombination, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QSplitter, QToolButton, QWidget

from bgsub_app.gui.bars.notices import Banner, Status
from bgsub_app.gui.bars.transport import Transport
from bgsub_app.gui.canvas.viewer import Viewer
from bgsub_app.gui.commands.export import ExportDialog
from bgsub_app.gui.commands.opening import OpenMenu, OtherViews, lists_cameras
from bgsub_app.gui.commands.saving import Saving
from bgsub_app.gui.commands.shortcuts import commands, show_shortcuts
from bgsub_app.gui.lessons import LessonsMenu
from bgsub_app.gui.panels.compare import ComparePanel
from bgsub_app.gui.panels.events import EventsPanel
from bgsub_app.gui.panels.inspect import InspectPanel
from bgsub_app.gui.panels.measures import MeasuresPanel
from bgsub_app.gui.panels.sidebar import Sidebar
from bgsub_app.gui.panels.teach import TeachPanel
from bgsub_app.gui.panels.tune import TunePanel
from bgsub_app.gui.panels.views import ViewsPanel
from bgsub_app.gui.panels.zones import ZonesPanel
from bgsub_app.gui.session.annotations import AnnotationStore
from bgsub_app.gui.session.event_search import EventSearch
from bgsub_app.gui.session.memory import Memory
from bgsub_app.gui.session.painting import Painting
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.session.setup import Setup
from bgsub_app.gui.widgets.basic import STRETCH, action, column, ignore, row, tool_button
from bgsub_app.gui.widgets.theme import apply_theme, style_sheet
from bgsub_app.outputs.text import printable
from bgsub_app.player import PlayerConfig, PlayerState, Request
from bgsub_app.settings import Settings

_FIRST_SIZE = QSize(1280, 800)
_FRAME = QSize(20, 70)  # room for the borders and title bar, which are not known before the window shows


class Window(QMainWindow):
    def __init__(self, settings: Settings, memory: Memory) -> None:
        super().__init__()
        self.memory = memory
        self.reviews: dict[Path, QWidget] = {}
        self._setup: Setup | None = None
        self._may_close = False
        self.session = session = Session(self, PlayerConfig(settings, style=memory.style))
        self.painting = painting = Painting(session)
        self.annotations = AnnotationStore(session, painting)
        self.saving = Saving(self, session, painting, self.annotations)
        others = OtherViews(self._show_results, self._show_cameras)
        self.opening = OpenMenu(self, session, memory, self.saving.before_leaving, others)
        self.search, self.exporter = (
            EventSearch(self, session, painting),
            ExportDialog(self, session, painting, self.opening.review),
        )
        self.viewer, self.transport = Viewer(self, session), Transport(session, self.search)
        self.banner, self.status = Banner(session), Status(session)
        inspector = InspectPanel(session)
        panels = [
            TunePanel(session),
            ViewsPanel(session),
            inspector,
            ComparePanel(session),
            EventsPanel(session, self.search, inspector.pick),
            zones := ZonesPanel(session, self.annotations, self.viewer),
            MeasuresPanel(session),
            TeachPanel(session, painting),
        ]
        self.sidebar = Sidebar(self, self.viewer, panels, inspector.picker)
        self.lessons = LessonsMenu(self, session, painting, self.sidebar, self.saving.before_leaving)
        inspector.picked.connect(lambda: self.sidebar.show_panel(inspector.name))
        tip = "Save the report, masks, overlay or clips of the whole recording"
        self.export = action(self, "&Export…", self.exporter.offer, "Ctrl+E", picture="export", tip=tip)
        self.light = action(self, "Light theme", self._switch_theme, "Ctrl+T")
        self.light.setCheckable(True)
        self.menus = self._build_menus()
        self._lay_out()
        self._recall()
        self.setAcceptDrops(True)
        self.viewer.setFocus()
        for changed in (painting.changed, zones.editor.changed):
            changed.connect(self.viewer.update)
        session.sourceChanged.connect(self._show_setup)
        session.stateChanged.connect(self._follow)
        session.configChanged.emit()
        session.stateChanged.emit(session.state)

    def _build_menus(self) -> list[QMenu]:
        transport, search, saving = self.transport, self.search, self.saving
        full_screen = action(self, "Full screen", self._switch_full_screen, "F11")
        groups: dict[str, list[list[QAction]]] = {
            "&File": [
                [
                    *self.opening.actions(),
                    self.opening.rate,
                    action(self, "Close source", lambda: self.opening.open(None), "Ctrl+W"),
                ],
                [self.export, saving.snapshot, saving.record, saving.copy],
                saving.files,
                [action(self, "&Quit", self.close, "Ctrl+Q")],
            ],
            "&Play": [
                [transport.play, transport.step, transport.back, *transport.jumps],
                [*transport.speeds, transport.loop],
                [search.toggle, search.next, search.previous],
                [transport.swap, transport.reset],
            ],
            "&View": [self.viewer.layouts, self.viewer.zooms, [full_screen, self.light]],
            "Pa&nels": [list(self.sidebar.toggles.values()), self.sidebar.panels["teach"].actions()],
        }
        menus = [self.menuBar().addMenu(title) for title in groups]
        for menu, sections in zip(menus, groups.values(), strict=True):
            for section in sections:
                menu.addSeparator()
                menu.addActions(section)
        self._workbench_menus = [menu for menu in menus if menu.title() in ("&Play", "Pa&nels")]
        self.menuBar().addMenu(self.lessons)
        self.menuBar().addMenu("&Help").addAction(
            action(self, "&Shortcuts", lambda: show_shortcuts(self, menus), "F1")
        )
        return menus

    def _lay_out(self) -> None:
        opener = tool_button(action(self, "Open", ignore, picture="open", tip="Open a source"), text=True)
        opener.setMenu(self.opening)
        opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._recorder, self._exporter = (
            tool_button(each, text=True) for each in (self.saving.record, self.export)
        )
        toggles = [tool_button(toggle, text=True) for toggle in self.sidebar.toggles.values()]
        top = row(opener, self._recorder, self._exporter, self.viewer.chooser, STRETCH, *toggles)
        top.setContentsMargins(8, 3, 8, 3)
        top.setSpacing(3)
        self.splitter = QSplitter(childrenCollapsible=False)
        self.splitter.addWidget(self.viewer)
        self.splitter.addWidget(self.sidebar)
        self.splitter.setStretchFactor(0, 1)
        self.setCentralWidget(body := QWidget())
        self._body = column(top, self.banner, self.splitter, self.transport)
        self._body.setContentsMargins(0, 0, 0, 0)
        self._body.setSpacing(0)
        self._body.setStretchFactor(self.splitter, 1)
        body.setLayout(self._body)
        self._workbench = [self.splitter, self.transport, self.viewer.chooser, *toggles]
        self.setStatusBar(self.status)

    def _show_setup(self) -> None:
        old, setup = self._setup, self.session.setup
        if setup is old:
            return
        self._setup = setup
        for widget in filter(None, [old.bar, old.page] if old else []):
            widget.close()
            widget.deleteLater()
        page = setup and setup.page
        for widget in self._workbench:
            widget.setVisible(not page)
        for menu in self._workbench_menus:
            menu.setEnabled(not page)
        for command in (*self.viewer.layouts, *self.viewer.zooms):
            command.setEnabled(not page)
        if setup:
            self._body.insertWidget(self._body.indexOf(self.splitter), setup.bar)
        if page:
            self._body.addWidget(page, 1)
        (page or self.viewer).setFocus()
        self._follow(self.session.state)

    def _show_results(self, folder: Path) -> None:
        from bgsub_app.gui.review import ReviewWindow

        self.reviews = {path: review for path, review in self.reviews.items() if review.isVisible()}
        if folder not in self.reviews:  # two windows would each have a history of their own to undo
            self.reviews[folder] = ReviewWindow(folder, self.memory)
        self.reviews[folder].show()
        self.reviews[folder].raise_()
        self.reviews[folder].activateWindow()

    def _show_cameras(self, path: Path) -> None:
        from bgsub_app.gui.grid import Cameras

        Cameras(self.session, path, self.saving.before_leaving).show_grid()

    def _recall(self) -> None:
        self._use_theme()
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_FIRST_SIZE))
        self.restoreGeometry(QByteArray.fromBase64(self.memory.geometry.encode()))
        self.sidebar.show_panel(self.memory.panel)
        self.splitter.setSizes([1, self.memory.panel_width])
        self.splitter.splitterMoved.connect(lambda: setattr(self.memory, "panel_width", self.sidebar.width()))

    def _use_theme(self) -> None:
        self.light.setChecked(self.memory.theme == "light")
        apply_theme(self.memory.theme)
        self.setStyleSheet(style_sheet(self.memory.theme))

    def _switch_theme(self) -> None:
        self.memory.theme = "light" if self.memory.theme == "dark" else "dark"
        self._use_theme()

    def _switch_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _follow(self, state: PlayerState) -> None:
        name = state.source.name if state.source else state.request and state.request.name
        name = self._setup.title if self._setup else name
        self.setWindowTitle(f"{printable(name)} - bgsub" if name else "bgsub")
        self.export.setEnabled(state.seekable)
        self._recorder.setVisible(state.live)
        self._exporter.setVisible(not (state.live or (self._setup and self._setup.page)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space and the arrows arrive here when the focused widget has no use for them."""
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        pressed = QKeySequence(QKeyCombination(modifiers, Qt.Key(event.key())))
        for menu in filter(QMenu.isEnabled, self.menus):
            for command in commands(menu):
                if command.shortcut() == pressed:
                    command.trigger()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        url = event.mimeData().urls()[0]
        spec = url.toLocalFile() or url.toString()
        if Path(spec).suffix.lower() == ".toml" and not lists_cameras(spec):
            self.session.attempt(lambda: self.saving.load_settings(spec))
        else:
            self.opening.open(Request(spec))

    def close_unasked(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self.annotations.store() or self._may_close):
            event.ignore()
            self.saving.before_leaving(self.close_unasked)
            return
        self.memory.geometry = self.saveGeometry().toBase64().toStdString()
        self.memory.panel, self.memory.style = self.sidebar.shown, self.session.own_config.style
        self.memory.save()
        if self._setup and self._setup.page:
            self._setup.page.close()
        self.session.close()
        self.painting.close()
