"""Generated scenes with exact ground truth: a street, a windy garden and a farmyard under passing clouds."""

from collections.abc import Callable, Iterator
from functools import partial

from bgsub_app.sources.base import Frame, Source
from bgsub_app.sources.scenes import road
from bgsub_app.sources.scenes.arena import ArenaSource
from bgsub_app.sources.scenes.night import NightSource
from bgsub_app.sources.scenes.places import PLACES
from bgsub_app.sources.scenes.scene import FPS, SIZE, PlaceMaker, Scene, SceneObject

__all__ = ["DEMOS", "SCENES", "Scene", "SceneObject", "SceneSource"]

SCENES = tuple(PLACES)


class SceneSource(Source):
    """The first `frames` frames of a scene. `scene` has their labels and objects."""

    def __init__(
        self,
        name: str,
        seed: int = 0,
        size: tuple[int, int] = SIZE,
        frames: int = 1500,
        place: PlaceMaker | None = None,
    ) -> None:
        super().__init__(f"demo:{name}", FPS, size, frames)
        self.scene = Scene(place or name, seed, size)

    def _frames(self, start: int) -> Iterator[Frame]:
        for index in range(start, self.frame_count or 0):
            yield Frame(self.scene.image(index), index, index / FPS)


DEMOS: dict[str, Callable[[], Source]] = {name: partial(SceneSource, name) for name in SCENES}
"""What `demo:NAME` opens: the scenes, and the tutorials' footage."""
DEMOS |= {
    "night": NightSource,
    "arena": ArenaSource,
    "road": partial(SceneSource, "road", size=road.SIZE, frames=road.FRAMES, place=road.road),
}
