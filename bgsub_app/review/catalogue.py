"""All the runs in a folder, and one history of decisions across them."""

import os
import platform
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from operator import attrgetter
from pathlib import Path
from uuid import uuid4

from natsort import natsorted

from bgsub_app.errors import BgsubError
from bgsub_app.results.decisions import Decision, Undo, Verdict, read_decisions
from bgsub_app.results.items import Item
from bgsub_app.results.view import View
from bgsub_app.review.discovery import Found, check_results, find_runs

# Tells the users of a shared folder apart, and does not say who they are.
REVIEWER = sha256(os.fsencode(platform.node() + os.path.expanduser("~"))).hexdigest()[:12]  # noqa: PTH111

Transaction = list[tuple[Path, Decision]]
"""The decisions that one command made, each with its run's folder."""


def decision_on(item: Item, verdict: Verdict) -> tuple[Path, Decision]:
    return item.run.folder, Decision(
        recording=item.run.recording_at(item.start),
        kind=item.kind,
        start=item.start,
        end=item.end,
        spots=item.spots,
        status=verdict.status,
        label=verdict.label,
    )


class Catalogue:
    """The results of a run, a batch or a watch. It is empty until `load`, or `add` of what `changes` reads.

    Attributes
    ----------
    runs
        By their folders.
    problems
        A line for each folder that cannot be read.

    Raises
    ------
    SourceError
        If the folder holds no results.
    """

    def __init__(self, folder: Path) -> None:
        check_results(folder)
        self.folder = folder.absolute()
        self.runs: dict[Path, View] = {}
        self.problems: dict[Path, str] = {}
        self._read_runs: dict[Path, View] = {}  # those of `changes`, which may not have been added yet
        self._undoable: set[str] = set()
        self._undone: list[Transaction] = []
        self._lists: list[list[Item]] = []
        self._items: list[Item] = []

    def load(self) -> "Catalogue":
        """Read all that is new, and return the catalogue."""
        self.add(self.changes())
        return self

    def changes(self, cancelled: Callable[[], bool] = lambda: False) -> Iterator[View]:
        """Read the runs that are new, or have grown or been made again. One other thread may do this."""
        for found in find_runs(self.folder):
            if cancelled():
                return
            if run := self._read(found):
                yield run

    def add(self, runs: Iterable[View]) -> None:
        """Take in what `changes` has read."""
        for run in runs:
            if earlier := self.runs.get(run.folder):
                _carry_over(earlier, run)
            else:  # what comes later is another window's, even if it is this user's too
                self._undoable.update(each.id for each in run.decisions if each.by in ("", REVIEWER))
            self.runs[run.folder] = run
            run.reread()  # the user may have decided while it was being read

    def items(self) -> list[Item]:
        """Those of all runs, by clock time. Undated ones come last, by recording and the time in it."""
        lists = [run.items for run in self.runs.values()]
        if lists != self._lists:
            self._lists, runs = lists, natsorted(self.runs.values(), key=attrgetter("name"))
            by_recording = (item for run in runs for item in sorted(run.items, key=attrgetter("start")))
            self._items = sorted(by_recording, key=attrgetter("timestamp"))
        return self._items

    def decide(self, verdicts: Iterable[tuple[Item, Verdict]]) -> Transaction:
        """Save verdicts as one step. Raises OutputError."""
        return self.commit([decision_on(item, verdict) for item, verdict in verdicts])

    def commit(self, step: Transaction) -> Transaction:
        """Save decisions as one step, which `undo` takes back as a whole. Raises OutputError."""
        step = self._record(step)
        self._undone.clear()
        return step

    def take_over(self, folder: Path) -> Transaction:
        """Copy the decisions in other results to the runs of the same recordings. Raises BgsubError."""
        theirs = [each for found in find_runs(folder) for each in read_decisions(found.folder)]
        examples = {each.recording: each for each in theirs}
        step = []
        for run in self.runs.values():
            same = {recording for recording, each in examples.items() if run.in_own_times(each)}
            own = {(each.kind, each.place) for each in run.decisions}
            step += [
                (run.folder, each)
                for each in (theirs if same else ())
                if each.recording in same and (each.kind, each.place) not in own
            ]
        return self.commit(step)

    @property
    def can_undo(self) -> bool:
        """Whether there is a step to take back."""
        return any(self._own())

    @property
    def can_redo(self) -> bool:
        """Whether a step has been undone, and nothing decided since."""
        return bool(self._undone)

    def undo(self) -> Transaction:
        """Take back this user's latest step, also one from before the catalogue was read, and return it."""
        latest = max((each.made for _, each in self._own()), default=None)
        step = [(folder, each) for folder, each in self._own() if each.made == latest]
        self._write((folder, Undo(undo=decision.id)) for folder, decision in step)
        self._undone += [step] if step else []
        return step

    def redo(self) -> Transaction:
        """Make the step that was last undone again, and return it."""
        step = self._record(self._undone[-1]) if self._undone else []
        del self._undone[-1:]
        return step

    def _record(self, step: Transaction) -> Transaction:
        """The time of making is what groups and orders steps, so it must rise even if the clock does not."""
        made = max(datetime.now(UTC), self._latest() + timedelta(microseconds=1))
        step = [
            (folder, each.model_copy(update={"id": uuid4().hex, "made": made, "by": REVIEWER}))
            for folder, each in step
        ]
        self._undoable.update(each.id for _, each in step)
        self._write(step)
        return step

    def _write(self, entries: Iterable[tuple[Path, Decision | Undo]]) -> None:
        by_folder = defaultdict(list)
        for folder, entry in entries:
            by_folder[folder].append(entry)
        for folder, own in by_folder.items():
            self.runs[folder].record(own)

    def _own(self) -> Iterator[tuple[Path, Decision]]:
        decisions = ((run.folder, each) for run in self.runs.values() for each in run.decisions)
        return ((folder, each) for folder, each in decisions if each.id in self._undoable)

    def _latest(self) -> datetime:
        made = (each.made for run in self.runs.values() for each in run.decisions)
        return max(made, default=datetime.min.replace(tzinfo=UTC))

    def _read(self, found: Found) -> View | None:
        try:
            if (known := self._read_runs.get(found.folder)) and not known.is_stale():
                return None
            run = self._read_runs[found.folder] = View(*found)
        except BgsubError as error:
            self.problems[found.folder] = str(error)
            return None
        self.problems.pop(found.folder, None)
        return run


def _carry_over(earlier: View, run: View) -> None:
    """Features and predictions take time, and a watch's folder is read again whenever it grows."""
    for number, track in run.tracks.items():
        old = earlier.tracks.get(number)
        if old and old.description is not None and (old.end, old.spots) == (track.end, track.spots):
            track.description, track.posterior = old.description, old.posterior
