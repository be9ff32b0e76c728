"""What the context stage's verdict means for learning: hold objects back, and let go of what is none."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Self

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.shake import has_panned
from bgsub_kernels import cues, pace
from bgsub_kernels.regions import find_cores, measure_outlines, paint

# An object is held back from learning as far out as its log-odds stay above this.
_HOLD_ABOVE = -3.5
# A ghost's outline is weaker in the frame than this share of the background's, over at least so many cells.
_GHOST_STEP, _GHOST_LENGTH = 0.85, 6
# The scene is gone when less than this share of its texture is in place, or the second after a pan.
_LOST_TEXTURE, _DOUBTED_TEXTURE, _MOST_ASTRAY = 0.35, 0.75, 18
# A warm start knows the empty scene as well as a model of this age.
_WARM_AGE = 1000
# A cell's usual measures are taken to be this many times its least in the samples.
_OVER_LEAST = 1.5
_AROUND = np.ones((3, 3), np.uint8)


@dataclass
class Feedback:
    """Every field is an array over cells or a counter, and is stored with a learned model."""

    usual: Array
    history: Array
    held: Array
    age: Array = field(default_factory=lambda: np.zeros((), np.int64))
    """In frames. A young model is quick to take things in, as it may never have seen behind them."""
    matching: Array = field(default_factory=lambda: np.zeros(()))
    """The usual share of cells whose texture matches the background's."""
    astray: Array = field(default_factory=lambda: np.zeros((), np.int64))
    """Grows while the scene is found gone."""

    @classmethod
    def fresh(cls, height: int, width: int) -> Self:
        usual = np.full((height, cues.USUAL, width), 2, f32)
        usual[:, cues.FLAGGED] = 0
        history = np.zeros((height, pace.FIELDS, width), f32)
        history[:, pace.ANCHOR] = -255  # unlike any luma
        return cls(usual, history, np.zeros((height, width), np.uint8))

    @property
    def is_lost(self) -> bool:
        """Whether the camera now looks at something else."""
        return int(self.astray) >= _MOST_ASTRAY

    def prime(self, measures: Iterable[Array]) -> None:
        """Start from the measures of a warm start's samples. Only foliage is restless in all of them."""
        self.usual[...] = _OVER_LEAST * reduce(np.minimum, measures)[:, : cues.USUAL]
        self.age[...] = _WARM_AGE

    def skip_ahead(self) -> None:
        """The next frame comes much later, so a cell that keeps its look until then has settled."""
        self.history[:, pace.STILL] += pace.SETTLED

    def hold(self, log_odds: Array) -> tuple[int, Array]:
        """Hold the regions that have a likely core, with their doubtful fringes. Returns all regions."""
        count, regions = cv2.connectedComponents((log_odds > _HOLD_ABOVE).view(np.uint8))
        has_core = np.zeros(count, np.uint8)
        find_cores(regions, log_odds, has_core)
        paint(regions, has_core, self.held)
        return count, regions

    def paces(self, log_odds: Array, measures: Array, rate: float, rest_frames: int, bands: Bands) -> Array:
        """Each cell's share of the learning rate, for this frame."""
        self.age += 1
        shares = np.empty(log_odds.shape, f32)
        given = measures, log_odds, _grown(self.held), f32(rate), f32(rest_frames), f32(self.age)
        bands.run(pace.advance, len(shares), *given, self.history, self.usual, shares)
        return shares

    def settled(self) -> Array:
        """The cells that keep their look. A young model, which is full of ghosts, does not wait as long."""
        still: Array = self.history[:, pace.STILL] >= min(pace.SETTLED, int(self.age) // 8)
        return still

    def ghosts(self, count: int, regions: Array, planes: Array, look: Array) -> Array:
        sums = np.zeros((3, count), f32)
        measure_outlines(regions, planes, look, sums)
        ghost = (sums[0] < _GHOST_STEP * sums[1]) & (sums[2] >= _GHOST_LENGTH)
        if not ghost.any():
            return np.zeros(regions.shape, bool)
        cells = np.empty_like(self.held)
        paint(regions, ghost.view(np.uint8), cells)
        return _grown(cells & self.held).view(bool)

    def overdue(self, rest_frames: int) -> Array:
        rested: Array = self.history[:, pace.REST] > rest_frames
        return rested

    def watch_scene(self, measures: Array, settled: Array, planes: Array, look: Array) -> None:
        """Count the reviews that find hardly anything where it used to be. A calm picture counts more."""
        matching, held, calm = (
            np.count_nonzero(each) / settled.size
            for each in (measures[:, cues.MATCH] > 0.7, self.held, settled)
        )
        usual = float(self.matching)
        kept = matching / usual if held > 0.05 and usual > 0.005 else 1
        if held > 0.8 or kept < _LOST_TEXTURE or (kept < _DOUBTED_TEXTURE and has_panned(planes, look)):
            self.astray += 3 if calm > 0.6 else 1
        else:
            self.astray[...] = 0
            self.matching += min(max(0.04, 4 / int(self.age)), 1) * (matching - usual)


def _grown(cells: Array) -> Array:
    return cv2.dilate(cells, _AROUND)
