"""The models of one source: one lane, or two when settings are being compared."""

from collections import deque
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bgsub_app.images import Array
from bgsub_app.player.feed import Shot
from bgsub_app.seeking import frozen
from bgsub_app.settings import Settings

if TYPE_CHECKING:
    from bgsub_app.model.explanation import Explanation
    from bgsub_app.player.lane import Lane

_HISTORY_FRAMES, _HISTORY_BYTES = 250, 32_000_000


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
        reference = self.lanes[0].subtractor if self.lanes else None
        lanes = self.lanes + [Lane(Subtractor(wanted)) for wanted in settings[len(self.lanes) :]]
        for lane, wanted in reversed(list(zip(lanes, settings, strict=True))):  # the reference changes last
            lane.subtractor.settings = wanted
            if shot.samples:
                lane.bootstrap(shot.samples, reference)
            # A frame is learned when the next comes, and the one before a jump leads nowhere.
            with frozen(lane.subtractor) if shot.after_jump and lane in self.lanes else nullcontext():
                lane.process(shot)
        self.lanes = lanes
        self._remember()

    def retune(self, settings: list[Settings]) -> None:
        for lane, wanted in zip(self.lanes, settings, strict=False):
            lane.retune(wanted)

    def load(self, path: str, shot: Shot) -> Settings:
        """Go on with a stored model, if it suits the frames, and return its settings."""
        from bgsub_app.model.subtractor import Subtractor
        from bgsub_app.player.lane import Lane

        loaded = Lane(Subtractor.load(path), stored=True)
        loaded.process(shot)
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

    def _remember(self) -> None:
        if self.lanes[0].subtractor.settings.model != "none":
            self._history.append(luma := self.lanes[0].subtractor.layer("luma"))
            while len(self._history) > max(_HISTORY_BYTES // luma.nbytes, 1):
                self._history.popleft()
