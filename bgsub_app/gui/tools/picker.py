"""Choosing the pixel to inspect."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bgsub_app.gui.canvas.canvas import Tool
from bgsub_app.gui.canvas.captions import paint_label
from bgsub_app.gui.canvas.viewport import Pane
from bgsub_app.gui.session.session import Session

_RING = 8  # pixels on the screen, in radius
_PENS = (("black", 4), ("white", 2))  # one over the other shows on any footage
_CORNER = QPointF(14, -14)  # pixels from the pane's bottom left corner to the square's


class Picker(Tool):
    """A click calls `picked` with the source's pixel (x, y)."""

    def __init__(self, session: Session, picked: Callable[[int, int], object]) -> None:
        self._session, self._picked = session, picked

    def click(self, pane: Pane, point: QPointF) -> None:
        if source := self._session.state.source:
            place, (width, height) = pane.place(point), source.size
            self._session.configure(side=pane.number % len(self._session.config.sides))
            self._picked(min(int(place.x() * width), width - 1), min(int(place.y() * height), height - 1))

    def paint(self, painter: QPainter, pane: Pane) -> None:
        pixel, source = self._session.config.pixel, self._session.state.source
        if pixel and source:
            place = QPointF((pixel[0] + 0.5) / source.size[0], (pixel[1] + 0.5) / source.size[1])
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for color, width in _PENS:
                painter.setPen(QPen(QColor(color), width))
                painter.drawEllipse(pane.to_screen.map(place), _RING, _RING)


class SizeGauge(Picker):
    """A picker that also shows the smallest object, as a square at the picture's scale."""

    def paint(self, painter: QPainter, pane: Pane) -> None:
        side = math.sqrt(self._session.settings.min_area * pane.whole.width() * pane.whole.height())
        corner = pane.frame.bottomLeft() + _CORNER
        square = QRectF(corner.x(), corner.y() - side, side, side)
        painter.setPen(QPen(QColor("black"), 1))
        painter.setBrush(QColor(255, 255, 255, 200))
        painter.drawRect(square)
        paint_label(painter, square.bottomRight() + QPointF(8, 4), "Smallest object")
