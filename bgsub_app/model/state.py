"""What the stages of the model share: all that has been learned, and the frame that is passing through."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from bgsub_app.images import Array
from bgsub_app.model import channels
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.illumination import Light
from bgsub_app.model.mixture import NOMINAL_INTERVAL, Mixture
from bgsub_app.model.stabilise import Shift
from bgsub_app.model.weights import Weights
from bgsub_app.settings import Settings
from bgsub_kernels import cells, features, mixture_state
from bgsub_kernels.cells import cell_shape
from bgsub_kernels.tiles import all_tiles

RATIO = "ratio"  # its name in `Model.cache`


def _seconds() -> Array:
    return np.zeros(())


@dataclass
class Scene:
    """What the refined model knows of one view, beside the mixture. Arrays are over cells of 2 x 2 pixels."""

    background: Array
    """Over pixels, as `Mixture.background` gives it."""
    baselines: Array
    history: Array
    foreground: Array
    """Uint8: 1 where the last frame was kept from learning."""
    rest: Array
    """The seconds for which each cell has been kept from learning."""
    displaced: Array
    """`[field, y, x]`: the Y, Cb and Cr that a resting object hid, and the age at which it did, or 0."""
    grown: Array
    """Uint8: not 0 where the background itself seems to be an object; see `bgsub_kernels.growth`."""
    age: Array = field(default_factory=_seconds)
    changed_for: Array = field(default_factory=_seconds)
    """For how long the camera has seemed to show something else."""

    @classmethod
    def of(cls, background: Array, samples: int = 1) -> Self:
        height, width = cell_shape(background)
        baselines = np.zeros((height, cells.BASELINES, width), np.float32)
        history = np.zeros((height, cells.HISTORY, width), np.float32)
        even = np.pad(
            background[:, :3], [(0, len(background) % 2), (0, 0), (0, background.shape[2] % 2)], "edge"
        )
        history[:, :3] = (even[::2].astype(np.float32) + even[1::2]).reshape(height, 3, width, 2).sum(3) / 4
        history[:, cells.SAMPLES] = samples
        rest = np.zeros((height, width), np.float32)
        foreground, grown = rest.astype(np.uint8), rest.astype(np.uint8)
        return cls(background, baselines, history, foreground, rest, np.stack([rest] * 4), grown)

    def is_due(self, period: float, interval: float) -> bool:
        """True for one frame in each `period` seconds, given the `interval` between frames."""
        return float(self.age) % period < interval

    def forget_motion(self) -> None:
        """Keep only the background's own motion, which is about as large as its baseline difference."""
        self.rest[...] = self.grown[...] = 0
        for mean in (cells.RECENT_MOTION, cells.FLICKER):
            self.history[:, mean] = self.baselines[:, cells.DIFFERENCE]


class Learned(NamedTuple):
    mixture: Mixture
    scene: Scene | None

    @classmethod
    def of(cls, planes: Array, color: bool, settings: Settings) -> Self:
        """A model that knows one picture. A refined model takes grey as colour without chroma."""
        mixture = Mixture.of(planes, settings, color or settings.refine)
        return cls(mixture, Scene.of(mixture.background(settings)) if settings.refine else None)

    def trust(self, frames: int, sigma: int) -> None:
        """Count the one picture that a new model knows as the mean of so many frames, with such a spread."""
        self.mixture.frames[...] = frames
        mixture_state.set_sigma(self.mixture.state, sigma)
        if self.scene:
            self.scene.background[:, 3] = 4 * sigma
            self.scene.history[:, cells.SAMPLES] = frames
            # Against a baseline of 0, the faintest trace of compression would be an object.
            self.scene.baselines[:, cells.DIFFERENCE] = sigma / 2
            self.scene.baselines[:, cells.CHROMA] = sigma / 6

    def mature(self, pixels: Array, age: float) -> None:
        """Count the scene as so old, and some pixels as long known, so that no object there is learned."""
        if self.scene:
            self.scene.age[...] = max(float(self.scene.age), age)
            rows, columns = np.nonzero(pixels[::2, ::2])
            self.scene.history[rows, cells.SAMPLES, columns] = 8 * cells.YOUNG


@dataclass
class Model:
    """The settings in force, and what carries over from one frame to the next."""

    settings: Settings
    bands: Bands
    weights: Weights
    learned: Learned
    former: Learned | None = None
    """What was known before the view changed, in case it comes back."""
    cache: Buffers = field(default_factory=Buffers)
    """The likelihood ratios and the network's activations, which quiet tiles keep from frame to frame."""
    buffers: Buffers = field(default_factory=Buffers)

    @property
    def mixture(self) -> Mixture:
        return self.learned.mixture

    @property
    def scene(self) -> Scene:
        assert self.learned.scene, "only the refined model's stages ask for it"
        return self.learned.scene

    def background_for(self, frame: "WorkingFrame") -> Array:
        """The background, as blurred as stabilising has made the frame."""
        return self.scene.background if frame.blurred is None else frame.blurred

    def measures(self) -> Array:
        """The array for a frame's measures."""
        height, width = self.scene.rest.shape
        return self.buffers.get("measures", (height, cells.MEASURES, width))


@dataclass
class WorkingFrame:
    """One frame on its way through the stages, each of which fills in its own fields."""

    original: Array
    """Uint8 planes `[y, channel, x]`, as the frame came."""
    interval: float = NOMINAL_INTERVAL
    """Seconds since the frame before."""
    planes: Array = field(init=False)
    """The planes, stabilised and in the background's light."""
    shift: Shift = 0.0, 0.0
    blurred: Array | None = None
    """The background as blurred as the frame, if there is a shift."""
    light: Light | None = None
    tiles: Array = field(init=False)
    """The map of active tiles, as `bgsub_kernels.tiles` describes. At first all count as changed."""
    ratio: Array = field(init=False)
    """Each pixel's int16 log-likelihood ratio."""
    measures: Array = field(init=False)
    features: Array = field(init=False)
    outputs: Array = field(init=False)
    """The network's log-odds over cells. They and its `features` are in the form of `channels`."""
    log_odds: Array = field(init=False)
    """Each pixel's int16 log-odds of foreground, in the frame as it came."""

    def __post_init__(self) -> None:
        self.planes, self.tiles = self.original, all_tiles(*cell_shape(self.original))

    def feature(self, name: str) -> Array:
        """One of the network's inputs, as float32 over cells."""
        return channels.values(self.features, features.NAMES.index(name), self.measures.shape[2])

    def output(self, which: int) -> Array:
        """One of the network's outputs, as float32 over cells."""
        return channels.values(self.outputs, which, self.measures.shape[2])
