"""The strokes painted on the present source, and the colour model that is fitted to them."""

import os
import shutil
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

from PySide6.QtCore import QObject, Signal

from bgsub_app.errors import OutputError
from bgsub_app.gui.session.session import Session
from bgsub_app.player.strokes import Stroke, fit_color
from bgsub_app.settings import Settings
from bgsub_app.storage import atomic_write, read_limited

Kind = Literal["mixture", "gaussian", "logistic"]  # as `model.color` has them, which would import Numba


class Painting(QObject):
    """Settings name a colour model by its file, so a fit goes into a scratch folder until it is saved."""

    changed = Signal()
    moved = Signal(str, str)  # the colour model in use, from one file to another

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.strokes: tuple[Stroke, ...] = ()
        self.kind: Kind = "mixture"
        self._session = session
        self._saved: tuple[Stroke, ...] = ()
        self._fits = count(1)
        self._fitting: int | None = None

    @property
    def in_use(self) -> bool:
        """Whether the settings' colour model is the unsaved fit of the strokes, or is about to be."""
        return self._fitting is not None or self.in_scratch

    @property
    def in_scratch(self) -> bool:
        return self.is_temporary(Path(self._session.settings.color_model or ""))

    def is_temporary(self, file: Path) -> bool:
        """Whether it lies in the scratch folder, which goes when the window closes."""
        return "scratch" in vars(self) and file.parent == self.scratch

    @property
    def unsaved(self) -> bool:
        return bool(self.strokes) and self.strokes != self._saved

    @cached_property
    def scratch(self) -> Path:
        try:
            return Path(mkdtemp(prefix="bgsub-"))
        except OSError as error:
            raise OutputError(f"the temporary folder cannot be written: {error.strerror}") from None

    def paint(self, strokes: tuple[Stroke, ...], *, color_alone: bool = False) -> None:
        """Fit these strokes on a side thread. A fit that a later one has overtaken is dropped."""
        number, kind = next(self._fits), self.kind
        self.strokes, self._fitting = strokes, None

        def use(_: None) -> None:
            if self._fitting == number:
                self.use_color(str(path), alone=color_alone)

        if len({stroke.is_target for stroke in strokes}) == 2:
            path, self._fitting = self.scratch / f"taught-{number}.json", number
            self._session.start("teacher", lambda _: fit_color(strokes, kind, path), use)
        elif self.in_scratch:
            self.use_color(None)
        self.changed.emit()

    def restore(self, strokes: tuple[Stroke, ...], kind: Kind, *, saved: bool) -> None:
        """Take up the strokes of another source, without fitting them."""
        self.strokes, self.kind, self._saved, self._fitting = strokes, kind, strokes if saved else (), None
        self.changed.emit()

    def use_color(self, color_model: str | None, *, alone: bool = False) -> None:
        """Set the colour model, and with it whether there is a background model."""
        source, model, self._fitting = self._session.state.source, self._session.settings.model, None
        if color_model and (alone or (source and source.frame_count == 1)):  # nothing moves in a still
            model = "none"
        elif not color_model and model == "none":
            model = Settings().model
        self._session.tune(color_model=color_model, model=model)

    def save(self, path: Path) -> None:
        """Copy the colour model in use to `path`, and use that file from now on."""
        old = self._session.settings.color_model or ""
        data = read_limited(old, what="a colour model")
        with atomic_write(path) as file:
            file.write(data)
        if self.in_scratch and self._fitting is None:
            self._saved = self.strokes
        self.moved.emit(old, str(path))
        self._session.tune(color_model=str(path))

    def save_beside(self, path: Path) -> None:
        """A file that is about to name the painted colour must not outlast it. No file is replaced."""
        if self.in_scratch:
            names = (path.with_suffix(f".color{f'-{n}' if n > 1 else ''}.json") for n in count(1))
            self.save(next(name for name in names if not os.path.lexists(name)))

    def close(self) -> None:
        if "scratch" in vars(self):
            shutil.rmtree(self.scratch, ignore_errors=True)
