"""Small tables of figures that change while they are shown."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

from bgsub_app.outputs.text import figure

if TYPE_CHECKING:
    from bgsub_app.measures import Summary, TrackMeasures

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


class MeasureTables(NamedTuple):
    """The counts at lines, the time in zones, and each object's measures."""

    lines: FigureTable
    zones: FigureTable
    objects: FigureTable

    def clear(self) -> None:
        for table in self:
            table.show_rows([], [])

    def show(self, summary: "Summary", objects: Sequence[tuple["TrackMeasures", str]], most: int) -> None:
        """The first `most` of the `objects` are listed, each with a remark after its number."""
        lines = [[line, way, f"{count:,}"] for (line, way), count in summary.counts.items()]
        zones = [[name, f"{each.entries:,}", f"{each.seconds:,.1f}"] for name, each in summary.zones.items()]
        rows = [
            [
                " ".join(filter(None, [str(each.track), each.arena, remark])),
                *(figure(each.distance), figure(each.mean_speed), f"{each.still_seconds:,.1f}"),
            ]
            for each, remark in objects[:most]
        ]
        rows += [[f"and {len(objects) - most:,} more"]] * (len(objects) > most)
        self.lines.show_rows(["Line", "Direction", "Crossings"], lines)
        self.zones.show_rows(["Zone", "Entries", "Time (s)"], zones)
        self.objects.show_rows(["Track", summary.unit, f"{summary.unit}/s", "Still (s)"], rows)
