"""Painting strokes on the picture."""

from dataclasses import replace

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bgsub_app.gui.canvas.canvas import Tool
from bgsub_app.gui.canvas.viewport import Pane
from bgsub_app.gui.session.painting import Painting
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.widgets.theme import ORANGE, SKY
from bgsub_app.player.strokes import Stroke


class Brush(Tool):
    """Paints "this" or "not this", as `is_target` says, `width` pixels wide on the screen."""

    def __init__(self, session: Session, painting: Painting) -> None:
        self.is_target, self.width = True, 12
        self._session, self._painting = session, painting
        self._draft: Stroke | None = None

    def press(self, pane: Pane, point: QPointF) -> bool:
        self._session.player.pause()
        self._draft = Stroke(self.is_target, self.width / pane.whole.width())
        self.drag(pane, point)
        return True

    def drag(self, pane: Pane, point: QPointF) -> None:
        if self._draft:
            place = pane.place(point)
            self._draft = replace(self._draft, points=(*self._draft.points, (place.x(), place.y())))

    def release(self) -> None:
        stroke, self._draft, frame = self._draft, None, self._session.state.frame
        if stroke and frame:
            self._session.player.hold(frame)
            strokes = (*self._painting.strokes, stroke.finished_on(frame))
            self._session.attempt(lambda: self._painting.paint(strokes))

    def paint(self, painter: QPainter, pane: Pane) -> None:
        if pane.number and not self._draft:  # strokes would hide the results in the other panes
            return
        frame = self._session.state.frame
        for stroke in filter(None, [*self._painting.strokes, self._draft]):
            if stroke.frame in (frame and frame.index, None):
                color = QColor(ORANGE if stroke.is_target else SKY)
                color.setAlpha(170)
                pen = QPen(color, stroke.width * pane.whole.width(), c=Qt.PenCapStyle.RoundCap)
                pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                painter.setPen(pen)
                draw = painter.drawPolyline if len(set(stroke.points)) > 1 else painter.drawPoints
                draw(pane.outline(stroke.points))
