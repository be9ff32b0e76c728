"""Painting strokes on the picture."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bgsub_app.gui.canvas import Tool
from bgsub_app.gui.session import Session
from bgsub_app.gui.theme import ORANGE, SKY
from bgsub_app.gui.viewport import Pane
from bgsub_app.player.teaching import Stroke

if TYPE_CHECKING:
    from bgsub_app.gui.panels.teach import TeachPanel


class Brush(Tool):
    def __init__(self, panel: "TeachPanel", session: Session) -> None:
        self._panel, self._session = panel, session
        self._wet: Stroke | None = None

    def press(self, pane: Pane, point: QPointF) -> bool:
        self._session.player.pause()
        self._wet = Stroke(self._panel.target.isChecked(), self._panel.brush.value() / pane.whole.width())
        self.drag(pane, point)
        return True

    def drag(self, pane: Pane, point: QPointF) -> None:
        if self._wet:
            place = pane.place(point)
            self._wet.points.append((place.x(), place.y()))

    def release(self) -> None:
        stroke, self._wet, view = self._wet, None, self._session.view
        if stroke and view.frame:
            self._session.player.hold(view.frame)
            stroke.soak(view.request, view.frame)
            self._panel.use([*self._panel.strokes, stroke])

    def paint(self, painter: QPainter, pane: Pane) -> None:
        if pane.number and not self._wet:  # strokes would hide the results in the other panes
            return
        view = self._session.view
        here = view.request, view.frame and view.frame.index
        for stroke in filter(None, [*self._panel.strokes, self._wet]):
            if stroke.painted_on in (here, None):
                color = QColor(ORANGE if stroke.is_target else SKY)
                color.setAlpha(170)
                pen = QPen(color, stroke.width * pane.whole.width(), c=Qt.PenCapStyle.RoundCap)
                pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                painter.setPen(pen)
                draw = painter.drawPolyline if len(set(stroke.points)) > 1 else painter.drawPoints
                draw(pane.outline(stroke.points))
