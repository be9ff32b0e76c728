"""A small table of figures that change while they are shown."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

_WIDEST_CELL = 25  # characters of average width: a longer name is cut, so that the figures stay in sight


class FigureTable(QLabel):
    """The first column holds names, and the others figures. Without rows, it hides."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText)
        self.rows: list[list[str]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()

    def show_rows(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.rows = [list(each) for each in rows]
        lines = [self._line("th", headings), *(self._line("td", each) for each in rows)]
        self.setText(f"<table width='100%' cellpadding=1 style='white-space:pre'>{''.join(lines)}</table>")
        self.setVisible(bool(rows))

    def _line(self, tag: str, texts: Sequence[str]) -> str:
        room, cut = _WIDEST_CELL * self.fontMetrics().averageCharWidth(), Qt.TextElideMode.ElideMiddle
        cells = (
            f"<{tag} align={'right' if column else 'left'}>"
            f"{escape(self.fontMetrics().elidedText(text, cut, room))}</{tag}>"
            for column, text in enumerate(texts)
        )
        return f"<tr>{''.join(cells)}</tr>"
