"""Where a frame's time goes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from time import perf_counter
from typing import NamedTuple

from bgsub_app.images import Array
from bgsub_app.model.bands import Bands
from bgsub_app.model.bare import Bare
from bgsub_app.model.intake import Kind
from bgsub_app.model.refined import Refined
from bgsub_app.model.result import Result
from bgsub_app.settings import Settings


class Stages(NamedTuple):
    seconds: dict[str, float]
    """For a frame, by stage."""
    least_bytes: int
    """What a frame must move: itself, one component, the rows that learn (there and back), and the mask."""


def time_stages(images: Sequence[Array], settings: Settings) -> Stages:
    """Run the steps of `Subtractor.apply` over the pictures, and time them on the second half."""
    totals: dict[str, float] = defaultdict(float)

    @contextmanager
    def timed(stage: str) -> Iterator[None]:
        start = perf_counter()
        yield
        totals[stage] += perf_counter() - start

    kind, first_timed = Kind.of(images[0]), len(images) // 2
    with closing(Bands(settings.threads)) as bands:
        engine = (Refined if settings.refine else Bare)(
            kind.planes(images[0], settings.scale, bands), kind.color, settings
        )
        for index, image in enumerate(images):
            if index == first_timed:
                totals.clear()
            with timed("convert"):
                planes = kind.planes(image, settings.scale, bands)
            with timed("steady"):
                engine.see(planes, settings, bands)
            with timed("score"):
                log_odds = engine.score(settings, bands)
            with timed("learn"):
                if settings.learning_rate > 0:
                    engine.learn(settings, bands)
            with timed("mask"):
                mask = Result(log_odds, kind.size, settings.threshold).mask
    state = engine.mixture.state
    learning = state[engine.mixture.turn(settings)[0]].nbytes if settings.learning_rate > 0 else 0
    seconds = {stage: total / (len(images) - first_timed) for stage, total in totals.items()}
    return Stages(seconds, image.nbytes + state[:, 0].nbytes + 2 * learning + mask.nbytes)
