"""The picture: one pane or a grid, with one zoom and pan for all, and a tool under the pointer."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from bgsub_app.gui.canvas.captions import paint_caption, paint_legend
from bgsub_app.gui.canvas.viewport import Pane, Viewport
from bgsub_app.gui.widgets.basic import to_qimage
from bgsub_app.player.renderer import VIEWS, Picture

_LARGEST_ENLARGEMENT = QSizeF(1920, 1200)  # beyond it, sharper lines are not worth the time


class Tool:
    """What the left button does. Points are on the screen; the pane turns them into places."""

    def press(self, pane: Pane, point: QPointF) -> bool:
        """True takes the drag that follows. Otherwise it pans, or, if it goes nowhere, is a click."""
        return False

    def drag(self, pane: Pane, point: QPointF) -> None: ...
    def release(self) -> None: ...
    def click(self, pane: Pane, point: QPointF) -> None: ...
    def double_click(self, pane: Pane, point: QPointF) -> None: ...
    def paint(self, painter: QPainter, pane: Pane) -> None: ...

    def key(self, key: Qt.Key) -> bool:
        return False


class Canvas(QWidget):
    reshaped = Signal()  # the panes' size or zoom has changed

    def __init__(self) -> None:
        super().__init__()
        self.pictures: Sequence[Picture] = ()
        self.viewport = Viewport()
        self.tool = Tool()
        self.message = ""
        self._images: list[QImage] = []
        self._size = QSizeF(16, 9)
        self._held: Pane | None = None
        self._gesture = ""
        self._last = QPointF()
        self.setMinimumSize(240, 160)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Picture")

    def show_pictures(self, pictures: Sequence[Picture], size: tuple[int, int], message: str) -> None:
        reshaped = len(pictures) != len(self.pictures) or QSizeF(*size) != self._size
        if pictures is not self.pictures:
            self._images = [to_qimage(picture.image) for picture in pictures]
        self.pictures, self._size, self.message = pictures, QSizeF(*size), message
        self.update()
        if reshaped:
            self.reshaped.emit()

    def panes(self) -> list[Pane]:
        return self.viewport.panes(QRectF(self.rect()), self._size, max(len(self.pictures), 1))

    def wanted_size(self) -> tuple[int, int] | None:
        """The size at which to draw the pictures: the screen's own pixels or, zoomed in, the source's."""
        size = self.panes()[0].whole.size() * self.devicePixelRatioF()
        if size.width() > self._size.width():
            if self.viewport.zoom > 1:
                return None
            largest = self._size.scaled(_LARGEST_ENLARGEMENT, Qt.AspectRatioMode.KeepAspectRatio)
            size = size.boundedTo(largest.expandedTo(self._size))
        return max(round(size.width()), 1), max(round(size.height()), 1)

    def use(self, tool: Tool) -> None:
        self.tool, self._held = tool, None
        self.update()

    def magnify(self, factor: float, anchor: QPointF | None = None) -> None:
        pane = (anchor and self._pane_at(anchor)) or self.panes()[0]
        self.viewport.magnify(factor, pane, anchor or pane.frame.center())
        self.update()
        self.reshaped.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().dark())
            for pane, picture, image in zip(self.panes(), self.pictures, self._images, strict=False):
                painter.save()
                self._paint_pane(painter, pane, picture, image)
                painter.restore()
            if not self.pictures:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.message
                )

    def _paint_pane(self, painter: QPainter, pane: Pane, picture: Picture, image: QImage) -> None:
        painter.setClipRect(pane.frame)
        show_pixels = pane.whole.width() > 3 * image.width()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not show_pixels)
        painter.drawImage(pane.whole, image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.tool.paint(painter, pane)
        titled = len(self.pictures) > 1 or picture.title != VIEWS["overlay"].title
        if caption := " · ".join(filter(None, [picture.title if titled else "", self.message])):
            paint_caption(painter, pane.frame, caption)
        if picture.legend:
            paint_legend(painter, pane.frame, picture.legend)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.reshaped.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.magnify(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = event.position()
        self._held = self._pane_at(self._last)
        if event.button() != Qt.MouseButton.LeftButton:
            self._gesture = "pan"
        elif self._held:
            self._gesture = "tool" if self.tool.press(self._held, self._last) else "click"
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._held:
            return
        moved = event.position() - self._last
        if self._gesture == "tool":
            self.tool.drag(self._held, event.position())
        elif self._gesture == "pan" or moved.manhattanLength() > QApplication.startDragDistance():
            self.viewport.pan(self.panes()[0], moved)
            self._gesture, self._last = "pan", event.position()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pane, self._held = self._held, None
        if pane and self._gesture == "tool":
            self.tool.release()
        elif pane and self._gesture == "click":
            self.tool.click(pane, event.position())
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if pane := self._pane_at(event.position()):
            self.tool.double_click(pane, event.position())
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.tool.key(Qt.Key(event.key())))
        self.update()

    def _pane_at(self, point: QPointF) -> Pane | None:
        return next((pane for pane in self.panes() if self.pictures and pane.frame.contains(point)), None)
