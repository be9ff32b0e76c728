"""A small table of figures that change while they are shown."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from bgsub_app.gui.widgets.basic import label


class FigureTable(QWidget):
    """The first row holds the headings, and the first column the names. Without rows below, it hides."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self._cells: dict[tuple[int, int], QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 4)
        self._grid.setHorizontalSpacing(14)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(0, 1)
        self.hide()

    def show_rows(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.rows = [list(each) for each in rows]
        texts = {(y, x): text for y, each in enumerate([headings, *rows]) for x, text in enumerate(each)}
        for place in self._cells.keys() - texts.keys():
            self._cells.pop(place).deleteLater()
        for place, text in texts.items():
            (self._cells.get(place) or self._add_cell(*place)).setText(text)
        self.setVisible(bool(rows))

    def _add_cell(self, y: int, x: int) -> QLabel:
        cell = self._cells[y, x] = label("", "" if y else "key" if x else "title")
        if x:
            cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        else:  # a long name is cut, so that the figures stay in sight
            cell.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._grid.addWidget(cell, y, x)
        return cell
