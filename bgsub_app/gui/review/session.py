"""What the review window shows and has selected, and the commands that decide. It has no widgets."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event as Flag
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from bgsub_app.errors import BgsubError
from bgsub_app.gui.review.worker import Worker
from bgsub_app.outputs.text import counted
from bgsub_app.patches.classifier import NEVER
from bgsub_app.results.decisions import Status, Verdict
from bgsub_app.results.items import Item
from bgsub_app.results.view import View as Run
from bgsub_app.review.catalogue import Catalogue, Transaction
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.query import Order, Query, View

POLL_MILLISECONDS = 5000  # between looks for new results, as often as a run saves its report
BATCH_SECONDS = 0.5  # of reading between two updates of the gallery

_DONE = {"kept": "Kept", "rejected": "Rejected", "": "Left undecided"}


class ReviewSession(QObject):
    """Used on the window's thread only.

    Attributes
    ----------
    shown
        The items that pass the query, in its order.
    index
        The place of the current one.
    selection
        The items that were picked with it, or empty.
    """

    loaded = Signal()
    itemsChanged = Signal()
    shownChanged = Signal()
    currentChanged = Signal()
    committed = Signal(object)
    """With the step that was saved, undone or redone."""
    statusMessage = Signal(str)
    failed = Signal(str)

    def __init__(self, folder: Path) -> None:
        self.catalogue = Catalogue(folder)
        super().__init__()
        self.query, self.index = Query(), 0
        self.shown: list[Item] = []
        self.selection: set[Item] = set()
        self.is_loaded = False
        self.video_folders: list[Path] = []
        self._anchor, self._is_steered = 0, False
        self._orders: dict[View, Order] = {"doubts": "doubt"}
        self._reader = self.worker("reader")
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self.poll)
        self._timer.start()

    def worker(self, name: str) -> Worker:
        worker = Worker(self, name)
        worker.failed.connect(self.failed)
        return worker

    def frame_reader(self) -> FrameReader:
        return FrameReader(self.video_folders)

    @property
    def current(self) -> Item | None:
        return self.shown[self.index] if self.shown else None

    @property
    def targets(self) -> list[Item]:
        """What a command applies to."""
        if self.selection:
            return [item for item in self.shown if item in self.selection]
        return self.shown[self.index : self.index + 1]

    def poll(self) -> None:
        """Take up what is new in the folder."""
        if not self._reader.is_busy:
            self._reader.submit(self._read, self._add)

    def ask(self, **changes: Any) -> None:
        """Change the query. The current item stays so if it is still shown. Each view has its own order."""
        self._orders[self.query.view] = self.query.order
        order = self._orders.get(changes.get("view", self.query.view), "time")
        current, self.query = self.current, replace(self.query, **{"order": order, **changes})
        self.selection = set()
        stays = current and self._is_steered and "order" not in changes
        self._show([current, *current.tracks] if current and stays else [], 0)

    def refresh(self) -> None:
        self._show([self.current] if self._is_steered else [], self.index)

    def go_to(self, index: int, *, extend: bool = False, keep_selection: bool = False) -> None:
        self.index, self._is_steered = max(min(index, len(self.shown) - 1), 0), True
        if extend:
            first, last = sorted((self._anchor, self.index))
            self.selection = set(self.shown[first : last + 1])
        else:
            self._anchor = self.index
            self.selection = self.selection if keep_selection else set()
        self.currentChanged.emit()

    def toggle_selected(self) -> None:
        self.selection = self.selection ^ set(self.shown[self.index : self.index + 1])
        self.currentChanged.emit()

    def select_all(self) -> None:
        self.selection = set(self.shown)
        self.currentChanged.emit()

    def decide(self, status: Status, label: str | None = None, *, go_on: bool = True) -> bool:
        """Give the targets a status, and a label unless that is None. Says whether it was saved."""
        targets = [
            item for item in self.targets if item.kind != "doubt" or not (label or status == "rejected")
        ]
        if not targets:
            if self.shown:
                self.statusMessage.emit(
                    "For a moment in doubt, K says that the tracks are right; X, J and S mend them"
                )
            return False

        def verdict(item: Item) -> Verdict:
            kept_label = "" if status == "kept" and item.verdict.label == NEVER else item.verdict.label
            return Verdict(status, kept_label if label is None else label)

        what = targets[0].title.lower() if len(targets) == 1 else counted(len(targets), "item")
        done = f"Labelled {what} “{label}”" if label else f"{_DONE[status]}: {what}"
        return self.commit(
            lambda: self.catalogue.decide((item, verdict(item)) for item in targets), done, go_on
        )

    def commit(self, save: Callable[[], Transaction], done: str, go_on: bool = False) -> bool:
        """Save a step, say that it is `done`, and show the outcome."""
        last = max(self.index, self.shown.index(targets[-1]) if (targets := self.targets) else 0)
        following = [*self.shown[last + 1 :], self.current] if go_on else [self.current]
        step = self._attempt(save)
        self.selection, self._is_steered = set() if step else self.selection, True
        self._show(following if step else [self.current], self.index)
        if step:
            self.statusMessage.emit(done)
        return bool(step)

    def undo(self) -> None:
        self._retrace(self.catalogue.undo, "Undone")

    def redo(self) -> None:
        self._retrace(self.catalogue.redo, "Redone")

    def close_down(self) -> None:
        self._timer.stop()
        self._reader.cancel()
        self._reader.close()

    def _retrace(self, change: Callable[[], Transaction], done: str) -> None:
        """Go to what an undo or a redo is about."""
        step = self._attempt(change)
        places = {(folder, each.start, each.spots) for folder, each in step}
        runs = [self.catalogue.runs[folder] for folder in {folder for folder, _ in step}]
        meant = [item for run in runs for item in run.items if (run.folder, item.start, item.spots) in places]
        self.selection, self._is_steered = set(), True
        self._show([*meant, self.current], self.index)
        if step:
            what = meant[0].title.lower() if len(step) == 1 and meant else counted(len(step), "decision")
            what = f"the {step[0][1].kind}" if step[0][1].is_edit else what
            self.statusMessage.emit(f"{done}: {what}")

    def _attempt(self, save: Callable[[], Transaction]) -> Transaction:
        try:
            step = save()
        except BgsubError as error:
            self.failed.emit(str(error))
            step = []
        if step:
            self.committed.emit(step)
        self.itemsChanged.emit()
        return step

    def _show(self, wanted: Iterable[Item | None], otherwise: int) -> None:
        """Select anew, and go to the first of the `wanted` items that is shown."""
        self.shown = self.query.select(self.catalogue.items())
        shown = set(self.shown)
        found = next((item for item in wanted if item in shown), None)
        self.index = self.shown.index(found) if found else max(min(otherwise, len(shown) - 1), 0)
        self._anchor, self.selection = self.index, self.selection & shown
        self.shownChanged.emit()
        self.currentChanged.emit()

    def _read(self, cancelled: Flag) -> Iterator[tuple[list[Run], bool]]:
        batch, due = [], 0.0
        for run in self.catalogue.changes(cancelled.is_set):
            batch.append(run)
            if time.monotonic() >= due:
                yield batch, False
                batch, due = [], time.monotonic() + BATCH_SECONDS
        yield batch, True

    def _add(self, batch: tuple[list[Run], bool]) -> None:
        runs, is_last = batch
        is_first_end = is_last and not self.is_loaded
        has_changed = bool(runs) or is_first_end
        self.is_loaded |= is_last
        try:
            self.catalogue.add(runs)
        except BgsubError as error:
            self.failed.emit(str(error))
        has_a_card = any(run.pictures for run in self.catalogue.runs.values())
        if is_first_end and not self._is_steered and has_a_card:
            self._orders |= {"events": "posterior", "set_aside": "posterior"}
            self.query = replace(self.query, order=self._orders.get(self.query.view, self.query.order))
        for run in self.catalogue.runs.values() if is_last else ():
            with suppress(BgsubError):  # deciding will tell why
                has_changed |= run.reread()
        if has_changed:
            picked = [*filter(None, [self.current]), *self.selection]
            again = {run.folder: run for run in runs}.keys() & {item.run.folder for item in picked}
            new = {item.key: item for folder in again for item in self.catalogue.runs[folder].items}
            current = self.current and new.get(self.current.key, self.current)
            self.selection = {new.get(item.key, item) for item in self.selection}
            self.itemsChanged.emit()
            self._show([current] if self._is_steered else [], self.index)
        if is_first_end:
            self.loaded.emit()
