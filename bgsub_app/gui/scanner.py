"""The events of the present source: found by a scan of a recording, or as a live source goes by."""

from dataclasses import replace
from functools import partial
from threading import Event as Flag

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bgsub_app.gui.session import Session
from bgsub_app.gui.widgets import action
from bgsub_app.outputs.text import clock, counted
from bgsub_app.player import View
from bgsub_app.player.scan import Findings, scan

_JUST_BEGUN = 1.0  # seconds into a playing event within which "previous" means the one before


class Scanner(QObject):
    changed = Signal()

    def __init__(self, owner: QWidget, session: Session) -> None:
        super().__init__(owner)
        self.findings = Findings()
        self.summary = ""
        self._session = session
        self._stop: Flag | None = None
        self._generation = 0
        tip = "Look through the whole recording in the background"
        self.toggle = action(owner, "Find events", self._start_or_stop, "F", picture="events", tip=tip)
        self.previous = action(owner, "Previous event", lambda: self._jump(-1), "P", picture="previous")
        self.next = action(owner, "Next event", lambda: self._jump(1), "N", picture="next")
        session.switched.connect(self._forget)
        session.viewed.connect(self._follow)

    @property
    def running(self) -> bool:
        return self._stop is not None

    def _start_or_stop(self) -> None:
        session = self._session
        if self._stop:
            self._stop.set()
        elif request := session.request:
            self._forget()
            settings, found = session.settings, partial(self._found, self._generation)
            self._stop = session.start(
                "scan",
                lambda stop: scan(request, settings, stop, lambda now: session.post(lambda: found(now))),
                always=partial(self._ended, self._generation),
            )
            self._show(Findings(), "Looking…")

    def _found(self, generation: int, findings: Findings) -> None:
        if generation == self._generation:
            self._show(findings, f"Looking… {_count(findings)} up to {clock(findings.reached)}")

    def _ended(self, generation: int) -> None:
        if generation == self._generation and self._stop:
            stopped, self._stop = self._stop.is_set(), None
            place = "up to" if stopped else "in"
            self._show(self.findings, f"{_count(self.findings)} {place} {clock(self.findings.reached)}")
            self._session.told.emit(self.summary)

    def _forget(self) -> None:
        if self._stop:
            self._stop.set()
        self._stop, self._generation = None, self._generation + 1
        self._show(Findings(), "")

    def _show(self, findings: Findings, summary: str) -> None:
        self.findings, self.summary = findings, summary
        self.toggle.setText("Stop looking" if self.running else "Find events")
        self.changed.emit()

    def _follow(self, view: View) -> None:
        live = bool(view.source and view.source.live)
        self.toggle.setEnabled(view.source is not None and not live)
        for jump in (self.previous, self.next):
            jump.setEnabled(self.toggle.isEnabled())
        if live and view.request is self._session.request and view.events != self.findings.events:
            findings = replace(self.findings, events=view.events)
            self._show(findings, _count(findings))

    def _jump(self, direction: int) -> None:
        view = self._session.view
        if not self.summary:
            self._start_or_stop()
            self._session.told.emit("Looking for events first…")
        elif view.frame:
            slack = _JUST_BEGUN if view.playing and direction < 0 else 1e-3
            starts = [event.start for event in self.findings.events][::direction]
            if beyond := [start for start in starts if (start - view.frame.time) * direction > slack]:
                self._session.player.seek(beyond[0])
            else:
                self._session.told.emit(f"There is no {'later' if direction > 0 else 'earlier'} event")


def _count(findings: Findings) -> str:
    return counted(len(findings.events), "event")
