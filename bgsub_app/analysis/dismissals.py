"""What changed in the picture but made no event: how often, why, and a few pictures."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2

from bgsub_app.analysis.analyser import Analyser, Step
from bgsub_app.analysis.pictures import thumbnail
from bgsub_app.analysis.regions import Box, Region, find_regions, overlap
from bgsub_app.images import Array

Reason = Literal["light", "in_place", "too_brief", "too_small"]

REASONS: dict[Reason, str] = {
    "light": "Changes of light",
    "in_place": "Changes in place, such as clocks, screens and blinking lights",
    "too_brief": "Too brief, such as insects and flashes",
    "too_small": "Too small, such as specks and snow",
}

EXAMPLES = 4  # for each reason
EPISODE_GAP = 2.0  # seconds: dismissals closer than this count once, or a shower would count each drop
PICTURE_GAIN = 1.2  # an episode's picture gives way only to a thing so much larger, which keeps copying rare
SIZEABLE = 0.003  # share of the frame: larger than a drop, so it may have been a visitor
SAMPLE_INTERVAL = 0.25  # seconds between looks for light and for small things
LEAST_LIGHT = 0.005  # share of the frame: a smaller change of light is not worth a mention
BRIEF_PER_EVENT = 100  # with more sizeable but brief things for each event, the frame rate is suspect


@dataclass(frozen=True)
class Dismissal:
    """A stretch of time, in seconds, in which things were set aside for one reason.

    The largest of them was within `box` at `time`. `thumbnail` is that frame, small, in BGR.
    """

    reason: Reason
    start: float
    end: float
    time: float
    box: Box
    thumbnail: Array = field(repr=False, compare=False)


@dataclass(frozen=True)
class Dismissed:
    """All that a pipeline has set aside.

    Attributes:
        counts: For each reason, the number of separate stretches of time.
        examples: Those with the largest things, up to four for each reason.
        places: The boxes, in the input's pixels, that were learned to change in place.
        suggests_time_lapse: Sizeable things came, but nearly all too briefly, as in a time-lapse that
            is stored at playing speed.
    """

    counts: dict[Reason, int] = field(default_factory=lambda: dict.fromkeys(REASONS, 0))
    examples: tuple[Dismissal, ...] = ()
    places: tuple[Box, ...] = ()
    suggests_time_lapse: bool = False


@dataclass(frozen=True)
class Glimpse:
    """A thing that covers `share` of the frame `image`, within `box`. Without a frame it is only counted."""

    time: float
    box: Box
    share: float
    image: Array | None


@dataclass(eq=False)
class _Episode:
    start: float
    end: float
    share: float = 0.0
    example: Dismissal | None = None


class DismissalLog:
    """Counts dismissals, and keeps the most prominent, in a fixed amount of memory."""

    def __init__(self) -> None:
        self._counts = dict.fromkeys(REASONS, 0)
        self._latest: dict[Reason, _Episode] = {}
        self._kept: dict[Reason, list[_Episode]] = {reason: [] for reason in REASONS}
        self._sizeable_but_brief = 0

    def add(self, reason: Reason, start: float, end: float, glimpse: Glimpse) -> None:
        episode = self._latest.get(reason)
        if not episode or max(start - episode.end, episode.start - end) > EPISODE_GAP:
            episode = self._latest[reason] = _Episode(start, end)
            self._counts[reason] += 1
        episode.start, episode.end = min(episode.start, start), max(episode.end, end)
        self._sizeable_but_brief += reason == "too_brief" and glimpse.share >= SIZEABLE
        others = [kept for kept in self._kept[reason] if kept is not episode][:EXAMPLES]
        to_beat = max([PICTURE_GAIN * episode.share, *(kept.share for kept in others[EXAMPLES - 1 :])])
        if glimpse.image is not None and glimpse.share > to_beat:
            episode.share = glimpse.share
            episode.example = Dismissal(
                reason, start, end, glimpse.time, glimpse.box, thumbnail(glimpse.image)
            )
            self._kept[reason] = sorted([*others, episode], key=lambda kept: -kept.share)[:EXAMPLES]

    def summary(self, places: tuple[Box, ...], events: int) -> Dismissed:
        examples = (
            replace(kept.example, start=kept.start, end=kept.end)
            for episodes in self._kept.values()
            for kept in sorted(episodes, key=lambda kept: kept.start)
            if kept.example
        )
        is_suspect = self._sizeable_but_brief > BRIEF_PER_EVENT * events
        return Dismissed(dict(self._counts), tuple(examples), places, is_suspect)


class UntrackedChanges(Analyser):
    """Logs what never reaches the tracker: changes of light, and regions under `min_area`."""

    def __init__(self, log: DismissalLog) -> None:
        self._log, self._time = log, -math.inf

    def update(self, step: Step) -> None:
        if abs(step.frame.time - self._time) < SAMPLE_INTERVAL - step.interval / 2:
            return
        self._time, result = step.frame.time, step.result
        if any(seen.moving for seen in step.objects):  # shadows and loose pieces belong to an event
            return
        light, mask = result.working_light, result.working_mask
        if cv2.countNonZero(light) >= LEAST_LIGHT * light.size:
            self._add("light", find_regions(light, light, result.size, LEAST_LIGHT), step)
        largest = step.settings.min_area * math.prod(result.size)
        self._add(
            "too_small", [each for each in find_regions(mask, mask, result.size) if each.area < largest], step
        )

    def _add(self, reason: Reason, regions: list[Region], step: Step) -> None:
        apart = (each for each in regions if not any(overlap(each.box, seen.box) for seen in step.objects))
        if region := next(apart, None):
            time, share = step.frame.time, region.area / math.prod(step.result.size)
            self._log.add(reason, time, time, Glimpse(time, region.box, share, step.frame.image))
