"""All that happens to one source on the player's thread. Nothing else touches its models."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bgsub_app.errors import BgsubError
from bgsub_app.player.bootstrapper import Bootstrapper
from bgsub_app.player.compiler import Compiler
from bgsub_app.player.config import PlayerConfig
from bgsub_app.player.models import ModelSet
from bgsub_app.player.panes import draw_panes
from bgsub_app.player.playback import Playback
from bgsub_app.player.reader import QueuedFrame, Reader
from bgsub_app.player.renderer import Picture
from bgsub_app.player.state import Phase, PlayerState
from bgsub_app.player.threads import ThreadGroup, describe
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame

_LATE = 0.1  # seconds behind the clock, from which drawing is thinned out
_HURRIED_FPS = 20  # pictures a second that are drawn then: still smooth
_METERED_FRAMES = 30  # about a second, over which the rate is averaged
_TALLY_EVERY = 0.5  # seconds between totals: any faster and they cannot be read
_SCORED = (Phase.LEARNING, Phase.READY)


class SourceController:
    """Takes one source's frames from its reader, through the models, to pictures in `state`."""

    def __init__(
        self,
        reader: Reader,
        config: PlayerConfig,
        compiler: Compiler,
        threads: ThreadGroup,
        wake: Callable[[], None],
    ) -> None:
        self.reader, self.playback = reader, Playback(reader)
        self.state = PlayerState(Phase.OPENING, reader.request)
        self._config, self._compiler = config, compiler
        self._new_bootstrapper = partial(Bootstrapper, reader.request, threads, wake)
        self._phase, self._failure = Phase.OPENING, ""
        self._models: ModelSet | None = None
        self._first: QueuedFrame | None = None
        self._latest: QueuedFrame | None = None
        self._drawn: object = None
        self._added: object = None
        self._drawn_at = self._added_at = -math.inf
        self._meter: deque[tuple[float, float]] = deque(maxlen=_METERED_FRAMES)

    def configure(self, config: PlayerConfig) -> None:
        if (config.sides, config.style) != (self._config.sides, self._config.style):
            self._retry()
        self._config = config
        self.playback.speed, self.playback.loop = config.speed, config.loop

    def tick(self) -> None:
        """Take the next frame if it is due, and bring `state` up to date."""
        began = time.monotonic()
        if queued := self.playback.next():
            self._first, self._latest = self._first or queued, queued
        if self._latest:
            try:
                self._analyse(self._latest)
                self._draw(self._latest.frame)
                self._add_up()
            except Exception as error:
                self._phase, self._failure = Phase.FAILED, describe(error)
                self._draw(self._latest.frame)
        if not self.playback.playing:
            self._meter.clear()
        elif queued:
            self._meter.append((began, time.monotonic() - began))
        self._report()

    def reset(self) -> None:
        """Start afresh from the present frame."""
        self._first = self._latest
        self._retry()
        if self._models:
            self._models.reset()

    def load_model(self, path: str) -> Settings:
        if self._latest is None:
            raise BgsubError("open a video before loading a model for it")
        self._models = self._models or self._new_models()
        settings = self._models.load(path, self._latest.frame)
        self._retry()
        return settings

    def save_model(self, path: str) -> None:
        if not (self._models and self._latest and self._phase in _SCORED):
            raise BgsubError("no background has been learned yet")
        self._models.wait()
        self._models.update(self._latest, self._config.sides)
        self._models.runners[0].subtractor.save(path)

    def snapshot(self) -> list[Picture]:
        """What is shown, at the source's size."""
        if self._latest is None:
            raise BgsubError("there is no picture to save yet")
        self._analyse(self._latest)
        return list(self._panes(self._latest.frame, replace(self._config, size=None)))

    def close(self) -> None:
        self.reader.close()
        if self._models:
            self._models.close()

    def _retry(self) -> None:
        if self._phase is Phase.FAILED:
            self._phase, self._failure = Phase.COMPILING, ""

    def _new_models(self) -> ModelSet:
        return ModelSet(None if self.reader.live else self._new_bootstrapper(), self._config.stages)

    def _analyse(self, queued: QueuedFrame) -> None:
        sides = self._config.sides
        if self._phase is Phase.FAILED:
            return
        if not all(self._compiler.ready(settings, queued.frame.image) for settings in sides):
            self._phase = Phase.COMPILING
            return
        if self._models is None:
            self._models = self._new_models()
            if self._first and not self.reader.live:  # start as `bgsub run` would, whatever has played since
                self._models.update(self._first, sides)
        self._models.update(queued, sides)
        self._phase = Phase.LEARNING if self._models.provisional else Phase.READY

    def _scored(self) -> ModelSet | None:
        """The models, if they hold the latest frame."""
        return self._models if self._phase in _SCORED else None

    def _panes(self, frame: Frame, config: PlayerConfig) -> tuple[Picture, ...]:
        models = self._scored()
        return draw_panes(frame, models.runners if models else [], self.reader.truth, config)

    def _draw(self, frame: Frame) -> None:
        config, models, playback, now = self._config, self._scored(), self.playback, time.monotonic()
        drawn = frame, config, self._phase, models and [runner.result for runner in models.runners]
        if drawn == self._drawn:
            return
        # To keep up, leave out some of the drawing rather than any of the learning.
        hurried = playback.playing and (config.speed > 1 or playback.lateness > _LATE)
        if hurried and now - self._drawn_at < 1 / _HURRIED_FPS and self._phase is self.state.phase:
            return
        if hurried and config.speed <= 1 and self.state.frame:
            playback.dropped += max(frame.index - self.state.frame.index - 1, 0)
        self.state = replace(
            self.state,
            frame=frame,
            pictures=self._panes(frame, config),
            config=config if models else None,
            probe=models.probe(*config.pixel, config.side) if models and config.pixel else None,
            events=tuple(models.runners[0].events) if models and self.reader.live else self.state.events,
            in_event=bool(models and models.runners[0].in_event),
            likelihoods=models.likelihood.means() if models else (),
        )
        self._drawn, self._drawn_at = drawn, now

    def _add_up(self) -> None:
        """Update the counts and measures: a few times a second while playing, and at once when paused."""
        models, now = self._scored() if self._config.tallies else None, time.monotonic()
        basis = models and models.runners[0].result
        is_early = models and self.playback.playing and now < self._added_at + _TALLY_EVERY
        if basis is not self._added and not is_early:
            self.state = replace(self.state, tally=models.runners[0].tally() if models else None)
            self._added, self._added_at = basis, now

    def _report(self) -> None:
        error, meter, state = self.reader.error, self._meter, self.state
        if error:
            self.playback.playing = False
            problem = state.problem if error is state.read_error else describe(error)
        else:
            problem = self._failure or _problem(self.reader)
        span = meter[-1][0] - meter[0][0] if meter else 0
        self.state = replace(
            state,
            phase=Phase.FAILED if error and not self._latest else self._phase,
            source=self.reader.source,
            playing=self.playback.playing,
            has_truth=self.reader.truth is not None,
            problem=problem or (self._models.problem if self._models else ""),
            read_error=error,
            fps=(len(meter) - 1) / span if span else 0.0,
            milliseconds=1000 * sum(cost for _, cost in meter) / max(len(meter), 1),
            dropped=self.playback.dropped,
        )


def _problem(reader: Reader) -> str:
    """What is wrong with a live source now, or what a recording has lost."""
    if (source := reader.source) is None:
        return reader.delay
    cause = source.status if source.live else "; ".join(source.problems[-2:])
    return cause and f"{source.name}: {cause}"
