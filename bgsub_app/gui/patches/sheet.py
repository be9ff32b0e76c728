"""Small pictures with captions, in a block for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QImage, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from bgsub_app.gui.widgets.basic import to_qimage
from bgsub_app.images import to_bgr8
from bgsub_app.patches.illustration import SHOWN, Figures

GAP = 4  # pixels between pictures
BLOCK_GAP = 20  # pixels between classes
LEAST_PITCH = (
    48  # pixels for a picture, below which captions would not fit; a narrow block has fewer in a row
)
MOST_PITCH = 96  # pixels for a picture; a patch has nothing more to show


@dataclass(frozen=True)
class Block:
    """One class: its name, a line about it, and its pictures."""

    title: str
    note: str
    figures: Figures


@dataclass(frozen=True)
class _Text:
    text: str
    is_title: bool = False


class Sheet(QScrollArea):
    """The blocks stand side by side where there is room."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.blocks: Sequence[Block] = ()

    def show_blocks(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.setAccessibleDescription("; ".join(f"{block.title}: {block.note}" for block in blocks))
        self.setWidget(_Canvas(blocks))

    def sizeHint(self) -> QSize:
        return QSize(2 * SHOWN * LEAST_PITCH + 3 * BLOCK_GAP, 8 * LEAST_PITCH)


class _Canvas(QWidget):
    def __init__(self, blocks: Sequence[Block]) -> None:
        super().__init__()
        self._blocks = [
            (block, {name: [to_qimage(to_bgr8(each)) for each in row] for name, row in block.figures.items()})
            for block in blocks
        ]

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for place, _ in self._arranged(width)), default=0)

    def paintEvent(self, _: QPaintEvent) -> None:
        bold = QFont(self.font())
        bold.setBold(True)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for place, item in self._arranged(self.width()):
                if isinstance(item, QImage):
                    fitted = item.size().scaled(place.size(), Qt.AspectRatioMode.KeepAspectRatio)
                    painter.drawImage(QRect(place.topLeft(), fitted), item)
                    continue
                role = QPalette.ColorRole.WindowText if item.is_title else QPalette.ColorRole.PlaceholderText
                painter.setPen(self.palette().color(role))
                painter.setFont(bold if item.is_title else self.font())
                painter.drawText(place, Qt.TextFlag.TextWordWrap, item.text)

    def _arranged(self, width: int) -> Iterator[tuple[QRect, QImage | _Text]]:
        abreast = max(min((width + BLOCK_GAP) // (SHOWN * LEAST_PITCH + BLOCK_GAP), len(self._blocks)), 1)
        stride, top, bottom = (width + BLOCK_GAP) // abreast, 0, -BLOCK_GAP
        for index, (block, figures) in enumerate(self._blocks):
            top = top if index % abreast else bottom + BLOCK_GAP
            for place, item in self._block(block, figures, stride - BLOCK_GAP):
                bottom = max(bottom, top + place.bottom())
                yield place.translated(index % abreast * stride, top), item

    def _block(
        self, block: Block, figures: dict[str, list[QImage]], width: int
    ) -> Iterator[tuple[QRect, QImage | _Text]]:
        line, columns = self.fontMetrics().height(), max(min(width // LEAST_PITCH, SHOWN), 1)
        pitch = min(width // columns, MOST_PITCH)
        note = self.fontMetrics().boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, block.note)
        yield QRect(0, 0, width, line), _Text(block.title, is_title=True)
        yield QRect(0, line, width, note.height()), _Text(block.note)
        top, column = line + note.height() + 2 * GAP, 0
        for caption, pictures in figures.items():
            if column and (len(pictures) >= SHOWN or column >= columns):
                top, column = top + line + pitch + GAP, 0
            shown = pictures[: columns - column]
            yield QRect(column * pitch, top, width - column * pitch, line), _Text(caption)
            for picture in shown:
                yield QRect(column * pitch, top + line, pitch - GAP, pitch - GAP), picture
                column += 1
