"""What a new zone, a new grid of arenas and a new scale ask."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QSpinBox, QWidget

from bgsub_app.gui.canvas.canvas import Canvas
from bgsub_app.gui.canvas.shapes import outline, side_lengths
from bgsub_app.gui.session.plate import Plate
from bgsub_app.gui.session.shape_editor import Points, ShapeEditor
from bgsub_app.gui.widgets.basic import button, choice, column, label
from bgsub_app.gui.widgets.dialogs import ask_fields
from bgsub_app.gui.widgets.editors import NumberBox
from bgsub_app.settings import Calibration, Zone

# Each kind of zone: what it is called, and what follows from it.
KINDS = {
    "measure": ("Measure time and entries", "Detection stays as it is."),
    "arena": ("Arena", "Its animals never leave it. Nothing outside the arenas is followed."),
    "watch": ("Watch only here", "Nothing is detected outside the watched zones."),
    "ignore": ("Ignore", "Nothing is detected inside it."),
    "prior": ("Use another prior", "Detection inside it is more, or less, sensitive."),
}
MOST_ANIMALS = 100  # as `Settings.objects` and `Zone.objects`
_MOST_WELLS = 48  # along a side, as on the largest plates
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


class AnimalsBox(QSpinBox):
    """The number of animals in the selected arena."""

    def __init__(self, editor: ShapeEditor) -> None:
        super().__init__(minimum=1, maximum=MOST_ANIMALS)
        self.setKeyboardTracking(False)
        self._editor = editor
        self.setAccessibleName("Animals in the arena")
        self.setToolTip("Exactly so many animals are always in this arena")
        self.valueChanged.connect(self._change)
        editor.changed.connect(lambda: self.setValue(self.population or self.value()))

    @property
    def population(self) -> int:
        """0 unless an arena is selected."""
        return shape.population if isinstance(shape := self._editor.selected, Zone) else 0

    def _change(self, count: int) -> None:
        if self.population not in (0, count):
            self._editor.change(objects=count)


def ask_for_grid(canvas: Canvas, editor: ShapeEditor, corners: Points) -> None:
    """The picture shows the arenas as the answers change. All of that is one step to undo."""
    before = [each for each in editor.shapes if isinstance(each, Zone)]
    pane, first = canvas.panes()[0], editor.plate
    rows, columns = (QSpinBox(minimum=1, maximum=_MOST_WELLS, value=count) for count in first[:2])
    shape = choice("Shape", {"round": "Round", "square": "Rectangles"}, "The shape of each arena")
    shape.setCurrentIndex(not first.is_round)
    gap = QSpinBox(maximum=90, singleStep=2, suffix=" %", value=round(100 * first.gap))
    animals = QSpinBox(minimum=1, maximum=MOST_ANIMALS, value=first.objects)

    def lay_out() -> None:
        is_round = shape.currentData() == "round"
        editor.plate = Plate(rows.value(), columns.value(), is_round, gap.value() / 100, animals.value())
        editor.set_zones(editor.plate.laid_over(before, corners, (pane.whole.width(), pane.whole.height())))

    def finish(is_accepted: int) -> None:
        if not is_accepted:
            editor.set_zones(before)
        editor.history.end_drag()

    fields = {"Rows": rows, "Columns": columns, "Shape": shape, "Gap": gap, "Animals in each": animals}
    editor.history.begin_drag()
    lay_out()
    for box in (rows, columns, gap, animals):
        box.valueChanged.connect(lay_out)
    shape.currentIndexChanged.connect(lay_out)
    dialog = ask_fields(canvas.window(), "Grid of arenas", fields, accept="Set")
    dialog.finished.connect(finish)
    drawn = pane.outline(corners).boundingRect().toRect()
    drawn.moveTopLeft(canvas.mapTo(canvas.window(), drawn.topLeft()))
    dialog.move(canvas.window().mapToGlobal(_beside(drawn, dialog.rect(), canvas.window().rect())))
    rows.selectAll()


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
