"""The seek bar, with activity and events along it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from bgsub_app.gui.widgets.theme import ORANGE
from bgsub_app.images import Array
from bgsub_app.outputs.text import clock

_EDGE = 6  # pixels beside the track, so that the cursor shows at both ends
_EVENT_HEIGHT = 5  # pixels


class Timeline(QWidget):
    sought = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.duration = 0.0
        self.time = 0.0
        self.events: Sequence[tuple[float, float]] = ()
        self.outdated = False
        self._curve = QPolygonF()
        self._dragging = False
        self.setFixedHeight(34)
        self.setMinimumWidth(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Timeline")

    def show_time(self, time: float, duration: float) -> None:
        before = self._x(self.time) // 1, self.duration
        self.time, self.duration = self.time if self._dragging else time, duration
        if before != (self._x(self.time) // 1, duration):
            self.update()

    def show_activity(
        self, activity: Array, span: float, events: Sequence[tuple[float, float]], outdated: bool
    ) -> None:
        """`activity` has equal steps over the first `span` seconds. If `outdated`, all is drawn in grey."""
        heights = np.sqrt(activity / max(activity.max(initial=0), 1e-3))  # the root lets small things show
        times = np.linspace(0, span, len(heights) + 1).repeat(2)
        outline = np.pad(heights.repeat(2), 1)
        self._curve = QPolygonF([QPointF(*point) for point in zip(times, outline, strict=True)])
        self.events, self.outdated = events, outdated
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        track = QRectF(self.rect()).adjusted(_EDGE, 3, -_EDGE, -3)
        with QPainter(self) as painter:
            painter.setPen((palette.highlight() if self.hasFocus() else palette.mid()).color())
            painter.setBrush(palette.base())
            painter.drawRect(track)
            if not self.duration:
                return
            accent = palette.highlight().color()
            played = QRectF(track.topLeft(), QPointF(self._x(self.time), track.bottom()))
            painter.fillRect(played, QColor(accent.red(), accent.green(), accent.blue(), 45))
            for start, end in self.events:
                width = max(self._x(end) - self._x(start), 2)
                band = QRectF(self._x(start), track.bottom() - _EVENT_HEIGHT, width, _EVENT_HEIGHT)
                painter.fillRect(band, palette.placeholderText().color() if self.outdated else QColor(ORANGE))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.save()
            painter.setClipRect(track)
            painter.translate(track.left(), track.bottom() - _EVENT_HEIGHT - 1)
            painter.scale(track.width() / self.duration, _EVENT_HEIGHT + 3 - track.height())
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(palette.mid().color() if self.outdated else accent)
            painter.drawPolygon(self._curve)
            painter.restore()
            painter.setPen(QPen(palette.text().color(), 2))
            if self.outdated:
                painter.drawText(track, Qt.AlignmentFlag.AlignCenter, "Events are out of date")
            painter.drawLine(QPointF(played.right(), 0), QPointF(played.right(), self.height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging = True
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.time = self._time_at(event.position().x())
        self.sought.emit(self.time)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.duration:
            QToolTip.showText(event.globalPos(), clock(self._time_at(event.x())), self)
            return True
        return super().event(event)

    def _x(self, time: float) -> float:
        return _EDGE + (self.width() - 2 * _EDGE) * min(time / (self.duration or 1), 1)

    def _time_at(self, x: float) -> float:
        return self.duration * min(max((x - _EDGE) / (self.width() - 2 * _EDGE), 0), 1)
