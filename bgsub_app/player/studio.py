"""The models of one source: one lane, or two when settings are being compared."""

from collections import deque
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bgsub_app.images import Array
from bgsub_app.player.feed import Shot
from bgsub_app.settings import Settings

if TYPE_CHECKING:
    from bgsub_app.model.explanation import Explanation
    from bgsub_app.player.lane import Lane

_HISTORY_FRAMES, _HISTORY_BYTES = 250, 32_000_000
_EMPTY, _FLOOD = 0.002, 0.25  # shares of the frame that are foreground


@dataclass(frozen=True)
class Probe:
    """One pixel: its luma in the latest frames, oldest first, and the reasons for its probability."""

    values: list[int]
    explanation: "Explanation"


class Studio:
    def __init__(self) -> None:
        self.lanes: list[Lane] = []
        self._history: deque[Array] = deque(maxlen=_HISTORY_FRAMES)

    def process(self, shot: Shot, settings: list[Settings]) -> None:
        """Lanes are made as needed. On an error those that exist stay usable."""
        from bgsub_app.model.subtractor import Subtractor
        from bgsub_app.player.lane import Lane

        if shot.samples:
            self._history.clear()
        if shot.samples and self.lanes and (empty := self._empty_scenes(shot.samples, shot.frame.image)):
            # The model holds here too. Unlike a median of the samples, it sees what stands for long.
            shot = replace(shot, samples=empty if len(self.lanes) < len(settings) else None)
            for lane in self.lanes:
                lane.mature(empty)
        for number, wanted in enumerate(settings):
            if number == len(self.lanes):
                self.lanes.append(Lane(Subtractor(wanted), shot))
            else:
                lane = self.lanes[number]
                lane.subtractor.settings = wanted
                # A frame is learned when the next comes, and the one before a jump leads nowhere.
                with lane.frozen() if shot.after_jump and not shot.samples else nullcontext():
                    lane.process(shot)
        self._remember()

    def retune(self, settings: list[Settings]) -> None:
        for lane, wanted in zip(self.lanes, settings, strict=False):
            lane.retune(wanted)

    def load(self, path: str, shot: Shot) -> Settings:
        """Go on with a stored model, if it suits the frames, and return its settings."""
        from bgsub_app.model.subtractor import Subtractor
        from bgsub_app.player.lane import Lane

        loaded = Lane(Subtractor.load(path), shot, stored=True)
        for lane in self.lanes[:1]:
            lane.subtractor.close()
        self.lanes[:1] = [loaded]
        return loaded.subtractor.settings

    def keep(self, count: int) -> None:
        """Forget all but the first `count` lanes."""
        while len(self.lanes) > count:
            self.lanes.pop().subtractor.close()
        if not self.lanes:
            self._history.clear()

    def probe(self, x: int, y: int, side: int) -> Probe | None:
        lane = self.lanes[side % len(self.lanes)]
        width, height = lane.result.size
        if lane.subtractor.settings.model == "none" or x >= width or y >= height:
            return None
        values = [
            int(luma[int((y + 0.5) * luma.shape[0] / height), int((x + 0.5) * luma.shape[1] / width)])
            for luma in self._history
        ]
        return Probe(values, lane.subtractor.explain(x, y))

    def _empty_scenes(self, samples: list[Array], image: Array) -> list[Array]:
        """The samples in which the first model finds nothing, if they show that it knows this place."""
        if self.lanes[0].subtractor.settings.model == "none":
            return []
        *shares, own = self.lanes[0].foreground_shares([*samples, image])
        empty = [sample for sample, share in zip(samples, shares, strict=True) if share < _EMPTY]
        return empty if len(empty) > 1 and own < _FLOOD else []  # one may be the very frame it learned

    def _remember(self) -> None:
        if self.lanes[0].subtractor.settings.model != "none":
            self._history.append(luma := self.lanes[0].subtractor.layer("luma"))
            while len(self._history) > max(_HISTORY_BYTES // luma.nbytes, 1):
                self._history.popleft()
