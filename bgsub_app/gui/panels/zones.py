"""The list of zones, lines and the scale, with the properties of the selected one."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget, QListWidgetItem

from bgsub_app.gui.canvas.canvas import Canvas
from bgsub_app.gui.canvas.shapes import color_of, side_lengths
from bgsub_app.gui.panels.sidebar import Panel
from bgsub_app.gui.session.annotations import AnnotationStore
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.session.shape_editor import FIRST_PRIOR, Mode, Points, Shape, ShapeEditor
from bgsub_app.gui.tools.modes import mode_actions
from bgsub_app.gui.tools.shape_questions import KINDS, AnimalsBox, KindQuestion, ask_for_grid, ask_for_scale
from bgsub_app.gui.tools.shape_tool import ShapeTool
from bgsub_app.gui.widgets.basic import STRETCH, button, choice, column, label, row, tool_button
from bgsub_app.gui.widgets.editors import NumberEditor
from bgsub_app.gui.widgets.icons import swatch
from bgsub_app.settings import Calibration, Line, Settings, Zone

_MODES: dict[Mode, tuple[str, str]] = {
    "polygon": ("Area", "Drag for a rectangle, or click the corners of any shape and press Enter."),
    "circle": ("Circle", "Drag from the centre to the rim."),
    "grid": (
        "Grid",
        "Drag across a plate or a rack, from corner to corner, for arenas named A1, A2 and so on.",
    ),
    "line": ("Line", "Drag across the way. What crosses the line is counted, by direction."),
    "scale": (
        "Scale",
        "Drag along something whose length you know. For an oblique view, click round the four corners of "
        "a rectangle on the ground.",
    ),
}
_MIDDLE: dict[Mode, Points] = {
    "polygon": ((0.35, 0.35), (0.65, 0.35), (0.65, 0.65), (0.35, 0.65)),
    "circle": ((0.5, 0.5), (0.5, 0.3)),
    "grid": ((0.1, 0.1), (0.9, 0.9)),
    "line": ((0.5, 0.1), (0.5, 0.9)),
    "scale": ((0.25, 0.5), (0.75, 0.5)),
}
_HOW_TO_MOVE = "Drag it or its points to change it; the arrow keys nudge it, and Esc lets go of it."
_HOW_TO_ADD_CORNERS = " Double-click an edge to add a corner, or a corner to remove it."


class ZonesPanel(Panel):
    name, tip = "zones", "Draw zones, counting lines and the scale"

    def __init__(self, session: Session, annotations: AnnotationStore, canvas: Canvas) -> None:
        super().__init__()
        self._session, self._annotations = session, annotations
        self._listed: tuple[Shape, ...] = ()
        self.editor = editor = ShapeEditor(session)
        self.tool, self.question = ShapeTool(editor), KindQuestion(canvas, editor)
        self.modes = mode_actions(self, editor, _MODES)
        self.hint, self.advice = label("", "hint"), label("", "hint")
        self.list = QListWidget()
        self.list.setMaximumHeight(150)
        self.list.setAccessibleName("Zones, lines and the scale")
        self.add_button = button(
            "Add", "A new one in the middle of the picture", lambda: editor.add(_MIDDLE[editor.mode])
        )
        self.delete_button = button("Delete", "Delete the selected one (Del)", editor.delete)
        self.reuse_button = button(
            "From last source",
            "Take over all that was drawn on the source before, as for another clip of one camera",
            lambda: session.tune(**annotations.previous.drawn),
        )
        modes = row(*(tools := [tool_button(mode) for mode in self.modes.values()]))
        for tool in tools:
            tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        modes.setSpacing(0)
        buttons = row(self.add_button, self.delete_button, STRETCH, self.reuse_button)
        self._form = self._build_form()
        self.setLayout(column(modes, self.hint, self.list, buttons, self._form, self.advice, STRETCH))
        self.list.currentRowChanged.connect(editor.select)
        editor.changed.connect(self._show)
        editor.gridDrawn.connect(lambda corners: ask_for_grid(canvas, editor, corners))
        editor.scaleDrawn.connect(self._ask_for_scale)

    def hideEvent(self, event: QHideEvent) -> None:
        self.question.hide()

    def _build_form(self) -> QFormLayout:
        editor = self.editor
        self.title, self.directions = QLineEdit(), (QLineEdit(), QLineEdit())
        self.kind = choice("Purpose", {kind: words[0] for kind, words in KINDS.items()}, "What it is for")
        self.prior = NumberEditor("Prior in the zone", Settings.model_fields["prior"])
        self.prior.setToolTip("How likely a pixel in this zone is to be foreground before it is seen")
        self.animals = AnimalsBox(editor)
        self.reverse = button("Reverse the arrow", "Exchange the line's two directions", self._reverse)
        self.lengths = button("Change…", "State the real size again", self._restate_scale)
        form = QFormLayout()
        for text, field in [
            ("Name", self.title),
            ("Purpose", self.kind),
            ("Prior", self.prior),
            ("Animals", self.animals),
            ("With the arrow", self.directions[0]),
            ("Against it", self.directions[1]),
            ("", self.reverse),
            ("Real size", self.lengths),
        ]:
            form.addRow(text, field)
        for text_field in (self.title, *self.directions):
            text_field.editingFinished.connect(self._rename)
        self.kind.activated.connect(lambda: editor.set_kind(self.kind.currentData()))
        self.prior.edited.connect(lambda prior: editor.change(prior=prior))
        self.prior.slider.sliderPressed.connect(editor.history.begin_drag)
        self.prior.slider.sliderReleased.connect(editor.history.end_drag)
        return form

    def _rename(self) -> None:
        selected, changes = self.editor.selected, {}
        if self.title.isModified() and (name := self.title.text().strip()):
            changes["name"] = name
        directions = {}
        if isinstance(selected, Line) and any(field.isModified() for field in self.directions):
            typed = [field.text().strip() for field in self.directions]
            names = [text or old for text, old in zip(typed, selected.direction_names, strict=True)]
            directions["directions"] = names if any(typed) else None
        for field in (self.title, *self.directions):
            field.setModified(False)
        self.editor.change(**changes, **directions)

    def _reverse(self) -> None:
        if line := self.editor.selected:
            self.editor.change(points=line.points[::-1])

    def _restate_scale(self) -> None:
        if scale := self.editor.selected:
            self._ask_for_scale(scale.points)

    def _ask_for_scale(self, points: Points) -> None:
        ask_for_scale(self.window(), self.editor, points, self._session.settings.calibration)

    def _show(self) -> None:
        editor, shapes = self.editor, self.editor.shapes
        self.modes[editor.mode].setChecked(True)
        self.hint.setText(_MODES[editor.mode][1])
        with QSignalBlocker(self.list):
            if shapes != self._listed:
                self.list.clear()
                for shape in shapes:
                    self.list.addItem(QListWidgetItem(swatch(color_of(shape, shapes)), _describe(shape)))
            self.list.setCurrentRow(editor.index)
        self._listed, is_open = shapes, self._session.request is not None
        self.add_button.setEnabled(is_open)
        self.reuse_button.setEnabled(is_open and not shapes and self._annotations.previous.has_shapes)
        self.delete_button.setEnabled(editor.selected is not None)
        self._show_selected(editor.selected)

    def _show_selected(self, shape: Shape | None) -> None:
        zone, line = (
            (shape if isinstance(shape, Zone) else None),
            (shape if isinstance(shape, Line) else None),
        )
        for field, owner in [
            (self.title, zone or line),
            (self.kind, zone),
            (self.prior, zone and zone.prior),
            (self.animals, self.animals.population),
            *((field, line) for field in (*self.directions, self.reverse)),
            (self.lengths, isinstance(shape, Calibration)),
        ]:
            self._form.setRowVisible(field, bool(owner))
        advice = _HOW_TO_MOVE + (_HOW_TO_ADD_CORNERS if self.editor.mode == "polygon" else "")
        self.advice.setText(f"{KINDS[zone.kind][1]}\n\n{advice}" if zone else advice if shape else "")
        if zone:
            self.kind.setCurrentIndex(self.kind.findData(zone.kind))
            self.prior.show_value(zone.prior or FIRST_PRIOR)
        names = (zone.name,) if zone else (line.name, *line.direction_names) if line else ()
        for text_field, name in zip((self.title, *self.directions), names, strict=False):
            if not text_field.isModified():
                text_field.setText(name)


def _describe(shape: Shape) -> str:
    if isinstance(shape, Calibration):
        return f"Scale ({' by '.join(f'{length:g}' for length in side_lengths(shape))} {shape.unit})"
    return f"{shape.name} ({shape.kind if isinstance(shape, Zone) else ', '.join(shape.direction_names)})"
