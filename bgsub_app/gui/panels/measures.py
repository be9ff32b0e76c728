"""Counts and measures as the source plays, and the settings behind them."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QHideEvent, QShowEvent

from bgsub_app.gui.panels.sidebar import Panel
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.widgets.basic import STRETCH, column, label
from bgsub_app.gui.widgets.form import SettingsForm, keys_in
from bgsub_app.gui.widgets.table import FigureTable, MeasureTables
from bgsub_app.outputs.text import clock
from bgsub_app.player import PlayerState
from bgsub_app.player.tally import Tally

if TYPE_CHECKING:
    from bgsub_app.measures import TrackMeasures

_MOST_OBJECTS = 8  # rows, which with a few lines and zones fit a small screen
_TIP = (
    "<p>They start again after a seek, when the recording loops, and when a zone, a line, the scale or one "
    "of the settings below changes.</p>"
)
_NOTHING_DRAWN = " Under Zones, draw a line to count at, a zone to time, or the scale for real units."


class MeasuresPanel(Panel):
    name, tip = "measures", "Counts at lines, time in zones, and each object's distance and speed"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tally: Tally | None = None
        self.hint = label("", "hint")
        self.hint.setToolTip(_TIP)
        self._tables = MeasureTables(FigureTable(), FigureTable(), FigureTable())
        self.lines, self.zones, self.objects = self._tables
        self.objects.setToolTip("Each object's distance, mean speed and time spent still")
        self.form = SettingsForm(keys_in("Tracking", "Measures"))
        self.setLayout(column(self.hint, *self._tables, STRETCH, self.form))
        self.form.edited.connect(lambda key, value: session.tune(**{key: value}))
        session.configChanged.connect(self._show_settings)
        session.stateChanged.connect(self._follow)
        self._show(None)

    def showEvent(self, event: QShowEvent) -> None:
        self._session.configure(tallies=True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.configure(tallies=False)

    def _show_settings(self) -> None:
        self.form.show_settings(settings := self._session.settings)
        self.form.editors["objects"].setEnabled(not settings.arenas)  # which have their own numbers

    def _follow(self, state: PlayerState) -> None:
        self.form.show_for(state.live)
        if state.tally is not self._tally:
            self._tally = state.tally
            self._show(state.tally)

    def _show(self, tally: Tally | None) -> None:
        if tally is None:
            self.hint.setText("The figures come as the source plays.")
            self._tables.clear()
            return
        summary = tally.summary
        settings = self._session.settings
        advice = _NOTHING_DRAWN * (
            not (summary.counts or summary.zones or settings.calibration or settings.arenas)
        )
        whole = " Export measures the whole recording." if self._session.state.seekable else ""
        self.hint.setText(f"Of what has played since {clock(tally.since)}.{whole}{advice}")
        self._tables.show(summary, _objects(tally), _MOST_OBJECTS)


def _objects(tally: Tally) -> "list[tuple[TrackMeasures, str]]":
    """Those in view by number, and then those that have gone, the latest first. Each has its label."""
    objects = sorted(
        tally.summary.objects,
        key=lambda each: (0, each.track) if each.track in tally.in_view else (1, -each.end),
    )
    return [
        (each, f"{tally.labels.get(each.track) or ''} {'(gone)' * (each.track not in tally.in_view)}".strip())
        for each in objects
    ]
