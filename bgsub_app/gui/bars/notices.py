"""The banner for what has gone wrong, and the status bar for how things are going."""

import time

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QStatusBar

from bgsub_app.gui.session.places import file_and_time
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.widgets.basic import action, label, row, tool_button
from bgsub_app.outputs.text import printable
from bgsub_app.player import PlayerState

_FIGURES_EVERY = 0.5  # seconds; any faster and they cannot be read
_MESSAGE_MILLISECONDS = 8000


class Banner(QFrame):
    """Stays until it is dismissed, another source is opened, or the problem that it tells of is over."""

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
        self._problem = ""
        self.hide()
        session.warningMessage.connect(self._warn)
        session.sourceChanged.connect(self.hide)
        session.stateChanged.connect(self._follow)

    def _warn(self, text: str) -> None:
        self.text.setText(printable(text))
        self.show()

    def _follow(self, state: PlayerState) -> None:
        if state.problem and state.problem != self._problem:
            self._warn(state.problem)
        elif self._problem and not state.problem and self.text.text() == printable(self._problem):
            self.hide()
        self._problem = state.problem


class Status(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.figures = label()
        self.addPermanentWidget(self.figures)
        self._updated = 0.0
        session.statusMessage.connect(lambda text: self.showMessage(printable(text), _MESSAGE_MILLISECONDS))
        session.sourceChanged.connect(self.clearMessage)
        session.stateChanged.connect(self._follow)

    def _follow(self, state: PlayerState) -> None:
        if state.playing and time.monotonic() - self._updated < _FIGURES_EVERY:
            return
        self._updated = time.monotonic()
        if state.source is None or state.frame is None:
            self.figures.clear()
            return
        figures = [
            file_and_time(state.source, state.frame.time),
            "{}×{}".format(*state.source.size),  # noqa: RUF001
            f"frame {state.frame.index}",
            *(
                [f"{state.fps:.1f} fps", f"{state.milliseconds:.1f} ms a frame"]
                if state.playing
                else ["paused"]
            ),
            f"{state.dropped} dropped",
        ]
        self.figures.setText("   ·   ".join(filter(None, figures)))
