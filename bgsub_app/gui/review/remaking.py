"""Bringing the pages and the tables of measures up to date with the decisions."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from threading import Event as Flag

from PySide6.QtCore import QObject, QTimer, QUrl
from PySide6.QtGui import QDesktopServices

from bgsub_app.errors import BgsubError
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.results.decisions import are_newer_than_page
from bgsub_app.results.folder import INDEX, PAGE
from bgsub_app.review.catalogue import Transaction

AFTER_EDIT = 1000  # milliseconds without another decision
AFTER_VERDICT = 20_000  # longer, as the work would slow a quick succession of keys


class Remaking(QObject):
    """Does what `bgsub report` does, for the runs with new decisions, at a pause and on closing."""

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(session)
        self._session, self._stale, self.worker = session, set[Path](), session.worker("pages")
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.flush)
        session.committed.connect(self.note)
        session.loaded.connect(self._catch_up)

    def flush(self) -> None:
        self._timer.stop()
        runs = self._session.catalogue.runs
        # The end of a run that is still going on applies the decisions anyway.
        folders, self._stale = sorted(each for each in self._stale if runs[each].facts.has_ended), set()
        if folders:
            self.worker.submit(partial(self._remake, folders), self._session.statusMessage.emit)

    def open_report(self) -> None:
        """A batch's page, or else that of the current item's run, once it has the latest decisions."""
        catalogue, current = self._session.catalogue, self._session.current
        run = current.run.folder if current else next(iter(catalogue.runs), catalogue.folder)
        pages = (page for page in (catalogue.folder / INDEX, run / PAGE) if page.is_file())
        self.flush()
        self.worker.submit(lambda _: [next(pages, None)], self._open)

    def _open(self, page: Path | None) -> None:
        if page:
            QDesktopServices.openUrl(QUrl.fromLocalFile(page))
        else:
            self._session.statusMessage.emit("There is no report yet: it is written when the run ends")

    def close_down(self) -> None:
        self.flush()
        self.worker.close()

    def note(self, step: Transaction) -> None:
        self._stale.update(folder for folder, _ in step)
        is_edit = any(each.is_edit for _, each in step)
        self._timer.start(AFTER_EDIT if is_edit else AFTER_VERDICT)

    def _catch_up(self) -> None:
        """With decisions that a crash kept from the pages."""
        for folder in filter(are_newer_than_page, self._session.catalogue.runs):
            self._stale.add(folder)
            self._timer.start(AFTER_VERDICT)

    def _remake(self, folders: list[Path], _: Flag) -> Iterator[str]:
        from bgsub_app.batch.remake import is_a_batch, remake_batch
        from bgsub_app.results.exports.files import remake_report

        top, faults = self._session.catalogue.folder, list[str]()
        jobs: list[Callable[[], object]] = (
            [partial(remake_batch, top, faults.append, folders)] if is_a_batch(top) else []
        )
        for job in jobs or [partial(remake_report, folder) for folder in folders]:
            try:
                job()
            except BgsubError as error:
                faults.append(str(error))
        yield (
            f"The decisions are saved, but the measures are behind until `bgsub report`: {faults[0]}"
            if faults
            else "The pages and the measures are up to date"
        )
