"""Places that keep changing though nothing comes or goes: clocks, tickers, screens, lamps and webs."""

from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np

from bgsub_app.analysis.regions import Box, Point, Region, find_regions
from bgsub_app.analysis.segmentation import Segmentation
from bgsub_app.analysis.working import WorkingFrame
from bgsub_app.images import Array

SAMPLE_INTERVAL = 0.25  # seconds
CELL = 2  # working pixels: the side of a cell of the map
SPREAD = np.ones((5, 5), np.uint8)  # working pixels: one digit's strokes are not the next one's
CHANGE_LEVELS = 20  # grey levels, since the pixel's last change
STARK_LEVELS = 60  # grey levels: lettering changes by more, and rippling water by less
LEAST_SAMPLES = 12  # before a place can be told from a slow passer-by
RATE_MEMORY = 40  # samples: longer than anything takes to pass
RECURRING_MEMORY = 240  # samples: a minute of video
RECURRING_CHANGES = 3.5  # a thing that comes and goes changes a pixel twice; this takes a second time
FLASH_CHANGES = 1.4  # what a flash counts for, so that the third makes a place
LEAST_RATE = 0.04  # of the samples: if foreground changes less often, the model has the place in hand
BUSY_RATE = 0.3  # of the samples: a person who stays changes most of their pixels less often
CONTINUAL_RATE = 0.6  # of the samples: more than the busiest lane of a road changes in
DISPLAY_FILL = 0.9  # of its enclosing rectangle: more than an ellipse, a person or a tree fills
STRIP_FILL = 0.7  # the same for a line of text, whose edges are ragged
STRIP_ASPECT = 8  # length over height: longer than any body
LEAST_DISPLAY = 0.01  # share of the frame: any smaller blob looks like a rectangle
MOST_DISPLAY = 0.3  # share of the frame: a larger one is water, or the whole picture shaking
SCREEN_SIDE = 0.5  # of the frame's width and height: a longer patch of gentle change may be a river
DISPLAY_JOIN = np.ones((7, 7), np.uint8)  # cells: the space between two words
INSIDE_SHARE = 0.75  # of a region's pixels
LINE_REACH = 8  # times a digit's height: how far along a line of text its neighbours may be


class Unrest(IntEnum):
    """How surely a place changes by itself. The surer, the more a thing there must do to be an object."""

    NONE = 0
    RECURRING = 1
    """It has changed several times, by flashes or with nothing passing: a clock, a lamp, a web."""
    BUSY = 2
    """A rectangle that changes often, and not because things travel through: a screen."""
    CONTINUAL = 3
    """A rectangle that changes all the time, whatever the cause: a ticker, a running picture."""


class PlaceMap:
    """Learns each place's `Unrest` from how often it changes, and forgets it when it is quiet."""

    def __init__(self, frame: WorkingFrame) -> None:
        self._size, self._format = frame.size, _format(frame)
        self._samples, self._idle_samples, self._time = 0, 0, frame.time
        self._reference, self._foreground = frame.picture(), frame.mask
        shape = frame.mask[::CELL, ::CELL].shape
        self._recurrences, self._local_rate, self._rate, self._stark_rate = np.zeros((4, *shape), np.float32)
        self._unrest, self._ignored = np.zeros((2, *shape), np.uint8)
        self._is_calm = True

    @property
    def is_young(self) -> bool:
        return self._samples < LEAST_SAMPLES

    def fits(self, frame: WorkingFrame) -> bool:
        return _format(frame) == self._format

    def is_due(self, frame: WorkingFrame) -> bool:
        return abs(frame.time - self._time) >= SAMPLE_INTERVAL - frame.interval / 2

    def sample(self, frame: WorkingFrame, threads: Sequence[Box], travellers: Sequence[Box]) -> None:
        """Learn from a frame, given the boxes of thin things that stay, and of things that travel."""
        foreground = frame.mask | self._foreground
        self._time, self._foreground = frame.time, frame.mask
        self._idle_samples = 0 if foreground.any() else self._idle_samples + 1
        if self._idle_samples > RATE_MEMORY:  # an empty scene then costs nothing
            self._recurrences *= 1 - 1 / RECURRING_MEMORY
            self._unrest[(self._unrest == Unrest.RECURRING) & (self._recurrences < RECURRING_CHANGES)] = 0
            return
        picture = frame.picture()
        difference = np.maximum.reduce(cv2.split(cv2.absdiff(picture, self._reference)))
        cv2.copyTo(picture, (difference > CHANGE_LEVELS).view(np.uint8), self._reference)
        anywhere, local = _cells(difference), (_cells(difference & foreground) > CHANGE_LEVELS).view(np.uint8)
        in_view = np.ones_like(local)
        for window in (_window(box, frame, len(SPREAD)) for box in travellers):
            local[window] = in_view[window] = 0

        self._samples += 1
        for rate, levels in (self._rate, CHANGE_LEVELS), (self._stark_rate, STARK_LEVELS):
            cv2.accumulateWeighted(
                (anywhere > levels).view(np.uint8), rate, 1 / min(self._samples, RATE_MEMORY)
            )
        cv2.accumulateWeighted(local, self._local_rate, 1 / RATE_MEMORY, in_view)
        self._recurrences *= 1 - 1 / RECURRING_MEMORY
        for window in (_window(box, frame, len(SPREAD)) for box in threads):
            self._recurrences[window] += local[window]
            local[window] = 0  # once, where boxes overlap
        self._classify()

    def add_flash(self, box: Box, frame: WorkingFrame) -> None:
        """Learn from a thing that went or changed within this box in one step, and has never moved."""
        self._recurrences[_window(box, frame, CELL)] += FLASH_CHANGES

    def extend(self, box: Box, frame: WorkingFrame) -> None:
        """Count a box as part of the place that it is in line with."""
        window = _window(box, frame, CELL)
        self._recurrences[window] = np.maximum(self._recurrences[window], RECURRING_CHANGES + FLASH_CHANGES)

    def unrest(self, regions: Segmentation) -> Array:
        """For each region, the highest level of `Unrest` that most of it lies in."""
        if self._is_calm:
            return np.zeros(len(regions), int)
        up_to = regions.tally(self._unrest, CELL, len(Unrest)).cumsum(1)
        return np.asarray((up_to > (1 - INSIDE_SHARE) * up_to[:, -1:]).argmax(1))

    def is_in_line(self, region: Region, frame: WorkingFrame) -> bool:
        """Whether a region is beside a place that is in use, as a clock's hours are beside its seconds."""
        if self._is_calm:
            return False
        left, top, width, height = region.box
        line = _window((left - LINE_REACH * height, top, width + 2 * LINE_REACH * height, height), frame)
        return bool(np.minimum(self._unrest[line], self._ignored[line]).all(axis=0).any())

    def hides(self, point: Point) -> bool:
        """Whether a point of the input lies where so much changes that a passer-by cannot be made out."""
        height, width = self._unrest.shape
        x, y = point[0] / self._size[0] * width, point[1] / self._size[1] * height
        return 0 <= x < width and 0 <= y < height and bool(self._unrest[int(y), int(x)] >= Unrest.BUSY)

    def mark(self, region: Region, frame: WorkingFrame) -> None:
        """Note that a region was ignored for where it is."""
        window = _window(region.box, frame, len(SPREAD))
        self._ignored[window] |= self._unrest[window]

    def boxes(self) -> tuple[Box, ...]:
        """The places in which something was ever ignored, in the input's pixels."""
        marked = cv2.morphologyEx((self._ignored > 0) * np.uint8(255), cv2.MORPH_CLOSE, DISPLAY_JOIN)
        return tuple(region.box for region in find_regions(marked, marked, self._size))

    def _classify(self) -> None:
        # A known display is given up only at the lower rate, or it would lapse in each gap between words.
        least = np.where((self._unrest == Unrest.CONTINUAL) & (not self.is_young), BUSY_RATE, CONTINUAL_RATE)
        busy, stark = self._local_rate >= BUSY_RATE, self._stark_rate >= least
        recurring = (self._recurrences >= RECURRING_CHANGES) | (stark & (self._local_rate >= LEAST_RATE))
        self._unrest = (recurring | busy).view(np.uint8)
        continual = _displays(stark) + _displays(self._rate >= least, SCREEN_SIDE)
        for level, outlines in (Unrest.BUSY, _displays(busy)), (Unrest.CONTINUAL, continual):
            for outline in outlines:
                cv2.fillConvexPoly(self._unrest, outline, (int(level),))
        self._is_calm = not self._unrest.any()


def _format(frame: WorkingFrame) -> tuple[object, ...]:
    return frame.size, frame.mask.shape, frame.image.ndim


def _cells(levels: Array) -> Array:
    """The highest value in and around each cell."""
    return np.ascontiguousarray(cv2.dilate(levels, SPREAD)[::CELL, ::CELL])


def _window(box: Box, frame: WorkingFrame, margin: int = 0) -> tuple[slice, ...]:
    rows, columns = frame.window(box, margin)
    return slice(rows.start // CELL, -(-rows.stop // CELL)), slice(
        columns.start // CELL, -(-columns.stop // CELL)
    )


def _displays(where: Array, longest: float = 1.0) -> list[Array]:
    """The outlines of those parts of a boolean map that have the shape and size of a display."""
    joined = cv2.morphologyEx(where.view(np.uint8), cv2.MORPH_CLOSE, DISPLAY_JOIN)
    found = []
    for border in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        outline = cv2.convexHull(border)
        area, (_, _, width, height) = cv2.contourArea(outline), cv2.boundingRect(outline)
        is_short = width <= longest * where.shape[1] and height <= longest * where.shape[0]
        short, long = sorted(cv2.minAreaRect(outline)[1])
        is_rectangle = area >= (STRIP_FILL if long >= STRIP_ASPECT * short else DISPLAY_FILL) * short * long
        if is_short and is_rectangle and LEAST_DISPLAY <= area / where.size <= MOST_DISPLAY:
            found.append(outline)
    return found
