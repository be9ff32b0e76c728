"""The list of zones, with the name, kind and prior of the chosen one."""

from itertools import count
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget

from bgsub_app.gui.editors import NumberEditor
from bgsub_app.gui.panels.zone_tool import Points, ZoneTool
from bgsub_app.gui.session import Session
from bgsub_app.gui.sidebar import Panel
from bgsub_app.gui.widgets import STRETCH, button, choice, column, label, row
from bgsub_app.settings import Settings, Zone

_KINDS = {"watch": "Watch only here", "ignore": "Ignore", "prior": "Use another prior"}
_MIDDLE = ((0.35, 0.35), (0.65, 0.35), (0.65, 0.65), (0.35, 0.65))
_FIRST_PRIOR = 0.3
_HINT = (
    "Drag on the picture for a rectangle, or click the corners of any shape and press Enter.\n\n"
    "Drag the chosen zone or its corners to change it; the arrow keys nudge it. "
    "Double-click an edge to add a corner, or a corner to remove it."
)


class ZonesPanel(Panel):
    name, tip = "zones", "Areas to watch, to ignore, or with a prior of their own"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tool = ZoneTool(self)
        self.list = QListWidget()
        self.list.setMaximumHeight(150)
        self.list.setAccessibleName("Zones")
        self.title = QLineEdit()
        self.kind = choice("Kind", _KINDS, "What the zone does")
        self.prior = NumberEditor("Prior in the zone", Settings.model_fields["prior"])
        self.prior.setToolTip("How likely a pixel in this zone is to be foreground before it is seen")
        self.add_button = button("Add", "A new zone in the middle of the picture", lambda: self.add(_MIDDLE))
        self.delete_button = button("Delete", "Delete the chosen zone (Del)", self.delete)
        self._form = QFormLayout()
        for text, field in (("Name", self.title), ("Kind", self.kind), ("Prior", self.prior)):
            self._form.addRow(text, field)
        buttons = row(self.add_button, self.delete_button, STRETCH)
        self.setLayout(column(self.list, buttons, self._form, label(_HINT, "hint"), STRETCH))
        self.list.currentRowChanged.connect(lambda: session.tune())
        self.title.editingFinished.connect(self._rename)
        self.kind.activated.connect(lambda: self.change(**self._chosen_kind()))
        self.prior.edited.connect(lambda prior: self.change(prior=prior))
        session.wished.connect(self._show)

    @property
    def zones(self) -> tuple[Zone, ...]:
        return self._session.settings.zones

    @property
    def chosen(self) -> Zone | None:
        return self.zones[self.list.currentRow()] if 0 <= self.list.currentRow() < len(self.zones) else None

    def choose(self, zone: Zone | None) -> None:
        self.list.setCurrentRow(self.zones.index(zone) if zone else -1)

    def add(self, points: Points) -> None:
        taken = {zone.name for zone in self.zones}
        name = next(name for number in count(1) if (name := f"Zone {number}") not in taken)
        self._session.tune(zones=(*self.zones, Zone(name=name, points=points, **self._chosen_kind())))
        self.choose(self.zones[-1])

    def change(self, **changes: Any) -> None:
        chosen = self.chosen
        self._session.tune(zones=[dict(zone) | changes if zone is chosen else zone for zone in self.zones])

    def delete(self) -> None:
        chosen = self.chosen
        self._session.tune(zones=[zone for zone in self.zones if zone is not chosen])

    def _chosen_kind(self) -> dict[str, Any]:
        kind = self.kind.currentData()
        return {"kind": kind, "prior": _FIRST_PRIOR if kind == "prior" else None}

    def _rename(self) -> None:
        self.title.setModified(False)
        self.change(**{"name": name} if (name := self.title.text().strip()) else {})

    def _show(self) -> None:
        lines = [f"{zone.name} ({zone.kind})" for zone in self.zones]
        if lines != [self.list.item(number).text() for number in range(self.list.count())]:
            with QSignalBlocker(self.list):
                current = self.list.currentRow()
                self.list.clear()
                self.list.addItems(lines)
                self.list.setCurrentRow(min(current, len(lines) - 1))
        chosen = self.chosen
        self.title.setEnabled(chosen is not None)
        self.delete_button.setEnabled(chosen is not None)
        self._form.setRowVisible(self.prior, bool(chosen and chosen.prior))
        if not self.title.isModified():
            self.title.setText(chosen.name if chosen else "")
        if chosen:
            self.kind.setCurrentIndex(self.kind.findData(chosen.kind))
            self.prior.show_value(chosen.prior or _FIRST_PRIOR)
