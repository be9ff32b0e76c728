"""Zones, lines and the scale as they lie on the screen."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF

from bgsub_app.gui.canvas.captions import paint_label, qcolor
from bgsub_app.gui.canvas.viewport import Pane
from bgsub_app.gui.session.shape_editor import Shape
from bgsub_app.outputs.drawing import LINE, zone_color
from bgsub_app.settings import Calibration, Line, Zone

GRIP = 9  # pixels within which the pointer holds a corner or a line
_HANDLE = 5  # pixels, in radius
_LABEL_OFFSET = QPointF(6, -6)  # pixels from the middle of a side to its length


def outline(pane: Pane, shape: Shape) -> QPolygonF:
    size = pane.whole.size().toSize()
    return pane.outline(
        shape.outline((size.width(), size.height())) if isinstance(shape, Zone) else shape.points
    )


def holds(pane: Pane, shape: Shape, point: QPointF) -> bool:
    """Whether a point is inside a zone, or on a line or an edge of the scale."""
    path = QPainterPath()
    path.addPolygon(outline(pane, shape))
    path.closeSubpath()
    if not isinstance(shape, Zone):
        stroker = QPainterPathStroker()
        stroker.setWidth(2 * GRIP)
        path = stroker.createStroke(path)
    return path.contains(point)


def color_of(shape: Shape, shapes: Sequence[Shape]) -> QColor:
    if isinstance(shape, Zone):
        return qcolor(zone_color(shape, (each for each in shapes if isinstance(each, Zone))))
    return qcolor(LINE) if isinstance(shape, Line) else QColor("white")


def side_lengths(scale: Calibration) -> list[float]:
    """The distance of two points; or that from the first of four to the second, and on to the third."""
    return (
        [scale.length]
        if scale.length
        else list(map(math.dist, scale.ground or (), (scale.ground or ())[1:3]))
    )


def paint_shape(painter: QPainter, pane: Pane, shape: Shape, color: QColor, selected: bool) -> None:
    corners, fill = outline(pane, shape), QColor(color)
    fill.setAlpha(70 if selected else 30)
    painter.setBrush(fill if isinstance(shape, Zone) else Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(color, 2))
    painter.drawPolygon(corners)
    if isinstance(shape, Calibration):
        for side, length in enumerate(side_lengths(shape)):
            middle = (corners.at(side) + corners.at(side + 1)) / 2
            paint_label(painter, middle + _LABEL_OFFSET, f"{length:g} {shape.unit}")


def paint_handles(painter: QPainter, corners: QPolygonF) -> None:
    painter.setPen(QColor("black"))
    painter.setBrush(QColor("white"))
    for corner in corners.toList():
        painter.drawEllipse(corner, _HANDLE, _HANDLE)
