"""Changes to the zones, and which one is selected, for the panel and the pointer alike."""

from itertools import count
from typing import Any

from PySide6.QtCore import QObject, Signal

from bgsub_app.gui.session.session import Session
from bgsub_app.settings import Zone

Points = tuple[tuple[float, float], ...]

FIRST_PRIOR = 0.3  # of a zone that is given one: well above the default, so that its effect shows


class ZoneEditor(QObject):
    """`kind` is that of the selected zone, and of the next that is drawn."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.index = -1
        self.kind = "watch"
        self._session = session
        session.configChanged.connect(lambda: self.select(self.index))
        session.sourceChanged.connect(lambda: self.select(-1))

    @property
    def zones(self) -> tuple[Zone, ...]:
        return self._session.settings.zones

    @property
    def selected(self) -> Zone | None:
        return self.zones[self.index] if 0 <= self.index < len(self.zones) else None

    def select(self, index: int) -> None:
        self.index = min(index, len(self.zones) - 1)
        self.kind = self.selected.kind if self.selected else self.kind
        self.changed.emit()

    def add(self, points: Points) -> None:
        taken = {zone.name for zone in self.zones}
        name = next(name for number in count(1) if (name := f"Zone {number}") not in taken)
        zone = Zone(name=name, points=points, **_fields(self.kind))
        self._session.tune(zones=(*self.zones, zone))
        self.select(len(self.zones) - 1)

    def set_kind(self, kind: str) -> None:
        self.kind = kind
        self.change(**_fields(kind))

    def change(self, **changes: Any) -> None:
        selected = self.selected
        self._session.tune(zones=[dict(zone) | changes if zone is selected else zone for zone in self.zones])

    def delete(self) -> None:
        selected = self.selected
        self._session.tune(zones=[zone for zone in self.zones if zone is not selected])


def _fields(kind: str) -> dict[str, Any]:
    return {"kind": kind, "prior": FIRST_PRIOR if kind == "prior" else None}
