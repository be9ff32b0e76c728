"""Drawing and reshaping zones, lines and the scale on the picture."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from bgsub_app.gui.canvas.canvas import Tool
from bgsub_app.gui.canvas.shapes import GRIP, color_of, holds, paint_handles, paint_shape
from bgsub_app.gui.canvas.viewport import Pane
from bgsub_app.gui.session.shape_editor import Mode, Points, ShapeEditor
from bgsub_app.images import Array
from bgsub_app.settings import Zone

_MOST_POINTS: dict[Mode, int] = {"circle": 2, "grid": 2, "line": 2, "scale": 4}  # the last finishes the shape
_NUDGE = 0.01  # share of the frame by which an arrow key moves a shape
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class ShapeTool(Tool):
    """A drag draws a whole shape of the editor's mode, and clicks draw it point by point."""

    def __init__(self, editor: ShapeEditor) -> None:
        self._editor, self._mode = editor, editor.mode
        self._draft: Points = ()  # the points of a shape that is being drawn
        self._pressed: tuple[Pane, QPointF, Points] | None = None
        self._gesture: int | str = ""  # the number of a corner, "move", "click" or "sweep"
        editor.changed.connect(self._follow_mode)

    def press(self, pane: Pane, point: QPointF) -> bool:
        selected = None if self._draft else self._editor.selected
        points = selected.points if selected else ()
        corner = _corner_at(pane, points, point)
        self._pressed = pane, point, points
        self._editor.history.begin_drag()
        if corner is not None and (self._mode, corner) != ("circle", 0):  # a circle's centre moves all of it
            self._gesture = corner
        else:
            self._gesture = "move" if selected and holds(pane, selected, point) else "click"
        return True

    def drag(self, pane: Pane, point: QPointF) -> None:
        if not self._pressed:
            return
        _, start, points = self._pressed
        (x, y), (first_x, first_y) = _place(pane, point), _place(pane, start)
        if isinstance(corner := self._gesture, int):
            self._editor.reshape((*points[:corner], (x, y), *points[corner + 1 :]))
        elif self._gesture == "move":
            self._editor.reshape(_moved(points, np.array([x - first_x, y - first_y])))
        elif self._gesture == "sweep" or (not self._draft and QLineF(start, point).length() > GRIP):
            rectangle = (first_x, first_y), (x, first_y), (x, y), (first_x, y)
            self._gesture, self._draft = "sweep", rectangle if self._mode == "polygon" else rectangle[::2]

    def release(self) -> None:
        self._editor.history.end_drag()
        if self._gesture == "sweep":
            self._finish()
        elif self._gesture == "click" and self._pressed:
            self.click(*self._pressed[:2])

    def click(self, pane: Pane, point: QPointF) -> None:
        draws_zone = self._mode not in ("line", "scale")  # which may well lie within a zone
        under = [
            index
            for index, shape in enumerate(self._editor.shapes)
            if (draws_zone or not isinstance(shape, Zone)) and holds(pane, shape, point)
        ]
        if under and not self._draft:
            self._editor.select(under[-1])
        elif len(self._draft) >= 3 and _corner_at(pane, self._draft[:1], point) is not None:
            self._finish()
        else:
            self._draft += (_place(pane, point),)
            if len(self._draft) == _MOST_POINTS.get(self._mode):
                self._finish()

    def double_click(self, pane: Pane, point: QPointF) -> None:
        selected = self._editor.selected
        if len(self._draft) >= 2:
            self._finish()
        elif selected and self._mode == "polygon":
            self._draft, points = (), selected.points  # its first click may have begun a draft
            if (corner := _corner_at(pane, points, point)) is None:
                after = _nearest_edge(pane.outline(points), point) + 1
                self._editor.reshape((*points[:after], _place(pane, point), *points[after:]))
            else:
                self._editor.reshape(points[:corner] + points[corner + 1 :])

    def key(self, key: Qt.Key) -> bool:
        selected = self._editor.selected
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        elif key == Qt.Key.Key_Escape:
            self._draft = ()
            self._editor.select(-1)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            if not self._draft:
                self._editor.delete()
            self._draft = self._draft[:-1]
        elif key in _ARROWS and selected:
            self._editor.reshape(_moved(selected.points, np.multiply(_ARROWS[key], _NUDGE)))
        else:
            return False
        return True

    def paint(self, painter: QPainter, pane: Pane) -> None:
        shapes, selected, draft = self._editor.shapes, self._editor.selected, pane.outline(self._draft)
        for shape in shapes:
            paint_shape(painter, pane, shape, color_of(shape, shapes), shape is selected)
        painter.setBrush(QColor(255, 255, 255, 40))
        painter.setPen(QPen(QColor("white"), 2, Qt.PenStyle.DashLine))
        if self._mode == "circle" and len(self._draft) == 2:
            radius = QLineF(draft.first(), draft.last()).length()
            painter.drawEllipse(draft.first(), radius, radius)
        elif self._mode == "grid":
            painter.drawRect(draft.boundingRect())
        else:
            (painter.drawPolygon if len(self._draft) > 2 else painter.drawPolyline)(draft)
        paint_handles(painter, pane.outline(self._draft or (selected.points if selected else ())))

    def _follow_mode(self) -> None:
        if self._mode != self._editor.mode:
            self._mode, self._draft = self._editor.mode, ()

    def _finish(self) -> None:
        points, self._draft = tuple(dict.fromkeys(self._draft)), ()
        if self._mode == "grid" and not (points and np.ptp(points, axis=0).all()):
            return  # it has no room for an arena
        if len(points) >= 3 if self._mode == "polygon" else len(points) in (2, _MOST_POINTS[self._mode]):
            self._editor.add(points)


def _place(pane: Pane, point: QPointF) -> tuple[float, float]:
    place = pane.place(point)
    return round(place.x(), 4), round(place.y(), 4)


def _corner_at(pane: Pane, points: Points, point: QPointF) -> int | None:
    distances = [QLineF(corner, point).length() for corner in pane.outline(points).toList()]
    return int(np.argmin(distances)) if distances and min(distances) <= GRIP else None


def _nearest_edge(outline: QPolygonF, point: QPointF) -> int:
    """The edge that going by way of the point lengthens least."""
    corners = outline.toList()
    detours = [
        QLineF(start, point).length() + QLineF(point, end).length() - QLineF(start, end).length()
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True)
    ]
    return int(np.argmin(detours))


def _moved(points: Points, by: Array) -> Points:
    """As far as the picture's edges allow."""
    corners = np.array(points)
    corners += by.clip(-corners.min(axis=0), 1 - corners.max(axis=0))
    return tuple((x, y) for x, y in corners.round(4).clip(0, 1).tolist())
