"""A clip of each event of a live source, written while the event goes on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bgsub_app.analysis.analyser import Records
from bgsub_app.analysis.events import Event
from bgsub_app.errors import OutputError
from bgsub_app.job.preroll import Clip, PreRoll
from bgsub_app.pipeline import Step
from bgsub_app.results.folder import clip_name
from bgsub_app.results.manifest import Manifest
from bgsub_app.settings import Settings


class ClipSpace:
    """Where clips go. This one always has room, and a clip that fails ends the job."""

    has_room = True

    def opened(self, path: Path) -> None:
        """A clip is about to be written."""

    def closed(self, path: Path) -> None:
        """It is finished, or has been given up."""

    def failed(self, error: OutputError) -> None:
        raise error


class LiveClips:
    """Keeps as much of the footage as a clip may still need. A clip stops short if there is no room."""

    def __init__(self, manifest: Manifest, preroll: PreRoll, settings: Settings, space: ClipSpace) -> None:
        self._manifest, self._preroll, self._settings, self._space = manifest, preroll, settings, space
        self._open: dict[int, Clip] = {}
        self._ends: dict[int, float] = {}
        self._latest: tuple[int, float | None] = 0, None  # the last event seen, and its `first_time`

    def first_time(self, event: Event) -> float | None:
        """The time of the first frame of the event's clip, if that is known. Any thread may ask."""
        number, start = self._latest
        return start if number == event.number else self._preroll.first_time(self._lead_in(event))

    def write(self, step: Step) -> None:
        self._preroll.add(step.frame)
        for event in filter(None, (*step.events, step.ongoing)):
            self._follow(event)
        for number in list(self._open):
            is_ongoing = step.ongoing and step.ongoing.number == number
            is_over = step.frame.time >= self._ends[number] and not is_ongoing
            self._extend(number, finish=is_over or not self._space.has_room)
        needed = [step.settled - self._settings.lead_in, *(clip.written for clip in self._open.values())]
        self._preroll.forget(min(needed))

    def end(self, records: Records) -> None:
        for event in records.events:
            self._follow(event)
        self.close()

    def close(self) -> None:
        with ExitStack() as clips:
            for number in self._open:
                clips.callback(self._extend, number, finish=True)

    def _lead_in(self, event: Event) -> float:
        return event.start - self._settings.lead_in

    def _follow(self, event: Event) -> None:
        number, start = event.number, self._lead_in(event)
        if number > self._latest[0]:
            self._latest = number, self._preroll.first_time(start)
            if self._space.has_room:
                with self._telling_failure():
                    path = self._manifest.claim(clip_name(number))
                    self._space.opened(path)
                    self._open[number] = self._preroll.open(path, start)
        if number in self._open:
            self._ends[number] = event.end + self._settings.lead_out

    def _extend(self, number: int, finish: bool) -> None:
        with self._telling_failure(), ExitStack() as finishing:
            finishing.callback(self._finish, number)
            self._open[number].extend(self._ends[number])
            if not finish:
                finishing.pop_all()

    def _finish(self, number: int) -> None:
        del self._ends[number]
        try:
            self._open.pop(number).close()
            self._manifest.seal(clip_name(number))
        finally:
            self._space.closed(self._manifest.folder / clip_name(number))

    @contextmanager
    def _telling_failure(self) -> Iterator[None]:
        try:
            yield
        except OutputError as error:
            self._space.failed(error)
