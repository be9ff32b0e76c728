"""One pixel: its recent values, what has been fitted to them, and the sum that gives its probability."""

from PySide6.QtCore import QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QGridLayout, QSpinBox

from bgsub_app.gui.canvas import Tool
from bgsub_app.gui.panels.plots import PixelPlot, TermBar
from bgsub_app.gui.session import Session
from bgsub_app.gui.sidebar import Panel
from bgsub_app.gui.viewport import Pane
from bgsub_app.gui.widgets import STRETCH, column, label, row
from bgsub_app.player import View

_TERMS = {
    "prior": ("Prior", "The log-odds of foreground before the pixel is seen"),
    "likelihood_ratio": (
        "+ Likelihood ratio",
        "How much better something new explains it than the background",
    ),
    "context": ("+ Context", "What its neighbours, texture and past add"),
    "color": ("+ Colour, zone", "What a taught colour adds, or an ignored zone takes away"),
    "total": ("= Log-odds", "Above 0, foreground is the likelier"),
}
_HINT = "Click the picture to choose a pixel."


class Picker(Tool):
    def __init__(self, panel: "InspectPanel", session: Session) -> None:
        self._panel, self._session = panel, session

    def click(self, pane: Pane, point: QPointF) -> None:
        if source := self._session.view.source:
            place, (width, height) = pane.place(point), source.size
            self._session.wish(side=pane.number % len(self._session.wishes.lanes))
            self._panel.pick(min(int(place.x() * width), width - 1), min(int(place.y() * height), height - 1))

    def paint(self, painter: QPainter, pane: Pane) -> None:
        pixel, source = self._session.wishes.pixel, self._session.view.source
        if pixel and source:
            place = QPointF((pixel[0] + 0.5) / source.size[0], (pixel[1] + 0.5) / source.size[1])
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for color, width in (("black", 4), ("white", 2)):
                painter.setPen(QPen(QColor(color), width))
                painter.drawEllipse(pane.to_screen.map(place), 8, 8)


class InspectPanel(Panel):
    name, tip = "inspect", "Why a pixel is foreground or not"
    picked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._size = (0, 0)
        self.picker = Picker(self, session)
        self.place = QSpinBox(prefix="x "), QSpinBox(prefix="y ")
        self.hint, self.plot, self.verdict = label(_HINT, "hint"), PixelPlot(), label("", "heading")
        self.figures = {key: label() for key in _TERMS}
        self.bars = {key: TermBar() for key in _TERMS}
        terms = QGridLayout()
        for line, (key, (text, tip)) in enumerate(_TERMS.items()):
            self.figures[key].setAlignment(Qt.AlignmentFlag.AlignRight)
            self.figures[key].setFixedWidth(self.fontMetrics().horizontalAdvance("+000.00"))
            for cell, widget in enumerate((label(text), self.figures[key], self.bars[key])):
                widget.setToolTip(tip)
                terms.addWidget(widget, line, cell)
        terms.setColumnStretch(2, 1)
        place = row(label("Pixel"), *self.place, STRETCH)
        self.setLayout(layout := column(place, self.hint, self.plot, terms, self.verdict, STRETCH))
        layout.setStretchFactor(self.plot, 1)
        for box in self.place:
            box.valueChanged.connect(self._ask)
        session.viewed.connect(self._follow)

    def pick(self, x: int, y: int) -> None:
        self._set_place(x, y)
        self.picked.emit()
        self._ask()

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.wish(pixel=None)

    def _set_place(self, x: int, y: int) -> None:
        for box, value, limit in zip(self.place, (x, y), self._size, strict=True):
            with QSignalBlocker(box):
                box.setMaximum(max(limit - 1, 0))
                box.setValue(value)

    def _ask(self) -> None:
        if self.isVisible():
            self._session.wish(pixel=(self.place[0].value(), self.place[1].value()))

    def _follow(self, view: View) -> None:
        if view.source and view.source.size != self._size:
            self._size = view.source.size
            self._set_place(self._size[0] // 2, self._size[1] // 2)
            self._ask()
        if self.isVisible():
            self._explain(view)

    def _explain(self, view: View) -> None:
        self.plot.show_probe(view.probe)
        alone = self._session.settings.model == "none"
        self.hint.setText("Colour alone learns no background, so there is none to show." if alone else _HINT)
        if not (view.probe and view.wishes):
            for text in (self.verdict, *self.figures.values()):
                text.clear()
            for bar in self.bars.values():
                bar.show_value(0)
            return
        why = view.probe.explanation
        terms = [why.prior, why.likelihood_ratio, why.context, why.color]
        for key, value in zip(_TERMS, [*terms, sum(terms)], strict=True):
            self.figures[key].setText(f"{value:+z.2f}")
            self.bars[key].show_value(value)
        lanes = view.wishes.lanes
        side = view.wishes.side % len(lanes)
        whose = f" of {'AB'[side]}" if len(lanes) > 1 else ""
        verdict = "foreground" if why.posterior > lanes[side].threshold else "background"
        self.verdict.setText(f"Posterior{whose} {why.posterior:.4f}: {verdict}")
