"""The list of zones, with the name, kind and prior of the selected one."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget

from bgsub_app.gui.panels.sidebar import Panel
from bgsub_app.gui.session.annotations import AnnotationStore
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.session.zone_editor import FIRST_PRIOR, ZoneEditor
from bgsub_app.gui.tools.zone_tool import ZoneTool
from bgsub_app.gui.widgets.basic import STRETCH, button, choice, column, label, row
from bgsub_app.gui.widgets.editors import NumberEditor
from bgsub_app.settings import Settings

_KINDS = {"watch": "Watch only here", "ignore": "Ignore", "prior": "Use another prior"}
_MIDDLE = ((0.35, 0.35), (0.65, 0.35), (0.65, 0.65), (0.35, 0.65))
_HINT = (
    "Drag on the picture for a rectangle, or click the corners of any shape and press Enter.\n\n"
    "Drag the selected zone or its corners to change it; the arrow keys nudge it. "
    "Double-click an edge to add a corner, or a corner to remove it."
)


class ZonesPanel(Panel):
    name, tip = "zones", "Areas to watch, to ignore, or with a prior of their own"

    def __init__(self, session: Session, annotations: AnnotationStore) -> None:
        super().__init__()
        self._session, self._annotations = session, annotations
        self.editor = editor = ZoneEditor(session)
        self.tool = ZoneTool(editor)
        self.list = QListWidget()
        self.list.setMaximumHeight(150)
        self.list.setAccessibleName("Zones")
        self.title = QLineEdit()
        self.kind = choice("Kind", _KINDS, "What the zone does")
        self.prior = NumberEditor("Prior in the zone", Settings.model_fields["prior"])
        self.prior.setToolTip("How likely a pixel in this zone is to be foreground before it is seen")
        self.add_button = button(
            "Add", "A new zone in the middle of the picture", lambda: editor.add(_MIDDLE)
        )
        self.delete_button = button("Delete", "Delete the selected zone (Del)", editor.delete)
        self.reuse_button = button(
            "From last source",
            "Take over the zones of the source that was open before, as for another clip of one camera",
            lambda: session.tune(zones=annotations.previous_zones),
        )
        self._form = QFormLayout()
        for text, field in (("Name", self.title), ("Kind", self.kind), ("Prior", self.prior)):
            self._form.addRow(text, field)
        buttons = row(self.add_button, self.delete_button, STRETCH, self.reuse_button)
        self.setLayout(column(self.list, buttons, self._form, label(_HINT, "hint"), STRETCH))
        self.list.currentRowChanged.connect(editor.select)
        self.title.editingFinished.connect(self._rename)
        self.kind.activated.connect(lambda: editor.set_kind(self.kind.currentData()))
        self.prior.edited.connect(lambda prior: editor.change(prior=prior))
        editor.changed.connect(self._show)

    def _rename(self) -> None:
        self.title.setModified(False)
        self.editor.change(**{"name": name} if (name := self.title.text().strip()) else {})

    def _show(self) -> None:
        zones, selected = self.editor.zones, self.editor.selected
        lines = [f"{zone.name} ({zone.kind})" for zone in zones]
        with QSignalBlocker(self.list):
            if lines != [self.list.item(number).text() for number in range(self.list.count())]:
                self.list.clear()
                self.list.addItems(lines)
            self.list.setCurrentRow(self.editor.index)
        is_open = self._session.request is not None
        self.add_button.setEnabled(is_open)
        self.reuse_button.setEnabled(is_open and not zones and bool(self._annotations.previous_zones))
        self.title.setEnabled(selected is not None)
        self.delete_button.setEnabled(selected is not None)
        self._form.setRowVisible(self.prior, bool(selected and selected.prior))
        if not self.title.isModified():
            self.title.setText(selected.name if selected else "")
        self.kind.setCurrentIndex(self.kind.findData(self.editor.kind))
        if selected:
            self.prior.show_value(selected.prior or FIRST_PRIOR)
