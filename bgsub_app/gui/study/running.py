"""The bar that runs the study, and leads to its results."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from threading import Event as Flag
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QSpinBox

from bgsub_app.batch.study import Study
from bgsub_app.gui.study.document import Document
from bgsub_app.gui.study.latest import Latest
from bgsub_app.gui.study.tidy import TidyDialog
from bgsub_app.gui.tools.shape_questions import MOST_ANIMALS
from bgsub_app.gui.widgets.basic import STRETCH, button, label, row
from bgsub_app.outputs.text import counted

if TYPE_CHECKING:
    from bgsub_app.batch.runner import Progress
    from bgsub_app.batch.study.runner import Standing
    from bgsub_app.batch.summary import Row

_STEPS = 1000


class RunBar(QFrame):
    """A run is of the study as it was at the click. What is edited meanwhile waits for the next."""

    rowsChanged = Signal(object)  # each video's `Row`, by its file

    def __init__(self, document: Document, review: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("setup")
        self._document, self._session = document, document.session
        self._reading, self._ended = Latest(self._session, "study-results"), 0
        self._stop: Flag | None = None
        self.animals = QSpinBox(maximum=MOST_ANIMALS)
        self.animals.setSpecialValueText("Any")
        self.animals.setKeyboardTracking(False)
        self.animals.setAccessibleName("Animals in each video")
        self.animals.setToolTip("Exactly so many are always in view, and each gets one row")
        self.animals.setValue(document.study.settings.objects or 0)
        self.run = button("Run all", "Analyse each video that is new or has changed", self._run_or_cancel)
        self.progress, self.text = QProgressBar(maximum=_STEPS, textVisible=False), label()
        self.table = button(
            "Table", "A row for each video and animal, with your columns", self._ask_for_table
        )
        self.review = button("Review", "Check and mend the tracks", review)
        animals = label("Animals in each video"), self.animals
        self.setLayout(row(*animals, STRETCH, self.text, self.progress, self.run, self.table, self.review))
        self.progress.hide()
        self.table.setEnabled(False)
        self.review.setEnabled(False)
        self.animals.valueChanged.connect(self._set_animals)
        document.settled.connect(self._read)
        self._read()

    @property
    def is_running(self) -> bool:
        return self._stop is not None

    def _set_animals(self, count: int) -> None:
        self._document.edit(self._document.study.with_settings(objects=count or None))

    def _run_or_cancel(self) -> None:
        if self._stop:
            self._stop.set()
            self.run.setEnabled(False)
            return
        self._document.save()
        work = partial(self._work, self._document.study)
        self._stop, self._ended = self._session.start("study", work, self._tell_faults, self._finish), 0
        self.run.setText("Cancel")
        self.text.setText("Starting…")
        self.progress.setValue(0)
        self.progress.show()
        self.review.setEnabled(False)  # its decisions could not reach the tables

    def _work(self, study: Study, stop: Flag) -> "list[Row]":
        from bgsub_app.batch.study.runner import run_study  # it imports the model, which takes a second

        post = self._session.post
        return run_study(study, progress=lambda now: post(partial(self._show_progress, now)), cancel=stop)

    def _show_progress(self, now: "Progress") -> None:
        self.progress.setValue(round(now.share * _STEPS))
        self.text.setText(f"{now.ended} of {counted(now.videos, 'video')}")
        if now.ended != self._ended:
            self._ended = now.ended
            self._read()

    def _finish(self) -> None:
        self._stop = None
        self.progress.hide()
        self.text.clear()
        self.run.setText("Run all")
        self.run.setEnabled(True)
        self._read()

    def _tell_faults(self, rows: "list[Row]") -> None:
        faults = [f"{each.video}: {each.problems}" for each in rows if each.problems]
        if faults := faults or [f"{each.video}: {each.warnings}" for each in rows if each.warnings]:
            more = f" (and {counted(len(faults) - 1, 'other video')})" * (len(faults) > 1)
            self._session.warningMessage.emit(faults[0] + more)

    def _read(self) -> None:
        study = self._document.study  # arenas have their own numbers of animals
        self.animals.setEnabled(not all(study.settings_of(trial).arenas for trial in study.trials))
        self._reading.submit(partial(_standing_of, study), self._show_standing)

    def _show_standing(self, standing: "Standing | None") -> None:
        if standing is None:
            return
        self.rowsChanged.emit(standing.rows)
        self.table.setEnabled(bool(standing.table))
        if not self.is_running:
            counts = Counter(each.status for each in standing.rows.values())
            has_results = bool(counts["complete"] or counts["incomplete"])
            self.text.setText(", ".join(f"{count} {status}" for status, count in counts.items()))
            self.run.setText("Resume" if has_results and counts["waiting"] else "Run all")
            self.review.setEnabled(has_results)

    def _ask_for_table(self) -> None:
        """It is read afresh, since Review may have changed it."""
        self._session.start("study-table", lambda _: _standing_of(self._document.study), self._show_table)

    def _show_table(self, standing: "Standing | None") -> None:
        if standing and standing.table:
            TidyDialog(self, standing.table, self._document.study.results, standing.is_current).show()


def _standing_of(study: Study) -> "Standing | None":
    """None before the first run, which spares importing the model."""
    if not study.results.is_dir():
        return None
    from bgsub_app.batch.study.runner import standing_of

    return standing_of(study)
