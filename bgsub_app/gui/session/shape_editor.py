"""Changes to the zones, lines and scale, and which is selected, for the panel and the pointer alike."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from bgsub_app.errors import SettingsError
from bgsub_app.gui.session.plate import Plate
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.session.shape_history import ShapeHistory
from bgsub_app.settings import Calibration, Line, Zone

Points = tuple[tuple[float, float], ...]
Shape = Zone | Line | Calibration
Mode = Literal["polygon", "circle", "grid", "line", "scale"]

FIRST_PRIOR = 0.3  # of a zone that is given one: well above the default, so that its effect shows


class ShapeEditor(QObject):
    """`mode` is the sort of shape that is drawn next, and that of the selected one.

    `plate` is the latest grid, which is proposed again since a first drag seldom fits.
    """

    changed = Signal()
    zoneAdded = Signal()
    gridDrawn = Signal(tuple)  # its corners, between which the arenas are yet to be laid out
    scaleDrawn = Signal(tuple)  # its points, whose real distances are yet to be asked for

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.index = -1
        self.mode: Mode = "polygon"
        self.plate = Plate()
        self.history = ShapeHistory(session)
        self._session = session
        session.configChanged.connect(lambda: self.select(self.index))
        session.sourceChanged.connect(lambda: self.select(-1))

    @property
    def shapes(self) -> tuple[Shape, ...]:
        settings = self._session.settings
        return *settings.zones, *settings.lines, *filter(None, [settings.calibration])

    @property
    def selected(self) -> Shape | None:
        return self.shapes[self.index] if 0 <= self.index < len(self.shapes) else None

    def select(self, index: int) -> None:
        self.index = index if index < len(self.shapes) else -1
        if shape := self.selected:
            self.mode = (
                shape.shape if isinstance(shape, Zone) else "line" if isinstance(shape, Line) else "scale"
            )
        self.changed.emit()

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self.select(-1)

    def add(self, points: Points) -> None:
        """A new zone only measures, so that detection changes only when the user says so."""
        settings = self._session.settings
        if self.mode == "scale":
            self.scaleDrawn.emit(points)
        elif self.mode == "grid":
            self.gridDrawn.emit(points)
        elif self.mode == "line":
            line = Line(name=_free_name("Line", settings.lines), points=points)
            self._session.tune(lines=(*settings.lines, line))
            self.select(self.shapes.index(line))
        else:
            zone = Zone(
                name=_free_name("Zone", settings.zones), kind="measure", shape=self.mode, points=points
            )
            self._session.tune(zones=(*settings.zones, zone))
            self.select(self.shapes.index(zone))
            self.zoneAdded.emit()

    def set_scale(self, points: Points, lengths: list[float], unit: str) -> None:
        """Two points with their distance, or a rectangle's corners with its first two sides' lengths."""
        first, second = lengths[0], lengths[-1]
        ground = (0, 0), (first, 0), (first, second), (0, second)
        known = {"length": first} if len(points) == 2 else {"ground": ground}
        self._session.tune(calibration={"points": points, "unit": unit} | known)
        self.select(len(self.shapes) - 1 if self._session.settings.calibration else -1)

    def set_kind(self, kind: str) -> None:
        own = self.selected.objects if isinstance(self.selected, Zone) and kind == "arena" else None
        self.change(kind=kind, prior=FIRST_PRIOR if kind == "prior" else None, objects=own)

    def set_zones(self, zones: Sequence[Zone | dict[str, Any]]) -> None:
        self.index = -1
        self._session.tune(zones=zones)

    def change(self, **changes: Any) -> None:
        self._session.tune(**self._changed(changes))

    def reshape(self, points: Points) -> None:
        """A drag may pass through shapes that are not allowed, such as a line of no length."""
        with suppress(SettingsError):
            settings = self._session.settings.replace(**self._changed({"points": points}))
            self._session.configure(settings=settings)

    def delete(self) -> None:
        without, self.index = self._changed(None), -1
        self._session.tune(**without)

    def _changed(self, changes: dict[str, Any] | None) -> dict[str, Any]:
        """The setting that holds the selected shape, with these changes to it; or, for None, without it."""
        if (selected := self.selected) is None:
            return {}
        new = None if changes is None else dict(selected) | changes
        if isinstance(selected, Calibration):
            return {"calibration": new}
        key = "zones" if isinstance(selected, Zone) else "lines"
        shapes = (new if shape is selected else shape for shape in getattr(self._session.settings, key))
        return {key: list(filter(None, shapes))}


def _free_name(noun: str, shapes: tuple[Zone | Line, ...]) -> str:
    taken = {shape.name for shape in shapes}
    return next(name for number in count(1) if (name := f"{noun} {number}") not in taken)
