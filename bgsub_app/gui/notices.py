"""The banner for what has gone wrong, and the status bar for how things are going."""

import time

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QStatusBar

from bgsub_app.gui.session import Session
from bgsub_app.gui.widgets import action, label, row, tool_button
from bgsub_app.outputs.text import printable
from bgsub_app.player import View

_FIGURES_EVERY = 0.5  # seconds; any faster and they cannot be read
_TOLD_MILLISECONDS = 8000


class Banner(QFrame):
    """Stays until it is dismissed, another source is opened, or the trouble that it tells of is over."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label()
        self.text.setWordWrap(True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.dismiss = tool_button(action(self, "Dismiss", self.hide, picture="close"))
        self.setLayout(layout := row(self.text, self.dismiss))
        layout.setContentsMargins(12, 2, 6, 2)
        self._trouble = ""
        self.hide()
        session.warned.connect(self._warn)
        session.switched.connect(self.hide)
        session.viewed.connect(self._follow)

    def _warn(self, text: str) -> None:
        self.text.setText(printable(text))
        self.show()

    def _follow(self, view: View) -> None:
        if view.trouble and view.trouble != self._trouble:
            self._warn(view.trouble)
        elif self._trouble and not view.trouble and self.text.text() == printable(self._trouble):
            self.hide()
        self._trouble = view.trouble


class Status(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.figures = label()
        self.addPermanentWidget(self.figures)
        self._updated = 0.0
        session.told.connect(lambda text: self.showMessage(printable(text), _TOLD_MILLISECONDS))
        session.switched.connect(self.clearMessage)
        session.viewed.connect(self._follow)

    def _follow(self, view: View) -> None:
        if view.playing and time.monotonic() - self._updated < _FIGURES_EVERY:
            return
        self._updated = time.monotonic()
        if view.source is None or view.frame is None:
            self.figures.clear()
            return
        figures = [
            "{}×{}".format(*view.source.size),  # noqa: RUF001
            f"frame {view.frame.index}",
            *([f"{view.fps:.1f} fps", f"{view.milliseconds:.1f} ms a frame"] if view.playing else ["paused"]),
            f"{view.dropped} dropped",
        ]
        self.figures.setText("   ·   ".join(figures))
