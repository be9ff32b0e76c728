"""Line icons on a 24-unit grid, drawn at any size in the theme's text colour."""

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPen, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

_PATHS = {
    "open": "M3 6h6l2 2h10v11H3z",
    "play": "M8 5v14l11-7z",
    "pause": "M8 5v14M16 5v14",
    "previous-event": "M2 18h3l3-12 3 12h3M22 10h-8M17 7l-3 3 3 3",
    "next-event": "M22 18h-3l-3-12-3 12h-3M2 10h8M7 7l3 3-3 3",
    "reset": "M5 13a7 7 0 1 0 2-6L4 10M4 5v5h5",
    "record": "M12 5a7 7 0 1 0 .01 0zM12 10a2 2 0 1 0 .01 0z",
    "export": "M12 15V4M8 8l4-4 4 4M5 14v6h14v-6",
    "close": "M7 7l10 10M17 7L7 17",
    "tune": "M4 7h16M4 17h16M9 4v6M15 14v6",
    "style": "M4 5h16v14H4zM12 5v14M4 12h16",
    "inspect": "M12 6a6 6 0 1 0 .01 0zM12 3v6M12 15v6M3 12h6M15 12h6",
    "compare": "M3 6h7v12H3zM14 6h7v12h-7z",
    "events": "M3 17h4l3-11 4 13 3-7h4",
    "zones": "M5 8l9-4 6 8-5 8-10-3z",
    "measures": "M5 20V12M12 20V5M19 20v-11",
    "polygon": "M5 8l9-4 6 8-5 8-10-3z",
    "circle": "M12 4a8 8 0 1 0 .01 0z",
    "grid": "M4 4h16v16H4zM4 12h16M12 4v16",
    "line": "M12 3v18M12 12h8M17 9l3 3-3 3",
    "scale": "M3 8h18v8H3zM8 8v4M12 8v3M16 8v4",
    "back": "M20 12H5M11 6l-6 6 6 6",
    "forward": "M4 12h15M13 6l6 6-6 6",
    "up": "M12 20V5M6 11l6-6 6 6",
    "start": "M3 12l9-8 9 8M6 10v10h12V10",
    "webcam": "M12 3a7 7 0 1 0 .01 0zM12 8a2 2 0 1 0 .01 0zM12 17v4M7 21h10",
    "camera": "M3 7h12v10H3zM15 11l6-3v8l-6-3",
    "track": "M4 19c9 1 1-9 8-9 3 0 3-1 4-2M18 4a2.5 2.5 0 1 0 .01 0z",
    "learn": "M12 7C9 5 6 5 3 6v12c3-1 6-1 9 1 3-2 6-2 9-1V6c-3-1-6-1-9 1v12",
    "teach": "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4",
}

# Two humps and an outlier: a pixel's background, and something new.
_LOGO = b"""<svg viewBox="0 0 24 24"><rect width="24" height="24" rx="5" fill="#17324a"/>
<path d="M2 19c3 0 2.5-13 5-13s2 9 4 9 1.5-4 3-4 1.5 8 4 8z" fill="#56b4e9"/>
<circle cx="19" cy="8" r="2.6" fill="#e69f00"/></svg>"""


class _LineIcon(QIconEngine):
    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def clone(self) -> QIconEngine:
        return _LineIcon(self._path)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        role = QPalette.ColorRole.Mid if mode == QIcon.Mode.Disabled else QPalette.ColorRole.Text
        svg = (
            f'<svg viewBox="0 0 24 24"><path d="{self._path}" fill="none" stroke-width="1.8" '
            f'stroke="{QApplication.palette().color(role).name()}" '
            'stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        QSvgRenderer(svg.encode()).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = _blank(size)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap


def icon(name: str) -> QIcon:
    return QIcon(_LineIcon(_PATHS[name]))


def swatch(color: QColor) -> QIcon:
    """A square of one colour, outlined so that it shows on any other."""
    pixmap = _blank(QSize(32, 32))
    with QPainter(pixmap) as painter:
        painter.setPen(QPen(Qt.GlobalColor.darkGray, 2))
        painter.setBrush(color)
        painter.drawRect(4, 4, 24, 24)
    picture = QIcon(pixmap)
    picture.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt would tint it
    return picture


def logo() -> QIcon:
    pixmap = _blank(QSize(256, 256))
    with QPainter(pixmap) as painter:
        QSvgRenderer(_LOGO).render(painter)
    return QIcon(pixmap)


def _blank(size: QSize) -> QPixmap:
    pixmap = QPixmap(size)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap
