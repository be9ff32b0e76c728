"""The events of the present source: found by a search of a recording, or as a live source goes by."""

from functools import partial
from threading import Event as Flag
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bgsub_app.errors import BgsubError
from bgsub_app.gui.session.painting import Painting
from bgsub_app.gui.session.session import Session
from bgsub_app.gui.widgets.basic import action
from bgsub_app.outputs.text import clock, counted
from bgsub_app.player import PlayerState
from bgsub_app.results.findings import Findings
from bgsub_app.settings import MEASURING

_JUST_PASSED = 1.0  # seconds after an event's peak within which, playing, "previous" means the one before
_SAME_MOMENT = 1e-3  # seconds: less than any frame interval
_NO_EFFECT = {"threads", "lead_in", "lead_out", *MEASURING} - {"zones"}  # settings that change no event

_TIME_LAPSE = (
    "Sizeable things came and went too briefly to count. If this is a time-lapse, state the rate at which "
    "it was taken, under File > Set frame rate."
)


class EventSearch(QObject):
    """`selected` is the index of the event that was last gone to, or -1."""

    changed = Signal()

    def __init__(self, owner: QWidget, session: Session, painting: Painting) -> None:
        super().__init__(owner)
        self.findings = Findings()
        self.summary = ""
        self.selected = -1
        self.outdated = False
        """Whether the settings, zones or loaded model have changed since the search began."""
        self._session = session
        self._stop: Flag | None = None
        self._generation = 0
        self._basis: dict[str, Any] | None = None
        tip = "Search the whole recording, while it plays on"
        self.toggle = action(owner, "Find events", self._start_or_stop, "F", picture="events", tip=tip)
        self.previous = action(owner, "Previous event", lambda: self._jump(-1), "P", picture="previous-event")
        self.next = action(owner, "Next event", lambda: self._jump(1), "N", picture="next-event")
        session.sourceChanged.connect(self._forget)
        session.stateChanged.connect(self._follow)
        session.configChanged.connect(self._check_basis)
        painting.moved.connect(self._follow_color)

    @property
    def running(self) -> bool:
        return self._stop is not None

    @property
    def hint(self) -> str:
        """Once a search has ended, a sentence on what it set aside, if its count may mislead."""
        if self.running:
            return ""
        return _TIME_LAPSE if self.findings.dismissed.suggests_time_lapse else self.findings.hint

    def go_to(self, index: int) -> None:
        """Show an event at its peak: at its start there is little to see."""
        self.selected = index
        self._session.player.seek(self.findings.events[index].peak)
        self.changed.emit()

    def _start_or_stop(self) -> None:
        session = self._session
        if self._stop:
            self._stop.set()
        elif request := session.request:
            self._forget()
            settings, options, generation = session.settings, session.job_options(), self._generation

            def report(findings: Findings) -> None:
                session.post(partial(self._found, generation, findings))

            def search(stop: Flag) -> None:
                from bgsub_app.job import find_events

                try:
                    find_events(request.spec, settings, options(), on_findings=report, cancel=stop)
                except BgsubError:
                    if not stop.is_set():  # a search that is cancelled before its first frame has not failed
                        raise

            self._basis = self._present_basis()
            stop = self._stop = session.start(
                "search", search, lambda _: self._conclude(generation, stop), partial(self._ended, generation)
            )
            self._show(Findings(), "Searching…")

    def _found(self, generation: int, findings: Findings) -> None:
        if generation == self._generation:
            self._show(findings, f"Searching… {_count(findings)} up to {clock(findings.reached)}")

    def _ended(self, generation: int) -> None:
        if generation == self._generation:
            self._stop = None
            self._show(self.findings, f"{_count(self.findings)} up to {clock(self.findings.reached)}")

    def _conclude(self, generation: int, stop: Flag) -> None:
        """After a search that did not fail."""
        if generation == self._generation:
            if not stop.is_set():
                self._show(self.findings, f"{_count(self.findings)} in {clock(self.findings.reached)}")
            self._session.statusMessage.emit(". ".join(filter(None, [self.summary, self.hint])))

    def _forget(self) -> None:
        if self._stop:
            self._stop.set()
        self._stop, self._generation = None, self._generation + 1
        self._basis, self.outdated, self.selected = None, False, -1
        self._show(Findings(), "")

    def _present_basis(self) -> dict[str, Any]:
        """All that the events depend on, besides the source."""
        return self._session.settings.model_dump(exclude=_NO_EFFECT) | {"file": self._session.model_file}

    def _check_basis(self) -> None:
        outdated = self._basis is not None and self._basis != self._present_basis()
        if outdated != self.outdated:
            self.outdated = outdated
            self._show(self.findings, self.summary)

    def _follow_color(self, old: str, new: str) -> None:
        if self._basis and self._basis["color_model"] == old:
            self._basis["color_model"] = new

    def _show(self, findings: Findings, summary: str) -> None:
        self.findings, self.summary = findings, summary
        self.toggle.setText("Cancel" if self.running else "Find again" if self.outdated else "Find events")
        self.changed.emit()

    def _follow(self, state: PlayerState) -> None:
        for command in (self.toggle, self.previous, self.next):
            command.setEnabled(state.seekable)
        if state.live and state.request is self._session.request and state.events != self.findings.events:
            findings = Findings(events=state.events)
            self._show(findings, _count(findings))

    def _jump(self, direction: int) -> None:
        session, state = self._session, self._session.state
        if not self.summary:
            self._start_or_stop()
            session.statusMessage.emit("Searching for events first…")
        elif state.frame:
            slack = _JUST_PASSED if state.playing and direction < 0 else _SAME_MOMENT
            events, now = list(enumerate(self.findings.events))[::direction], state.frame.time
            if beyond := [index for index, event in events if (event.peak - now) * direction > slack]:
                self.go_to(beyond[0])
            else:
                session.statusMessage.emit(f"There is no {'later' if direction > 0 else 'earlier'} event")


def _count(findings: Findings) -> str:
    return counted(len(findings.events), "event")
