"""A dialog that runs a source into a folder of results, with progress and a way to cancel."""

from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event as Flag
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QLineEdit, QProgressBar, QWidget

from bgsub_app.errors import BgsubError, OutputError
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.widgets.basic import STRETCH, Item, button, check_box, column, label, row
from bgsub_app.gui.widgets.dialogs import ask_path
from bgsub_app.outputs.text import counted, printable
from bgsub_app.player.threads import describe
from bgsub_app.results.folder import PAGE
from bgsub_app.settings import Settings

if TYPE_CHECKING:
    from bgsub_app.job import Options, Progress

_STEPS = 1000

Outcome = tuple[str, bool, *tuple[str, ...]]
"""What to say of a run, whether it reached the end, and its warnings."""


class RunDialog(QDialog):
    """Closing it does not stop the work; opening it again shows how far that has got."""

    verb: str
    """On the button that starts the run."""
    unit: str
    """What the source consists of."""
    preparing: str
    """What the run does before its first frame."""

    def __init__(self, parent: QWidget, session: Session, review: Callable[[str], object]) -> None:
        super().__init__(parent)
        self.setMinimumWidth(480)
        self._session = session
        self._stop: Flag | None = None
        self._page = Path()
        self.folder = QLineEdit()
        self.folder.setAccessibleName("Folder")
        self.overwrite = check_box(
            "Replace earlier results in the folder", "Other files there are never touched"
        )
        self.bar = QProgressBar(maximum=_STEPS, value=0, textVisible=False)
        self.status, self.warnings = label("", "hint"), label("", "notice")
        self.report = button("Open report", "Show the report in the browser", self._open_report)
        self.review = button(
            "Review", "Go through the events and tracks", lambda: review(str(self._page.parent))
        )
        self.go = button(self.verb, "", self._start_or_cancel)
        self.go.setDefault(True)
        self.bar.hide()
        self._offer_results(False)

    @property
    def is_busy(self) -> bool:
        return self._stop is not None

    def _lay_out(self, *options: Item) -> None:
        browse = button("Browse…", "", lambda: ask_path(self, "Folder for the results", self.folder.setText))
        self.setLayout(
            column(
                row(label("Folder"), self.folder, browse),
                self.overwrite,
                *options,
                self.bar,
                self.status,
                self.warnings,
                row(self.report, self.review, STRETCH, button("Close", "", self.hide), self.go),
            )
        )

    def _clear(self, folder: Path) -> None:
        """For another source: nothing of the last run is left, least of all the leave to replace."""
        self._page = Path()
        self.folder.setText(str(folder))
        self.overwrite.setChecked(False)
        self.status.clear()
        self._offer_results(False)

    def _make_room(self) -> None:
        """Qt does not enlarge a window for text that wraps."""
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def _prepare(self, out: Path) -> "tuple[str, Settings, Callable[[], Options]]":
        """The source, its settings, and what makes its options. Raises BgsubError."""
        raise NotImplementedError

    def _succeeded(self) -> None:
        """The run has reached the end of its source."""

    def _start_or_cancel(self) -> None:
        if self._stop:
            self._stop.set()
            return
        try:
            self._start(Path(self.folder.text().strip() or ".").expanduser().absolute())
        except BgsubError as error:
            self._ended((describe(error), False))

    def _start(self, out: Path) -> None:
        from bgsub_app.results.protection import earlier_results

        if earlier_results(out) and not self.overwrite.isChecked():
            raise OutputError(f"{out}: already holds results; choose another folder, or replace them")
        source, settings, options = self._prepare(out)

        def work(stop: Flag) -> Outcome:
            from bgsub_app import job

            try:
                report = job.run(source, out, settings, options(), progress=self._post, cancel=stop)
            except Exception as error:
                return describe(error), False
            summary = f"Saved {counted(len(report.events), 'event')} in {counted(report.frames, self.unit)}"
            return "; ".join([summary, *report.problems]), not stop.is_set(), *report.warnings

        self._page = out / PAGE
        self._stop = self._session.start("export", work, self._ended)
        self.go.setText("Cancel")
        self.status.setText("Starting…")
        self.bar.reset()
        self.bar.show()
        self._offer_results(False)

    def _post(self, progress: "Progress") -> None:
        self._session.post(lambda: self._show(progress))

    def _show(self, progress: "Progress") -> None:
        if self._stop and not progress.frames:
            self.status.setText(self.preparing)
        elif self._stop:
            self.bar.setMaximum(0 if progress.share is None else _STEPS)
            self.bar.setValue(round((progress.share or 0) * _STEPS))
            self.status.setText(f"{counted(progress.frames, self.unit)}, {counted(progress.events, 'event')}")

    def _ended(self, outcome: Outcome) -> None:
        text, succeeded, *warnings = outcome
        self._stop = None
        self.bar.hide()
        self.go.setText(self.verb)
        self.status.setText(printable(text))
        self._offer_results(self._page.is_file(), warnings)
        self.show()
        self._make_room()
        if succeeded:
            self._succeeded()

    def _offer_results(self, offered: bool, warnings: Sequence[str] = ()) -> None:
        self.warnings.setText("\n".join(warnings))
        self.warnings.setVisible(bool(warnings))
        for each in (self.report, self.review):
            each.setVisible(offered)

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._page))
