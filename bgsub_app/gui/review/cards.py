"""Painting one item of the gallery."""

from collections import OrderedDict
from collections.abc import Iterator
from threading import Event as Flag

from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPalette, QPen
from PySide6.QtWidgets import QStyle

from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import to_qimage
from bgsub_app.images import Array
from bgsub_app.patches.classifier import UNKNOWN
from bgsub_app.results.items import Item
from bgsub_app.review.catalogue import Transaction
from bgsub_app.review.pictures import filmed_card, stored_card

CACHED_PICTURES = 400  # several screens, in under 100 MB
_PADDING = 5  # pixels
_BADGES = {"kept": ("Kept", "#00785a"), "rejected": ("Rejected", "#b04a00")}
_USERS_LABEL, _PLAIN = "#0b6fbd", "#c8202328"
_Align = Qt.AlignmentFlag


def duration_text(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def labels_text(item: Item) -> str:
    """The user's own labels have no percentage."""
    if item.kind == "doubt":
        return f"{item.certainty:.0%} sure"
    plain = {UNKNOWN, *(each.verdict.label for each in (item, *item.tracks))}
    ordered = sorted(item.labels.items(), key=lambda each: -each[1])
    return ", ".join(name if name in plain else f"{name} {share:.0%}" for name, share in ordered)


class Cards(QObject):
    """Reads pictures as they are painted. Those that need the video come later, with `changed`."""

    changed = Signal()

    def __init__(self, parent: QObject, session: ReviewSession) -> None:
        super().__init__(parent)
        self._pictures: OrderedDict[Item, QImage | None] = OrderedDict()
        self._reader, self._worker = session.frame_reader(), session.worker("cards")
        self.visible: list[Item] = []
        session.committed.connect(self._follow)

    def paint(self, painter: QPainter, area: QRect, item: Item, is_current: bool, is_selected: bool) -> None:
        palette, line = QPalette(), painter.fontMetrics().height()
        accent, card = palette.highlight().color(), area.adjusted(3, 3, -3, -3)
        tint = QColor(accent.red(), accent.green(), accent.blue(), 80)
        painter.setPen(QPen(accent, 3) if is_current else Qt.PenStyle.NoPen)
        painter.setBrush(tint if is_selected else palette.base().color())
        painter.drawRoundedRect(card, 5, 5)
        inner = card.adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING)
        frame = inner.adjusted(0, 0, 0, -2 * line - 2)
        painter.fillRect(frame, palette.dark())
        if picture := self._picture(item):
            place = QRect(
                frame.topLeft(), picture.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            place.moveCenter(frame.center())
            painter.setOpacity(0.35 if item.verdict.status == "rejected" else 1)
            painter.drawImage(place, picture)
            painter.setOpacity(1)
        if item.verdict.status:
            text, color = _BADGES[item.verdict.status]
            text = "Checked" if item.kind == "doubt" else text
            _badge(painter, frame, text, color, _Align.AlignTop | _Align.AlignRight)
        if text := labels_text(item):
            color = _USERS_LABEL if item.verdict.label else _PLAIN
            _badge(painter, frame, text, color, _Align.AlignBottom | _Align.AlignLeft)
        first = QRect(inner.left(), frame.bottom() + 3, inner.width(), line)
        painter.setPen(palette.text().color())
        painter.drawText(first, _Align.AlignLeft, item.time_text)
        painter.setPen(palette.placeholderText().color())
        what = item.note.partition(",")[0] if item.kind == "dismissal" and not item.event else item.title
        where = item.run.camera if item.when else item.run.name
        _line(painter, first.translated(0, line), where, what)
        corner = duration_text(item.duration) if item.chance is None else f"{item.chance:.0%}"
        _badge(painter, frame, corner, _PLAIN, _Align.AlignTop | _Align.AlignLeft)

    def forget(self) -> None:
        self._pictures.clear()
        self.changed.emit()

    def close_down(self) -> None:
        self._worker.cancel()
        self._worker.close()
        self._reader.close()

    def _follow(self, step: Transaction) -> None:
        if any(decision.is_edit for _, decision in step):  # some pictures show track numbers
            self.forget()

    def _picture(self, item: Item) -> QImage | None:
        if item not in self._pictures:
            stored = stored_card(item)
            self._pictures[item] = None if stored is None else to_qimage(stored)
            if stored is None:
                self._worker.submit(lambda cancelled: self._film(item, cancelled), self._take)
            if len(self._pictures) > CACHED_PICTURES:
                self._pictures.popitem(last=False)
        self._pictures.move_to_end(item)
        return self._pictures[item]

    def _film(self, item: Item, _: Flag) -> Iterator[tuple[Item, Array | None, bool]]:
        """On the worker's thread. What has been scrolled past is left for when it is seen again."""
        is_wanted = item in self.visible
        yield item, filmed_card(item, self._reader) if is_wanted else None, is_wanted

    def _take(self, result: tuple[Item, Array | None, bool]) -> None:
        item, picture, was_wanted = result
        if not was_wanted:
            self._pictures.pop(item, None)
        elif picture is not None:
            self._pictures[item] = to_qimage(picture)
        self.changed.emit()


def _badge(painter: QPainter, frame: QRect, text: str, color: str, corner: Qt.AlignmentFlag) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, frame.width() - 14)
    size = QSize(metrics.horizontalAdvance(text) + 10, metrics.height() + 2)
    area = QStyle.alignedRect(Qt.LayoutDirection.LeftToRight, corner, size, frame.adjusted(2, 2, -2, -2))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(color))
    painter.drawRoundedRect(QRectF(area), 3, 3)
    painter.setPen(QColor("white"))
    painter.drawText(area, _Align.AlignCenter, text)


def _line(painter: QPainter, area: QRect, left: str, right: str) -> None:
    metrics = painter.fontMetrics()
    right = metrics.elidedText(right, Qt.TextElideMode.ElideRight, 2 * area.width() // 3)
    room = area.width() - metrics.horizontalAdvance(right) - 6
    painter.drawText(area, _Align.AlignLeft, metrics.elidedText(left, Qt.TextElideMode.ElideMiddle, room))
    painter.drawText(area, _Align.AlignRight, right)
