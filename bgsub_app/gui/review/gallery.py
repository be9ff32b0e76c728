"""A grid of cards. Qt's list view lays out every item at each change; this touches only those in sight."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from bgsub_app.gui.review.cards import Cards, labels_text
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.review.query import Query

_WIDEST_TEXT = "2024-05-10 21:14:50000"  # sets the least width of a card
_PICTURE_SHAPE = 0.6  # height over width
_ZOOMS = 1.0, 1.35, 2.0
_Key, _Modifier = Qt.Key, Qt.KeyboardModifier


class Gallery(QAbstractScrollArea):
    activated = Signal()

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session, self._zoom, self._seen_at = session, 0, -1
        self.cards = Cards(self, session)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Gallery")
        self.setVerticalScrollBarPolicy(
            Qt.ScrollBarPolicy.ScrollBarAlwaysOn
        )  # or the cards' size could flicker
        self.cards.changed.connect(self.viewport().update)
        session.shownChanged.connect(self._lay_out)
        session.currentChanged.connect(self._follow)

    @property
    def columns(self) -> int:
        least = (self.fontMetrics().horizontalAdvance(_WIDEST_TEXT) + 4) * _ZOOMS[self._zoom]
        return max(int(self.viewport().width() / least), 1)

    @property
    def cell(self) -> QSize:
        width = self.viewport().width() // self.columns
        return QSize(width, round(_PICTURE_SHAPE * width) + 2 * self.fontMetrics().height() + 10)

    def area(self, index: int) -> QRect:
        (row, column), cell = divmod(index, self.columns), self.cell
        return QRect(
            column * cell.width(), row * cell.height() - self.verticalScrollBar().value(), *cell.toTuple()
        )

    def zoom(self) -> None:
        """Go to the next size of cards."""
        self._zoom = (self._zoom + 1) % len(_ZOOMS)
        self._lay_out()
        self._scroll_to_current()

    def paintEvent(self, event: QPaintEvent) -> None:
        session, height, top = self._session, self.cell.height(), self.verticalScrollBar().value()
        first, last = (
            top // height * self.columns,
            ((top + self.viewport().height()) // height + 1) * self.columns,
        )
        self.cards.visible = session.shown[first:last]
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillRect(self.viewport().rect(), self.palette().window())
            for index, item in enumerate(self.cards.visible, first):
                self.cards.paint(
                    painter, self.area(index), item, index == session.index, item in session.selection
                )
            if not session.shown:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self._why_empty())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()
        self._scroll_to_current()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page, count = (
            max(self.viewport().height() // self.cell.height(), 1) * self.columns,
            len(self._session.shown),
        )
        steps = {
            **{_Key.Key_Left: -1, _Key.Key_Up: -self.columns, _Key.Key_PageUp: -page, _Key.Key_Home: -count},
            **{_Key.Key_Right: 1, _Key.Key_Down: self.columns, _Key.Key_PageDown: page, _Key.Key_End: count},
        }
        if (step := steps.get(_Key(event.key()))) is None:
            event.ignore()
        else:
            self._go_to(self._session.index + step, event.modifiers())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, cell, session = event.position().toPoint(), self.cell, self._session
        row = (point.y() + self.verticalScrollBar().value()) // cell.height()
        index = row * self.columns + min(point.x() // cell.width(), self.columns - 1)
        if 0 <= index < len(session.shown):
            is_adding = event.modifiers() == _Modifier.ControlModifier
            if is_adding and not session.selection and index != session.index:
                session.toggle_selected()
            self._go_to(index, event.modifiers())
            if is_adding:
                session.toggle_selected()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.area(self._session.index).contains(event.position().toPoint()):
            self.activated.emit()

    def _go_to(self, index: int, modifiers: Qt.KeyboardModifier) -> None:
        extend, keep = (
            bool(modifiers & each) for each in (_Modifier.ShiftModifier, _Modifier.ControlModifier)
        )
        self._session.go_to(index, extend=extend, keep_selection=keep)
        self._scroll_to_current()

    def _lay_out(self) -> None:
        bar, rows = self.verticalScrollBar(), -(-len(self._session.shown) // self.columns)
        bar.setRange(0, max(rows * self.cell.height() - self.viewport().height(), 0))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(self.cell.height() // 4)
        self.viewport().update()

    def _follow(self) -> None:
        """Results that come in while the user scrolls do not pull the view back."""
        item = self._session.current
        place = hash((self._session.index, item and item.key))
        if place != self._seen_at:
            self._scroll_to_current()
        self._seen_at = place
        self.setAccessibleDescription(f"{item.title}, {item.time_text}, {labels_text(item)}" if item else "")
        self.viewport().update()

    def _scroll_to_current(self) -> None:
        area, bar = self.area(self._session.index), self.verticalScrollBar()
        bar.setValue(bar.value() + min(area.top(), max(area.bottom() - self.viewport().height(), 0)))

    def _why_empty(self) -> str:
        session = self._session
        if not session.is_loaded:
            return "Reading the results…"
        if Query(session.query.view, "any").select(session.catalogue.items()):
            return "The filters hide all of these.\nCtrl+0 clears them, and shows what was rejected."
        return "There are none of these."
