"""Teaching a colour by painting "this" and "not this" on the picture."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QRadioButton, QWidget

from bgsub_app.gui.editors import Slider
from bgsub_app.gui.form import SettingsForm, keys_in
from bgsub_app.gui.panels.brush import Brush
from bgsub_app.gui.session import Session
from bgsub_app.gui.sidebar import Panel
from bgsub_app.gui.stage import FIVE_PANES
from bgsub_app.gui.widgets import STRETCH, action, ask_path, button, check_box, choice, column, label, row
from bgsub_app.outputs.text import counted
from bgsub_app.player import teaching
from bgsub_app.player.teaching import Stroke
from bgsub_app.settings import Settings

_KINDS = {"mixture": "Mixtures", "gaussian": "One Gaussian each", "logistic": "Logistic regression"}
_HINT = "Paint a few strokes on the colour that you want, and a few on others. Add more on any frame."


class TeachPanel(Panel):
    name, tip = "teach", "Paint the colour to look for"

    def __init__(self, session: Session, canvas: QWidget) -> None:
        super().__init__()
        self._session, self._canvas = session, canvas
        self.strokes: list[Stroke] = []
        self._lessons, self._prepared = 0, False
        self.tool = Brush(self, session)
        self.target, self.other = QRadioButton("This"), QRadioButton("Not this")
        self.target.setChecked(True)
        self.brush = Slider("Brush", 60)
        self.brush.setMinimum(2)
        self.brush.setValue(12)
        self.kind = choice("Kind", _KINDS, "How each class's colours are modelled")
        self.moving = check_box(
            "Only where it moves", "Off goes by colour alone, so the camera may move", self._move
        )
        self.panes = check_box(
            "Five panes", "The picture, both log-likelihoods, posterior and mask", self._split
        )
        self.undo = button("Undo", "Take back the last stroke (Ctrl+Z)", self._undo)
        self.clear = button("Clear", "Forget all strokes", lambda: self.use([]))
        self.save = button(
            "Save…", "Keep the colour for another day, or for the command line", self._ask_to_save
        )
        self.state, self.form = label("", "hint"), SettingsForm(keys_in("Colour"))
        self.addActions(
            [action(self, "Undo stroke", self._undo, "Ctrl+Z"), action(self, "Swap brush", self._swap, "X")]
        )
        for radio in (self.target, self.other):
            radio.setToolTip("What the brush paints (X swaps)")
            radio.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        options = QFormLayout()
        options.addRow("Paint", row(self.target, self.other, STRETCH))
        options.addRow("Brush", self.brush)
        options.addRow("Kind", self.kind)
        buttons = row(self.undo, self.clear, self.save)
        self.setLayout(
            column(
                label(_HINT, "hint"),
                options,
                buttons,
                self.state,
                self.moving,
                self.panes,
                self.form,
                STRETCH,
            )
        )
        self.kind.activated.connect(lambda: self.use(self.strokes))
        self.form.edited.connect(self._edit)
        session.wished.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._prepared:
            self._prepared = True
            self._session.start("teacher", lambda _: teaching.prepare())

    def use(self, strokes: list[Stroke]) -> None:
        """Fit these strokes in the background. A fit that a later one has overtaken is dropped."""
        session, kind = self._session, self.kind.currentData()
        self.strokes, self._lessons = strokes, self._lessons + 1
        lesson, targets = self._lessons, sum(stroke.is_target for stroke in strokes)
        self._canvas.update()
        if 0 < targets < len(strokes):
            path = session.scratch / f"taught-{lesson}.json"
            session.start(
                "teacher",
                lambda _: teaching.fit(strokes, kind, path),
                lambda _: self._use_color(str(path)) if lesson == self._lessons else None,
            )
        elif session.color_is_unsaved:
            self._use_color(None)
        self._show()

    def _edit(self, key: str, value: Any) -> None:
        if key == "color_model":
            self._use_color(value)
        else:
            self._session.tune(**{key: value})

    def _use_color(self, color_model: str | None) -> None:
        source, model = self._session.view.source, self._session.settings.model
        if color_model and source and source.frame_count == 1:  # nothing moves in a still picture
            model = "none"
        elif not color_model and model == "none":
            model = Settings().model
        self._session.tune(color_model=color_model, model=model)

    def _undo(self) -> None:
        self.use(self.strokes[:-1])

    def _swap(self) -> None:
        (self.other if self.target.isChecked() else self.target).setChecked(True)

    def _move(self, only_moving: bool) -> None:
        self._session.tune(model=Settings().model if only_moving else "none")

    def _split(self, five: bool) -> None:
        self._session.restyle(views=FIVE_PANES if five else ("overlay",))

    def _ask_to_save(self) -> None:
        def save(path: str) -> None:
            self._session.save_color(Path(path))
            self._session.told.emit(f"Saved {path}")

        attempt = self._session.attempt
        ask_path(
            self,
            "Save the colour",
            lambda path: attempt(lambda: save(path)),
            "Colours (*.json)",
            "color.json",
        )

    def _show(self) -> None:
        wishes = self._session.wishes
        self.form.show_settings(wishes.settings)
        self.moving.setChecked(wishes.settings.model != "none")
        self.moving.setEnabled(bool(wishes.settings.color_model) or wishes.settings.model == "none")
        self.panes.setChecked(wishes.look.views == FIVE_PANES)
        self.save.setEnabled(wishes.settings.color_model not in (None, "skin"))
        self.undo.setEnabled(bool(self.strokes))
        self.clear.setEnabled(bool(self.strokes))
        targets = sum(stroke.is_target for stroke in self.strokes)
        others = len(self.strokes) - targets
        lacking = (
            "" if bool(targets) == bool(others) else f" Now paint “{'Not this' if targets else 'This'}”."
        )
        self.state.setText(f"{counted(targets, 'stroke')} of this, {others} of not this.{lacking}")
