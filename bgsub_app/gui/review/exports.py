"""The commands that export what the gallery shows."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from threading import Event as Flag

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import action, button, row
from bgsub_app.gui.widgets.dialogs import ask_path
from bgsub_app.outputs.text import counted, printable
from bgsub_app.results.items import Item
from bgsub_app.review import export
from bgsub_app.review.digest import Progress
from bgsub_app.review.frames import FrameReader

Export = Callable[[list[Item], Path, FrameReader, Progress], int]
_PROGRESS_SECONDS = 0.2  # between updates of the bar


def _export_table(items: list[Item], path: Path, *_: object) -> int:
    export.export_table(items, path)
    return 0


class Exports(QWidget):
    """It is the progress bar, for the status bar, and is hidden while nothing is being written."""

    _advanced = Signal(int, int)
    _ended = Signal()

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session, self.worker = session, session.worker("export")
        exports: list[tuple[str, str, Export, str, str]] = [
            ("a digest video", "Ctrl+E", export.export_digest, "Videos (*.mp4)", "review-digest.mp4"),
            ("clips or pictures", "Ctrl+Shift+E", export.export_clips, "", ""),
            ("a table", "Ctrl+Shift+T", _export_table, "Tables (*.csv)", "review.csv"),
        ]
        self.commands = [
            action(self, f"Export {name}…", partial(self._ask, name, write, kinds, file), keys)
            for name, keys, write, kinds, file in exports
        ]
        self._bar = QProgressBar(format="Exporting %v of %m")
        self._bar.setMaximumSize(220, 18)
        self.setLayout(layout := row(self._bar, cancel := button("Cancel", "End the export", self.cancel)))
        layout.setContentsMargins(0, 0, 0, 0)
        cancel.setMaximumHeight(20)
        self._advanced.connect(self._advance)
        self._ended.connect(self.hide)
        self.hide()

    def cancel(self) -> None:
        self.worker.cancel()
        self._session.statusMessage.emit("The export was cancelled")

    def close_down(self) -> None:
        self.worker.cancel()
        self.worker.close()

    def _ask(self, name: str, write: Export, kinds: str, suggestion: str) -> None:
        session = self._session
        if not (items := list(session.shown)) or not session.is_loaded:
            session.statusMessage.emit(
                "Nothing is shown" if session.is_loaded else "The results are still being read"
            )
            return

        def begin(path: str) -> None:
            self.worker.submit(partial(self._write, write, items, Path(path)), session.statusMessage.emit)

        title = f"Export {counted(len(items), 'item')} as {name}"
        ask_path(
            self.window(), title, begin, kinds, suggestion and str(session.catalogue.folder / suggestion)
        )

    def _write(self, write: Export, items: list[Item], path: Path, cancelled: Flag) -> Iterator[str]:
        """On the worker's thread."""
        due = 0.0

        def progress(done: int) -> None:
            nonlocal due
            if cancelled.is_set():
                raise CancelledError
            if time.monotonic() >= due:
                due = time.monotonic() + _PROGRESS_SECONDS
                self._advanced.emit(done, len(items))

        try:
            with self._session.frame_reader() as reader:
                stills = write(items, path, reader, progress)
        finally:
            self._ended.emit()
        note = f"; {stills:,} as still pictures, for there is no video or clip of them" if stills else ""
        yield f"Exported {counted(len(items), 'item')} to {printable(str(path))}{note}"

    def _advance(self, done: int, total: int) -> None:
        self._bar.setMaximum(total)
        self._bar.setValue(done)
        self.show()
