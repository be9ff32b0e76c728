"""All that happens to one source on the player's thread. Nothing else touches its models."""

import math
import time
from collections import deque
from dataclasses import replace

from bgsub_app.errors import BgsubError
from bgsub_app.player.crew import describe
from bgsub_app.player.easel import Picture
from bgsub_app.player.feed import Feed, Shot
from bgsub_app.player.panes import draw_panes
from bgsub_app.player.playback import Playback
from bgsub_app.player.rehearsals import Rehearsals
from bgsub_app.player.studio import Studio
from bgsub_app.player.view import View, Wishes
from bgsub_app.settings import Settings
from bgsub_app.sources import Source

_LATE = 0.1  # seconds
_HURRIED_FPS = 20
_METERED_FRAMES = 30


class Worker:
    def __init__(self, feed: Feed, rehearsals: Rehearsals, wishes: Wishes) -> None:
        self.playback, self.studio = Playback(feed), Studio()
        self.view = View(feed.request)
        self._feed, self._rehearsals, self._wishes = feed, rehearsals, wishes
        self._shot: Shot | None = None
        self._missed: Shot | None = None  # the first that went by unscored
        self._scored: list[Settings] | None = None  # the settings under which the lanes hold the shot
        self._behind = False  # whether some lane has missed frames
        self._fault = ""
        self._drawn: object = None
        self._drawn_at = -math.inf
        self._meter: deque[tuple[float, float]] = deque(maxlen=_METERED_FRAMES)
        self.wish(wishes)

    def wish(self, wishes: Wishes) -> None:
        if wishes.rival and not self._wishes.rival:  # so that both start level
            self._behind = True
        if wishes.settings.warm_start and not self._wishes.settings.warm_start and not self.playback.live:
            self.reset()
            self._behind = self._shot is not None
        if (wishes.lanes, wishes.look) != (self._wishes.lanes, self._wishes.look):
            self._fault = ""
        self._wishes = wishes
        self.playback.speed, self.playback.loop = wishes.speed, wishes.loop
        self.studio.keep(len(wishes.lanes))

    def reset(self) -> None:
        """Start afresh from the present frame."""
        self.studio.keep(0)
        self._scored, self._missed, self._behind, self._fault = None, None, False, ""
        self._shot = self._shot and replace(self._shot, samples=None)

    def load_model(self, path: str) -> Settings:
        if self._shot is None:
            raise BgsubError("open a video before loading a model for it")
        settings = self.studio.load(path, self._shot)
        self._scored, self._fault = [], ""
        self._wishes = replace(self._wishes, settings=settings)
        return settings

    def save_model(self, path: str) -> None:
        if not self.studio.lanes:
            raise BgsubError("no background has been learned yet")
        self.studio.lanes[0].subtractor.save(path)

    def snapshot(self) -> list[Picture]:
        """What is shown, at the source's size."""
        if self._shot is None:
            raise BgsubError("there is no picture to save yet")
        lanes = self.studio.lanes if self.view.wishes else []
        return list(draw_panes(self._shot.frame, lanes, self._feed.truth, replace(self._wishes, size=None)))

    def close(self) -> None:
        self._feed.close()
        self.studio.keep(0)

    def tick(self) -> None:
        """Take the next frame if it is due, and bring the view up to date."""
        began = time.monotonic()
        if shot := self.playback.next():
            if self._shot and not self._shot.preview and self._scored is None:
                self._behind, self._missed = True, self._missed or self._shot
            self._shot, self._scored = shot, None
        waiting = "" if self._shot else f"Opening {self._feed.request.name}…"
        if self._shot:
            try:
                waiting = "" if self._fault else self._score(self._shot)
                self._draw(self._shot, not waiting and not self._fault)
            except Exception as error:
                self._fault = describe(error)
                self._draw(self._shot, False)
        if not self.playback.playing:
            self._meter.clear()
        elif shot:
            self._meter.append((began, time.monotonic() - began))
        self._report(waiting)

    def _score(self, shot: Shot) -> str:
        """Bring the lanes up to this shot and the wishes, or say what that waits for."""
        lanes = self._wishes.lanes
        if not all(self._rehearsals.ready(settings, shot.frame.image) for settings in lanes):
            return "Preparing the model…"
        missed, self._missed = self._missed, None
        if missed and not (self.studio.lanes or self.playback.live):
            self.studio.process(missed, lanes)  # start as `bgsub run` would, and keep that if it fits
        if self._behind and not (shot.samples or shot.preview or self.playback.live):
            self.playback.relearn("recording" if lanes[0].warm_start else "surroundings")
            shot = self._shot = replace(shot, preview=True)
        if shot.preview:
            return "Learning this place…"
        if self._scored is None or len(self.studio.lanes) < len(lanes):
            self.studio.process(shot, lanes)
            self._shot = replace(shot, samples=None)
        elif self._scored != lanes:
            self.studio.retune(lanes)
        self._scored, self._behind = lanes, False
        return ""

    def _draw(self, shot: Shot, scored: bool) -> None:
        wishes, now, playback = self._wishes, time.monotonic(), self.playback
        drawn = shot.frame, wishes, scored and self.studio.lanes[0].result
        if drawn == self._drawn:
            return
        # To keep up, leave out some of the drawing rather than any of the learning.
        hurried = playback.playing and (wishes.speed > 1 or playback.lateness > _LATE)
        if hurried and now - self._drawn_at < 1 / _HURRIED_FPS:
            return
        if hurried and wishes.speed <= 1 and self.view.frame:
            playback.dropped += max(shot.frame.index - self.view.frame.index - 1, 0)
        self.view = replace(
            self.view,
            frame=shot.frame,
            pictures=draw_panes(shot.frame, self.studio.lanes if scored else [], self._feed.truth, wishes),
            wishes=wishes if scored else None,
            probe=self.studio.probe(*wishes.pixel, wishes.side) if scored and wishes.pixel else None,
            events=tuple(self.studio.lanes[0].events) if scored and self.playback.live else self.view.events,
        )
        self._drawn, self._drawn_at = drawn, now

    def _report(self, waiting: str) -> None:
        done, meter = self._feed.done, self._meter
        if done.done() and (error := done.exception()):
            self.playback.playing, self._fault, waiting = False, self._fault or describe(error), ""
        span = meter[-1][0] - meter[0][0] if meter else 0
        self.view = replace(
            self.view,
            source=self._feed.source,
            playing=self.playback.playing,
            has_truth=self._feed.truth is not None,
            status=waiting,
            trouble=self._fault or _trouble(self._feed.source),
            fps=(len(meter) - 1) / span if span else 0.0,
            milliseconds=1000 * sum(cost for _, cost in meter) / max(len(meter), 1),
            dropped=self.playback.dropped,
        )


def _trouble(source: Source | None) -> str:
    """What is wrong with a live source now, or what a recording has lost."""
    if source is None:
        return ""
    cause = source.status if source.live else "; ".join(source.problems[-2:])
    return cause and f"{source.name}: {cause}"
