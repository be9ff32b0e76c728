"""The dialog that does what `bgsub run` does, with the window's source and settings."""

from collections.abc import Callable
from pathlib import Path
from threading import Event as Flag
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QLineEdit, QProgressBar, QWidget

from bgsub_app.errors import BgsubError, OutputError
from bgsub_app.gui.session.painting import Painting
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.widgets.basic import STRETCH, button, check_box, column, label, row
from bgsub_app.gui.widgets.dialogs import ask_path
from bgsub_app.outputs.text import counted, printable
from bgsub_app.player import Request
from bgsub_app.player.threads import describe
from bgsub_app.results.folder import PAGE, Save, writing

if TYPE_CHECKING:
    from bgsub_app.job import Progress

_PRODUCTS: dict[Save, tuple[str, str]] = {
    "overlay": ("Overlay video", "The video with the overlay, in the style chosen under Views"),
    "clips": ("A clip of each event", "Cut from the source, with its sound"),
    "digest": ("Digest", "All events one after another in one video, with their times"),
    "mot": ("Tracks for MOTChallenge", "The tracks in the form that tracking benchmarks read"),
    "masks": ("Masks", "Every frame's mask, losslessly"),
    "posterior": ("Posterior", "Every frame's probabilities, losslessly at 8 bits"),
    "cutout": ("Cut-out", "The foreground alone, on transparency"),
    "model": ("Learned model", "The model as it is after the last frame"),
}
_STEPS = 1000


class ExportDialog(QDialog):
    """Closing it does not stop the work; opening it again shows how far that has got."""

    def __init__(
        self, parent: QWidget, session: Session, painting: Painting, review: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export results")
        self.setMinimumWidth(480)
        self._session, self._painting = session, painting
        self._stop: Flag | None = None
        self._request: Request | None = None
        self._page = Path()
        self.folder = QLineEdit()
        self.folder.setAccessibleName("Folder")
        self.products = {name: check_box(*words) for name, words in _PRODUCTS.items()}
        self.products["overlay"].setChecked(True)
        self.start, self.end = _seconds("From", "the start"), _seconds("To", "the end")
        self.overwrite = check_box(
            "Replace earlier results in the folder", "Other files there are never touched"
        )
        self.bar = QProgressBar(maximum=_STEPS, value=0, textVisible=False)
        self.status = label("", "hint")
        self.report = button("Open report", "Show the report in the browser", self._open_report)
        self.review = button(
            "Review", "Go through the events and tracks", lambda: review(str(self._page.parent))
        )
        self.go = button("Export", "", self._start_or_cancel)
        self.go.setDefault(True)
        self.bar.hide()
        self._offer_results(False)
        browse = button("Browse…", "", lambda: ask_path(self, "Folder for the results", self.folder.setText))
        self.setLayout(
            column(
                row(label("Folder"), self.folder, browse),
                self.overwrite,
                row(label("From"), self.start, label("to"), self.end, STRETCH),
                label("Besides the report, events, tracks and measures, save", "heading"),
                *self.products.values(),
                self.bar,
                self.status,
                row(self.report, self.review, STRETCH, button("Close", "", self.hide), self.go),
            )
        )
        session.sourceChanged.connect(lambda: self.setVisible(self.isVisible() and self._stop is not None))

    def offer(self) -> None:
        request = self._session.request
        if request and request is not self._request and not self._stop:
            self._request, source = request, Path(request.name)
            has_home = source.is_absolute() and not self._painting.is_temporary(source)
            folder = source.parent / f"{source.stem}-results" if has_home else Path.cwd() / "bgsub-results"
            self.folder.setText(str(folder))
            self.start.setValue(0)
            self.end.setValue(0)
        self.show()
        self.raise_()

    def _start_or_cancel(self) -> None:
        if self._stop:
            self._stop.set()
            return
        try:
            self._start(Path(self.folder.text().strip() or ".").expanduser().absolute())
        except BgsubError as error:
            self._ended(describe(error))

    def _start(self, out: Path) -> None:
        from bgsub_app.results.protection import earlier_results

        session, request, overwrite = self._session, self._request, self.overwrite.isChecked()
        if request is None or request is not session.request:
            self.offer()
            raise BgsubError("Another source has been opened since; check the folder, and export again")
        if earlier_results(out) and not overwrite:
            raise OutputError(f"{out}: already holds results; choose another folder, or replace them")
        if self._painting.in_scratch:
            with writing(out):
                out.mkdir(parents=True, exist_ok=True)
            self._painting.save_beside(out / "taught")
        settings = session.settings
        options = session.job_options(
            save=tuple(name for name, box in self.products.items() if box.isChecked()),
            start=self.start.value(),
            end=self.end.value() or None,
            overwrite=overwrite,
        )

        def work(stop: Flag) -> str:
            from bgsub_app import job

            try:
                report = job.run(request.spec, out, settings, options(), progress=self._post, cancel=stop)
            except Exception as error:
                return describe(error)
            summary = f"Saved {counted(len(report.events), 'event')} in {counted(report.frames, 'frame')}"
            return "; ".join([summary, *report.problems])

        self._page = out / PAGE
        self._stop = session.start("export", work, self._ended)
        self.go.setText("Cancel")
        self.status.setText("Starting…")
        self.bar.reset()
        self.bar.show()
        self._offer_results(False)

    def _post(self, progress: "Progress") -> None:
        self._session.post(lambda: self._show(progress))

    def _show(self, progress: "Progress") -> None:
        if self._stop and not progress.frames:
            self.status.setText("Learning the background…")
        elif self._stop:
            self.bar.setMaximum(0 if progress.share is None else _STEPS)
            self.bar.setValue(round((progress.share or 0) * _STEPS))
            self.status.setText(f"{counted(progress.frames, 'frame')}, {counted(progress.events, 'event')}")

    def _ended(self, outcome: str) -> None:
        self._stop = None
        self.bar.hide()
        self.go.setText("Export")
        self.status.setText(printable(outcome))
        self._offer_results(self._page.is_file())
        self.show()

    def _offer_results(self, offered: bool) -> None:
        for each in (self.report, self.review):
            each.setVisible(offered)

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._page))


def _seconds(name: str, when_zero: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=1, maximum=1e7, suffix=" s")
    box.setSpecialValueText(when_zero)
    box.setAccessibleName(name)
    return box
