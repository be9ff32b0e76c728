"""The analysis alone, on frames that are drawn together with their exact masks."""

from types import SimpleNamespace

import cv2
import numpy as np

from bgsub_app import Frame, Pipeline, Settings
from bgsub_app.model.bands import SERIAL
from bgsub_app.model.preprocessing import to_planes
from bgsub_app.sources.scenes import SceneSource
from bgsub_app.tracking.repair import Repair

SIZE = (256, 144)
with SceneSource("plain", size=SIZE, frames=1) as _scene:
    GROUND = next(_scene).image // 2
_COAT = cv2.resize(np.random.default_rng(0).integers(150, 255, (36, 64, 3), np.uint8), SIZE)


class Difference:
    """Stands in for the model: whatever differs from the empty scene is foreground, for good."""

    def __init__(self, empty, settings):
        self.empty, self.settings = empty, settings

    def apply(self, image, time=None):
        difference = np.maximum.reduce(cv2.split(cv2.absdiff(image, self.empty)))
        mask = cv2.morphologyEx((difference > 20) * np.uint8(255), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        return result_of(image, mask * np.float32(0.95 / 255))


def result_of(image, posterior):
    """What a model would give."""
    return SimpleNamespace(
        size=posterior.shape[::-1],
        working_planes=to_planes(image, posterior.shape[::-1], SERIAL),
        working_mask=(posterior > 0.5) * np.uint8(255),
        working_posterior=posterior,
        working_light=np.zeros((1, 1), np.uint8),
    )


def animal(image, x, y, width=10, height=7):
    """Draw an ellipse whose coat moves with it."""
    shape = np.zeros(image.shape[:2], np.uint8)
    centre, axes = (round(16 * x), round(16 * y)), (round(16 * width), round(16 * height))
    cv2.ellipse(shape, centre, axes, 0, 0, 360, 1, cv2.FILLED, shift=4)
    coat = cv2.warpAffine(_COAT, np.float32([[1, 0, x], [0, 1, y]]), SIZE, borderMode=cv2.BORDER_WRAP)
    cv2.copyTo(coat, shape, image)


def walker(start, end, y=100, slope=0.0):
    """A drawing of an animal that crosses the frame between two times."""

    def draw(image, time):
        if start <= time < end:
            x = SIZE[0] * (time - start) / (end - start)
            animal(image, x, y + slope * (x - 150))

    return draw


def film(drawings, times):
    """Each drawing paints on a frame, given its time."""
    for index, time in enumerate(times):
        image = GROUND.copy()
        for draw in drawings:
            draw(image, float(time))
        yield Frame(image, index, float(time))


def steady(seconds, fps=10, start=0):
    return start + np.arange(round(seconds * fps)) / fps


def analyse(drawings, times, empty=GROUND, **settings):
    """All steps, events, their spans, tracks and observations, and what was dismissed."""
    pipeline = Pipeline(subtractor=Difference(empty, Settings(**settings)))
    steps = [pipeline.process(frame) for frame in film(drawings, times)]
    records = [*steps, pipeline.flush()]
    events = [event for each in records for event in each.events]
    return SimpleNamespace(
        steps=steps,
        events=events,
        spans=[(round(event.start, 1), round(event.end, 1)) for event in events],
        tracks=[track for each in records for track in each.tracks],
        sightings=[seen for step in steps for seen in step.sightings],
        dismissed=pipeline.dismissed(),
        settings=pipeline.settings,
    )


def repaired(found):
    """The repair of what `analyse` found, and its observations."""
    tracklets = [each for track in found.tracks for each in track.tracklets]
    span = [(step.frame.index, step.frame.time) for step in (found.steps[0], found.steps[-1])]
    repair = Repair(tracklets, found.settings, SIZE, span)
    return repair, list(repair.apply(sorted(seen.observation for seen in found.sightings)))
