"""Drawing and reshaping zones on the picture."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from bgsub_app.gui.canvas.canvas import Tool
from bgsub_app.gui.canvas.captions import qcolor
from bgsub_app.gui.canvas.viewport import Pane
from bgsub_app.gui.session.zone_editor import Points, ZoneEditor
from bgsub_app.images import Array
from bgsub_app.outputs.drawing import ZONE_COLORS

_GRIP = 9  # pixels within which the pointer holds a corner
_NUDGE = 0.01  # share of the frame by which an arrow key moves a zone
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class ZoneTool(Tool):
    def __init__(self, editor: ZoneEditor) -> None:
        self._editor = editor
        self._draft: Points = ()  # the corners of a zone that is being drawn
        self._pressed: tuple[Pane, QPointF, Points] | None = None
        self._gesture: int | str = ""  # the number of a corner, "move", "click" or "rectangle"

    def press(self, pane: Pane, point: QPointF) -> bool:
        selected = self._editor.selected
        points = selected.points if selected and not self._draft else ()
        corner = _corner_at(pane, points, point)
        self._pressed = pane, point, points
        self._gesture = corner if corner is not None else "move" if _holds(pane, points, point) else "click"
        return True

    def drag(self, pane: Pane, point: QPointF) -> None:
        if not self._pressed:
            return
        _, start, points = self._pressed
        (x, y), (first_x, first_y) = _place(pane, point), _place(pane, start)
        if isinstance(corner := self._gesture, int):
            self._editor.change(points=(*points[:corner], (x, y), *points[corner + 1 :]))
        elif self._gesture == "move":
            self._editor.change(points=_moved(points, np.array([x - first_x, y - first_y])))
        elif self._gesture == "rectangle" or (not self._draft and QLineF(start, point).length() > _GRIP):
            self._gesture, self._draft = "rectangle", ((first_x, first_y), (x, first_y), (x, y), (first_x, y))

    def release(self) -> None:
        if self._gesture == "rectangle":
            self._finish()
        elif self._gesture == "click" and self._pressed:
            self.click(*self._pressed[:2])

    def click(self, pane: Pane, point: QPointF) -> None:
        under = [index for index, zone in enumerate(self._editor.zones) if _holds(pane, zone.points, point)]
        if under and not self._draft:
            self._editor.select(under[-1])
        elif len(self._draft) >= 3 and _corner_at(pane, self._draft[:1], point) is not None:
            self._finish()
        else:
            self._draft += (_place(pane, point),)

    def double_click(self, pane: Pane, point: QPointF) -> None:
        selected = self._editor.selected
        if len(self._draft) >= 3:
            self._finish()
        elif selected and len(self._draft) <= 1:  # its first click may have begun a draft
            self._draft, points = (), selected.points
            if (corner := _corner_at(pane, points, point)) is None:
                after = _nearest_edge(pane.outline(points), point) + 1
                self._editor.change(points=(*points[:after], _place(pane, point), *points[after:]))
            elif len(points) > 3:
                self._editor.change(points=points[:corner] + points[corner + 1 :])

    def key(self, key: Qt.Key) -> bool:
        selected = self._editor.selected
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        elif key == Qt.Key.Key_Escape:
            self._draft = ()
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            if not self._draft:
                self._editor.delete()
            self._draft = self._draft[:-1]
        elif key in _ARROWS and selected:
            self._editor.change(points=_moved(selected.points, np.multiply(_ARROWS[key], _NUDGE)))
        else:
            return False
        return True

    def paint(self, painter: QPainter, pane: Pane) -> None:
        selected = self._editor.selected
        for zone in self._editor.zones:
            color = qcolor(ZONE_COLORS[zone.kind])
            painter.setPen(QPen(color, 2))
            color.setAlpha(70 if zone is selected else 30)
            painter.setBrush(color)
            painter.drawPolygon(pane.outline(zone.points))
        painter.setBrush(QColor(255, 255, 255, 40))
        painter.setPen(QPen(QColor("white"), 2, Qt.PenStyle.DashLine))
        painter.drawPolygon(pane.outline(self._draft))
        painter.setPen(QColor("black"))
        painter.setBrush(QColor("white"))
        for corner in pane.outline(self._draft or (selected.points if selected else ())).toList():
            painter.drawEllipse(corner, 5, 5)

    def _finish(self) -> None:
        draft, self._draft = self._draft, ()
        if len(set(draft)) >= 3:
            self._editor.add(draft)


def _place(pane: Pane, point: QPointF) -> tuple[float, float]:
    place = pane.place(point)
    return round(place.x(), 4), round(place.y(), 4)


def _holds(pane: Pane, points: Points, point: QPointF) -> bool:
    return pane.outline(points).containsPoint(point, Qt.FillRule.OddEvenFill)


def _corner_at(pane: Pane, points: Points, point: QPointF) -> int | None:
    distances = [QLineF(corner, point).length() for corner in pane.outline(points).toList()]
    return int(np.argmin(distances)) if distances and min(distances) <= _GRIP else None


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
