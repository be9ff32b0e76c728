"""Where a frame's time goes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from time import perf_counter
from typing import NamedTuple

from bgsub_app.images import Array
from bgsub_app.model.stages import Stage
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.settings import Settings


class Timings(NamedTuple):
    seconds: dict[str, float]
    """For a frame, by stage. "Other" is converting the frame and making the mask."""
    least_bytes: int
    """What a frame must move: itself, one component, the rows that learn (there and back), and the mask."""


def time_stages(images: Sequence[Array], settings: Settings) -> Timings:
    """Run a subtractor over the pictures, and time its stages on the second half."""
    totals: dict[str, float] = defaultdict(float)
    models: list[Model] = []

    def timed(name: str, stage: Stage, model: Model, frame: WorkingFrame) -> None:
        start = perf_counter()
        stage(model, frame)
        totals[name] += perf_counter() - start
        models[:] = [model]

    first_timed = len(images) // 2
    with Subtractor(settings) as subtractor:
        subtractor.stages = {name: partial(timed, name, stage) for name, stage in subtractor.stages.items()}
        for index, image in enumerate(images):
            if index == first_timed:
                totals.clear()
                start = perf_counter()
            mask = subtractor.apply(image).mask
        totals["other"] = perf_counter() - start - sum(totals.values())
    mixture = models[0].mixture
    learning = mixture.state[mixture.turn(settings).rows].nbytes if settings.learning_rate > 0 else 0
    seconds = {stage: total / (len(images) - first_timed) for stage, total in totals.items()}
    return Timings(seconds, image.nbytes + mixture.state[:, 0].nbytes + 2 * learning + mask.nbytes)
