"""What a new zone and a new scale ask."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QWidget

from bgsub_app.gui.canvas.canvas import Canvas
from bgsub_app.gui.canvas.shapes import outline, side_lengths
from bgsub_app.gui.session.shape_editor import Points, ShapeEditor
from bgsub_app.gui.widgets.basic import button, choice, column, label
from bgsub_app.gui.widgets.dialogs import ask_fields
from bgsub_app.gui.widgets.editors import NumberBox
from bgsub_app.settings import Calibration

# Each kind of zone: what it is called, and what follows from it.
KINDS = {
    "measure": ("Measure time and entries", "Detection stays as it is."),
    "watch": ("Watch only here", "Nothing is detected outside the watched zones."),
    "ignore": ("Ignore", "Nothing is detected inside it."),
    "prior": ("Use another prior", "Detection inside it is more, or less, sensitive."),
}
_UNITS = "mm", "cm", "m", "in", "ft"
_GAP = 12  # pixels between a zone and its question


class KindQuestion(QFrame):
    """Lies on the picture beside a new zone, until it is answered or the user does something else."""

    def __init__(self, canvas: Canvas, editor: ShapeEditor) -> None:
        super().__init__(canvas)
        self._canvas, self._editor, self._zone = canvas, editor, editor.selected
        self.setObjectName("question")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        answers = [button(*words, partial(self._answer, kind)) for kind, words in KINDS.items()]
        self.setLayout(column(label("What is this zone for?", "heading"), *answers))
        self.hide()
        editor.zoneAdded.connect(self._ask)
        editor.changed.connect(lambda: self.setVisible(self.isVisible() and editor.selected == self._zone))
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.Wheel):
            self.hide()
        return False

    def _ask(self) -> None:
        self._zone = self._editor.selected
        if self._zone:
            self.adjustSize()
            zone = outline(self._canvas.panes()[0], self._zone).boundingRect().toRect()
            self.move(_beside(zone, self.rect(), self._canvas.rect()))
            self.show()

    def _answer(self, kind: str) -> None:
        self.hide()
        self._canvas.setFocus()
        self._editor.set_kind(kind)


def ask_for_scale(parent: QWidget, editor: ShapeEditor, points: Points, old: Calibration | None) -> None:
    """Set the scale once the user has given the real lengths. It has none by default: any would be wrong."""
    names = ["Length"] if len(points) == 2 else ["First side", "Second side"]
    boxes: dict[str, QDoubleSpinBox] = {name: NumberBox(decimals=4, maximum=1e9) for name in names}
    if old and old.points == points:
        for box, length in zip(boxes.values(), side_lengths(old), strict=True):
            box.setValue(length)
    unit = choice("Unit", {each: each for each in _UNITS}, "Choose one, or type any other")
    unit.setEditable(True)
    unit.setCurrentText(old.unit if old else "cm")
    hint = "How far apart are the two points?"
    if len(points) > 2:
        hint = "The points are the corners of a rectangle on the ground, and its sides are in their order."

    def answer() -> tuple[list[float], str]:
        return [box.value() for box in boxes.values()], unit.currentText().strip()

    def lack() -> str:
        lengths, name = answer()
        return "" if all(lengths) and name else "Each length must be above 0, and have a unit."

    dialog = ask_fields(parent, "Scale", {**boxes, "Unit": unit}, hint, accept="Set", lack=lack)
    dialog.accepted.connect(lambda: editor.set_scale(points, *answer()))
    boxes[names[0]].setFocus()
    boxes[names[0]].selectAll()


def _beside(zone: QRect, own: QRect, room: QRect) -> QPoint:
    """To the zone's right if there is room, or else to its left; within `room` in any case."""
    right = zone.right() + _GAP
    x = right if right + own.width() <= room.width() else zone.left() - _GAP - own.width()
    return QPoint(max(x, _GAP), max(min(zone.top(), room.height() - own.height() - _GAP), _GAP))
