"""The counts, measures and warnings, which follow each decision."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event as Flag

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from bgsub_app.gui.review.labels import command_button
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import column, label, row
from bgsub_app.gui.widgets.table import FigureTable, MeasureTables
from bgsub_app.measures import Measures
from bgsub_app.outputs.text import counted
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View

PAUSE = 300  # milliseconds without a decision, after which the recording is measured again
_MOST_OBJECTS = 100  # the report has all
_HEIGHT = 6  # lines of text


class ResultsPane(QWidget):
    """The totals of the whole folder, and the measures and warnings of the current item's recording."""

    def __init__(self, session: ReviewSession, report: QAction) -> None:
        super().__init__()
        self._session, self.worker = session, session.worker("results")
        self._folder: Path | None = None
        self._view: View | None = None  # the worker's own, since the window's changes under it
        self.totals, self.warnings = label("", "heading"), label("", "notice")
        self.totals.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._tables = MeasureTables(FigureTable(), FigureTable(), FigureTable())
        self.lines, self.zones, self.objects = self._tables
        (tables := QWidget()).setLayout(side_by_side := row(*self._tables))
        side_by_side.setSpacing(24)
        for table, share in zip(self._tables, (3, 3, 4), strict=True):
            side_by_side.setAlignment(table, Qt.AlignmentFlag.AlignTop)
            side_by_side.setStretchFactor(table, share)
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self._area.setWidget(tables)
        self._area.setFixedHeight(_HEIGHT * self.fontMetrics().lineSpacing())
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        (heading := row(self.totals, command_button(report))).setStretch(0, 1)
        self.setLayout(layout := column(heading, self.warnings, self._area))
        layout.setContentsMargins(8, 4, 4, 4)
        self._show()
        self._timer = QTimer(self, singleShot=True, interval=PAUSE)
        self._timer.timeout.connect(self._measure)
        session.itemsChanged.connect(self._timer.start)
        session.currentChanged.connect(self._follow)

    def close_down(self) -> None:
        self._timer.stop()
        self.worker.cancel()
        self.worker.close()

    def _follow(self) -> None:
        if self._session.current and self._session.current.run.folder != self._folder:
            self._folder = self._session.current.run.folder
            self._show()
            self._timer.start()

    def _measure(self) -> None:
        runs = self._session.catalogue.runs
        events = sum(each.verdict.status != "rejected" for run in runs.values() for each in run.events)
        tracks = sum(
            each.counts for run in runs.values() if not run.facts.bursts for each in run.tracks.values()
        )
        totals = [counted(events, "event"), *[counted(tracks, "track")] * bool(tracks)]
        if run := runs.get(self._folder or Path()) or next(iter(runs.values()), None):
            totals += [f"below: {run.name}"] * (len(runs) > 1 and run.facts.measuring.is_for_measuring)
            self.worker.cancel()
            self.worker.submit(lambda flag: self._figures(run.folder, flag), self._show)
        self.totals.setText("  ·  ".join(totals))

    def _figures(self, folder: Path, _: Flag) -> Iterator[tuple[Measures | None, str]]:
        if not self._view or self._view.folder != folder or self._view.is_stale():
            self._view = View(folder)
        self._view.reread()
        summary = Summary(self._view)
        yield summary.measures if summary.settings.is_for_measuring else None, _warnings(summary)

    def _show(self, figures: tuple[Measures | None, str] = (None, "")) -> None:
        measures, warnings = figures
        if measures:
            self._tables.show(measures, [(each, "") for each in measures.objects], _MOST_OBJECTS)
        else:
            self._tables.clear()
        self.warnings.setText(warnings)
        self.warnings.setVisible(bool(warnings))
        self._area.setVisible(bool(measures))


def _warnings(summary: Summary) -> str:
    """The report has all the problems."""
    doubts = sum(not item.verdict.status for item in summary.view.doubts)
    is_doubted = bool(doubts and summary.settings.is_for_measuring)
    lines = [
        *(f"Incomplete: {problem.rstrip('.')}." for problem in summary.facts.problems[:1]),
        summary.report.hint,
        *summary.warnings,
        f"Identities are in doubt at {counted(doubts, 'moment')}: see the tab In doubt." * is_doubted,
    ]
    return "\n".join(filter(None, lines))
