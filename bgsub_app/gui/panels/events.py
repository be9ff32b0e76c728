"""The list of events, with thumbnails, and the settings that say what counts as one."""

from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from bgsub_app.gui.form import SettingsForm, keys_in
from bgsub_app.gui.scanner import Scanner
from bgsub_app.gui.session import Session
from bgsub_app.gui.sidebar import Panel
from bgsub_app.gui.widgets import column, label, row, to_qimage, tool_button
from bgsub_app.outputs.text import clock, counted

if TYPE_CHECKING:
    from bgsub_app.analysis.events import Event

_THUMBNAIL = QSize(112, 63)


class EventsPanel(Panel):
    name, tip = "events", "What happened, and when"

    def __init__(self, session: Session, scanner: Scanner) -> None:
        super().__init__()
        self._session, self._scanner = session, scanner
        self._listed: tuple[Event, ...] = ()
        self.summary = label("", "hint")
        self.list = QListWidget()
        self.list.setIconSize(_THUMBNAIL)
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName("Events")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.form = SettingsForm(keys_in("Events"))
        self.setLayout(
            column(row(tool_button(scanner.toggle, text=True), self.summary), self.list, self.form)
        )
        self.list.currentRowChanged.connect(self._go)
        self.list.clicked.connect(lambda index: self._go(index.row()))
        self.form.edited.connect(lambda key, value: session.tune(**{key: value}))
        session.wished.connect(lambda: self.form.show_settings(session.settings))
        scanner.changed.connect(self._show)

    def _go(self, number: int) -> None:
        if number >= 0:
            self._session.player.seek(self._listed[number].start)

    def _show(self) -> None:
        events = self._scanner.findings.events
        self.summary.setText(self._scanner.summary)
        same = sum(takewhile(bool, map(eq, events, self._listed)))
        with QSignalBlocker(self.list):
            while self.list.count() > same:
                self.list.takeItem(self.list.count() - 1)
        for event in events[self.list.count() :]:
            self.list.addItem(self._item(event))
        self._listed = events

    def _item(self, event: "Event") -> QListWidgetItem:
        size, smooth = _THUMBNAIL * self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        pixmap = QPixmap.fromImage(
            to_qimage(event.thumbnail).scaled(size, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        )
        thumbnail = QIcon(pixmap)
        thumbnail.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt would tint it
        details = ", ".join(
            [f"{event.end - event.start:.1f} s", counted(event.tracks, "object"), *event.zones]
        )
        return QListWidgetItem(thumbnail, f"{clock(event.start)} to {clock(event.end)}\n{details}")
