"""Generated scenes with exact ground truth: a street, a windy garden and a farmyard under passing clouds."""

from collections.abc import Iterator

from bgsub_app.sources.base import Frame, Source
from bgsub_app.sources.scenes.places import PLACES
from bgsub_app.sources.scenes.scene import FPS, SIZE, Scene, SceneObject

__all__ = ["SCENES", "Scene", "SceneObject", "SceneSource"]

SCENES = tuple(PLACES)


class SceneSource(Source):
    """The first `frames` frames of a scene. `scene` has their labels and objects."""

    def __init__(self, name: str, seed: int = 0, size: tuple[int, int] = SIZE, frames: int = 1500) -> None:
        super().__init__(f"demo:{name}", FPS, size, frames)
        self.scene = Scene(name, seed, size)

    def _frames(self, start: int) -> Iterator[Frame]:
        for index in range(start, self.frame_count or 0):
            yield Frame(self.scene.image(index), index, index / FPS)
