"""Words and legends painted over a picture, legible on any footage."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter

from bgsub_app.outputs.drawing import Color
from bgsub_app.player.renderer import Legend

_MARGIN, _PADDING, _BAR = 6, 6, 110
_PLATE = QColor(0, 0, 0, 170)


def qcolor(color: Color) -> QColor:
    return QColor(*color[::-1])


def paint_caption(painter: QPainter, frame: QRectF, text: str) -> None:
    """At the top left of `frame`."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(
        text, Qt.TextElideMode.ElideRight, int(frame.width()) - 2 * (_MARGIN + _PADDING)
    )
    paint_label(painter, frame.topLeft() + QPointF(_MARGIN, _MARGIN + metrics.height() + 4), text)


def paint_label(painter: QPainter, corner: QPointF, text: str) -> None:
    """With its bottom left at `corner`."""
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text) + 2 * _PADDING, metrics.height() + 4
    _plate(painter, plate := QRectF(corner.x(), corner.y() - height, width, height))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


def paint_legend(painter: QPainter, frame: QRectF, legend: Legend) -> None:
    """At the bottom left of `frame`: a scale between two labels, or a swatch for each label."""
    metrics = painter.fontMetrics()
    height = metrics.height() + 4
    parts: list[str | tuple[Color, ...]]
    if len(legend.colors) > len(legend.labels):
        parts = [legend.labels[0], legend.colors, legend.labels[1]]
    else:
        parts = [part for color, text in zip(*legend, strict=True) for part in ((color,), text)]
    widths = [
        metrics.horizontalAdvance(part) if isinstance(part, str) else min(_BAR, 10 * len(part))
        for part in parts
    ]
    width = sum(widths) + _PADDING * (len(parts) + 1)
    painter.save()
    painter.translate(frame.bottomLeft() + QPointF(_MARGIN, -_MARGIN))
    painter.scale(*[min(1, max(frame.width() - 2 * _MARGIN, 1) / width)] * 2)
    _plate(painter, QRectF(0, -height, width, height))
    x = _PADDING
    for part, span in zip(parts, widths, strict=True):
        if isinstance(part, str):
            painter.drawText(QRectF(x - 1, -height, span + 2, height), Qt.AlignmentFlag.AlignCenter, part)
        else:
            gradient = QLinearGradient(x, 0, x + span, 0)
            gradient.setStops([(at / max(len(part) - 1, 1), qcolor(color)) for at, color in enumerate(part)])
            painter.fillRect(QRectF(x, -height / 2 - 5, span, 10), gradient)
        x += span + _PADDING
    painter.restore()


def _plate(painter: QPainter, plate: QRectF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_PLATE)
    painter.drawRoundedRect(plate, 4, 4)
    painter.setPen(QColor("white"))
