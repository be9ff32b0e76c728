"""Drawing the selected video's zones, lines and scale, and copying them between videos."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from bgsub_app.errors import SettingsError
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.session.shape_editor import Mode, Points, Shape, ShapeEditor
from bgsub_app.gui.study.document import Document
from bgsub_app.gui.study.still import StillView
from bgsub_app.gui.tools.modes import mode_actions
from bgsub_app.gui.tools.shape_questions import AnimalsBox, KindQuestion, ask_for_grid, ask_for_scale
from bgsub_app.gui.tools.shape_tool import ShapeTool
from bgsub_app.gui.widgets.basic import STRETCH, action, button, column, ignore, label, row, tool_button
from bgsub_app.gui.widgets.dialogs import ask
from bgsub_app.outputs.text import counted
from bgsub_app.settings import DRAWN, Calibration

_MODES: dict[Mode, tuple[str, str]] = {
    "polygon": ("Area", "Drag for a rectangle, or click the corners and press Enter."),
    "circle": ("Circle", "Drag from the centre to the rim."),
    "grid": (
        "Grid",
        "Drag across a plate or a rack, from corner to corner, for arenas named A1, A2 and so on.",
    ),
    "line": ("Line", "Drag across the way, to count what crosses it."),
    "scale": ("Scale", "Drag along something whose length you know."),
}
_MOVE_ALL = " The arrow keys nudge all the shapes."
_MOVE_ONE = "Drag it or its points, or nudge it with the arrow keys. Del deletes it; Esc lets go."
_NUDGE = 0.005  # share of the frame
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class LayoutTool(ShapeTool):
    """With no shape selected the arrow keys move them all, as when the arena stood a little aside."""

    def __init__(self, editor: ShapeEditor, session: Session) -> None:
        super().__init__(editor)
        self._session = session

    def key(self, key: Qt.Key) -> bool:
        if key not in _ARROWS or self._editor.selected:
            return super().key(key)
        settings, (right, down) = self._session.settings, _ARROWS[key]

        def moved(shape: Shape) -> dict[str, Any]:
            points = [(_nudged(x, right), _nudged(y, down)) for x, y in shape.points]
            return dict(shape) | {"points": points}

        with suppress(SettingsError):  # a shape would leave the picture
            scale = settings.calibration and moved(settings.calibration)
            zones, lines = list(map(moved, settings.zones)), list(map(moved, settings.lines))
            self._session.configure(settings=settings.replace(zones=zones, lines=lines, calibration=scale))
        return True


def _nudged(share: float, way: int) -> float:
    """A point on the picture's edge stays there, so that a line from side to side holds nothing back."""
    return share if share in (0, 1) else round(share + way * _NUDGE, 4)


class ShapesPane(QWidget):
    """The session plays nothing: it holds the selected video's settings, for the shape editor to change."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._session = document, document.session
        self.editor = editor = ShapeEditor(self._session)
        self.still = StillView(document)
        self.canvas = self.still.canvas
        self.tool = LayoutTool(editor, self._session)
        self.canvas.use(self.tool)
        editor.history.bind_keys(self)
        self.question = KindQuestion(self.canvas, editor)
        self.modes = mode_actions(self, editor, _MODES)
        self.name, self.hint = QLineEdit(), label("", "hint")
        self.name.setAccessibleName("Name of the selected shape")
        self.name.setToolTip("Its name, which heads its columns in the results")
        self.animals = AnimalsBox(editor)
        self.animals.setPrefix("Animals: ")
        self.copy, self.menu = button("Copy shapes", "From another video, or to all", ignore), QMenu(self)
        self.copy.setMenu(self.menu)
        modes = (tool_button(mode, text=True) for mode in self.modes.values())
        (below := row(self.hint, self.name, self.animals)).setStretch(0, 1)
        self.hint.setMinimumHeight(2 * self.fontMetrics().lineSpacing())  # so that the picture stays in place
        self.setLayout(layout := column(row(*modes, STRETCH, self.copy), self.still, below))
        layout.setStretch(1, 1)
        self.name.editingFinished.connect(self._rename)
        self.menu.aboutToShow.connect(self._list_copies)
        editor.changed.connect(self._show_selected)
        editor.gridDrawn.connect(lambda corners: ask_for_grid(self.canvas, editor, corners))
        editor.scaleDrawn.connect(self._ask_for_scale)
        self._session.configChanged.connect(self._keep)
        document.selected.connect(self._load)
        self._load()

    def _load(self) -> None:
        self._session.configure(settings=self._document.study.settings_of(self._document.trial))
        self._session.open(None)  # to the editor, this is another source
        self.tool.key(Qt.Key.Key_Escape)  # drops a half-drawn shape

    def _shapes(self) -> dict[str, Any]:
        return {key: getattr(self._session.settings, key) for key in DRAWN}

    def _keep(self) -> None:
        document = self._document
        if self._shapes() != document.study.shapes_of(document.trial):
            document.edit_trials([document.index], shapes=self._shapes())

    def _show_selected(self) -> None:
        editor, shape = self.editor, self.editor.selected
        self.modes[editor.mode].setChecked(True)
        self.hint.setText(_MOVE_ONE if shape else _MODES[editor.mode][1] + _MOVE_ALL * bool(editor.shapes))
        name = "" if shape is None or isinstance(shape, Calibration) else shape.name
        self.name.setVisible(bool(name))
        self.animals.setVisible(bool(self.animals.population))
        if not self.name.isModified():
            self.name.setText(name)

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self.editor.change(**({"name": name} if (name := self.name.text().strip()) else {}))

    def _ask_for_scale(self, points: Points) -> None:
        ask_for_scale(self.window(), self.editor, points, self._session.settings.calibration)

    def _list_copies(self) -> None:
        study = self._document.study
        self.menu.clear()
        self.menu.addAction(action(self.menu, "To all videos", self._copy_to_all))
        self.menu.addSeparator()
        for trial in study.trials:
            if trial is not self._document.trial and any((shapes := study.shapes_of(trial)).values()):
                text = f"From {trial.file.replace('&', '&&')}"
                self.menu.addAction(action(self.menu, text, partial(self._copy_from, shapes)))

    def _copy_from(self, shapes: dict[str, Any]) -> None:
        def copy() -> None:
            self._session.tune(**shapes)
            self.editor.select(-1)
            self.canvas.setFocus()  # for nudging

        self._after_asking(copy, shapes, [self._shapes()])

    def _copy_to_all(self) -> None:
        document, shapes = self._document, self._shapes()
        present = [document.study.shapes_of(trial) for trial in document.study.trials]
        self._after_asking(lambda: document.edit(document.study.with_settings(**shapes)), shapes, present)

    def _after_asking(self, copy: Callable[[], None], new: dict[str, Any], old: list[dict[str, Any]]) -> None:
        if lost := sum(any(shapes.values()) and shapes != new for shapes in old):
            ask(self, f"Replace what is drawn on {counted(lost, 'video')}?", "", {"Replace": copy})
        else:
            copy()
