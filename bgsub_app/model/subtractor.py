"""The public model: frames in, probabilities out."""

import math
import os
from collections.abc import Iterable, Mapping
from copy import copy, deepcopy
from typing import Any, Literal, NamedTuple, Self

import cv2
import numpy as np

from bgsub_app.errors import BgsubError, ImageError, SettingsError
from bgsub_app.images import Array, Picture, checked, to_bgr8
from bgsub_app.model import stored
from bgsub_app.model.bands import Bands
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.color import ColorModel
from bgsub_app.model.context import lighting
from bgsub_app.model.decision import decide
from bgsub_app.model.explanation import Explanation, explain
from bgsub_app.model.growth import YOUTH
from bgsub_app.model.hindsight import empty_scene, hidden_places
from bgsub_app.model.mixture import NOMINAL_INTERVAL
from bgsub_app.model.preprocessing import FrameFormat, working_size
from bgsub_app.model.result import Result
from bgsub_app.model.sleepers import without_sleepers
from bgsub_app.model.stages import BARE, REFINED, Order, Stage, default_stages
from bgsub_app.model.state import Learned, Model, WorkingFrame
from bgsub_app.model.weights import Weights
from bgsub_app.settings import Settings
from bgsub_app.storage import AnyPath
from bgsub_kernels.cells import cell_shape
from bgsub_kernels.fastmath import LOG_ODDS_UNIT
from bgsub_kernels.tiles import all_tiles

Layer = Literal["luma", "background_likelihood", "foreground_likelihood", "spread"]

# A pause counts as no more than this many of the intervals before it, or one second: nothing was seen in it.
_LONGEST_PAUSE = 4
# Grey levels. A warm start's first spread; with a first frame's, objects in the samples would be learned.
_WARM_SIGMA = 3
# The empty scene counts as this many frames. With more, the samples would not teach what is restless.
_WARM_FRAMES = 4
# Seconds that each sample of a warm start counts for.
_WARM_INTERVAL = 0.16


class _Before(NamedTuple):
    """All that a frame changes before it is learned. A change of scene replaces arrays, and alters none."""

    format: FrameFormat
    model: Model | None
    time: float | None
    interval: float
    changed_for: float

    @classmethod
    def of(cls, format_: FrameFormat, model: Model | None, time: float | None, interval: float) -> Self:
        scene = model.learned.scene if model else None
        return cls(format_, copy(model), time, interval, float(scene.changed_for) if scene else 0)


class Subtractor:
    """Learns the background of one video and gives each pixel's probability of being foreground.

    The first stage is Bayes' rule on a Gaussian or a mixture for each pixel (Prince, *Computer Vision:
    Models, Learning, and Inference*, chapters 6 and 7). With `refine`, a network weighs that in context.

    A frame is learned when the next one comes, so until then `rescore` and `explain` see the model that
    scored it. One thread at a time may use a subtractor. It can be copied and pickled.

    Parameters
    ----------
    settings
        The defaults if None.
    stages
        Steps that replace the model's own, by name, as from `model.stages.stages_with`.
    **changes
        Fields of `Settings`. `color_model` may also be a `ColorModel`.

    Attributes
    ----------
    stages
        All of the model's steps by name, as `bgsub_app.model.stages` describes.
    """

    _format: FrameFormat | None
    _model: Model | None
    _image: Picture | None
    _frame: WorkingFrame | None
    """The last frame, from when it has been scored until it has been learned."""
    _time: float | None
    _before: _Before | None

    def __init__(
        self, settings: Settings | None = None, *, stages: Mapping[str, Stage] | None = None, **changes: Any
    ) -> None:
        taught = changes.pop("color_model") if isinstance(changes.get("color_model"), ColorModel) else None
        self.color_model: ColorModel | None = None
        self.stages = default_stages()
        for name, stage in (stages or {}).items():
            if name not in self.stages:
                raise SettingsError(f"there is no stage {name!r}; the stages are {', '.join(self.stages)}")
            self.stages[name] = stage
        self._settings, self._bands, self._weights = Settings(), Bands(), Weights.load()
        self.reset()
        self.settings = (settings or Settings()).replace(**changes)
        self.color_model = taught or self.color_model

    @property
    def settings(self) -> Settings:
        """Setting these acts on the next `apply` or `rescore`."""
        return self._settings

    @settings.setter
    def settings(self, new: Settings) -> None:
        old, self._before = self._settings, None
        weights = Weights.load(new.weights or None) if new.weights != old.weights else self._weights
        if new.color_model != old.color_model:
            self.color_model = ColorModel.load(new.color_model) if new.color_model else None
        if new.threads != old.threads:
            self._bands.close()
            self._bands = Bands(new.threads)
        self._settings, self._weights = new, weights
        if self._model:
            self._model.settings, self._model.weights, self._model.bands = new, weights, self._bands
        if self._format and _structure(new) != _structure(old):
            self._rebuild(self._format, old)
        elif self._frame and _evidence(new) != _evidence(old):
            self._frame.tiles = all_tiles(*cell_shape(self._frame.planes))

    def apply(self, image: Picture, time: float | None = None, *, tentative: bool = False) -> Result:
        """Score the next frame.

        Parameters
        ----------
        image
            Height x width x 3 (BGR) or height x width (grey), uint8 or uint16, and like the frames before it.
            A frame's `picture` is quicker than its `image`.
        time
            In seconds, from any origin. All durations follow it. Without it, frames are 1/25 s apart.
        tentative
            Whether `retract` may follow. No part of such a frame is skipped as quiet.
        """
        image = checked(image)
        if self._format is None or self._settings.model == "none":
            self._format = FrameFormat.of(image)
        self._format.check(image)
        self._learn(self._model)
        self._before = (
            _Before.of(self._format, self._model, self._time, self._interval) if tentative else None
        )
        if tentative and self._model:
            self._model.cache = Buffers()
        window = self._format.window
        if self._settings.learning_rate > 0 and window and not window.holds(np.asarray(image)):
            self._format, self._model = FrameFormat.of(image), None
        self._advance(time)
        self._prepare(self._format, image)
        return self.rescore()

    def retract(self) -> None:
        """Take back a tentative `apply`, so that the frames before that one can still be given."""
        if before := self._before:
            self._format, self._model, self._time, self._interval, changed_for = before
            if self._model and self._model.learned.scene:
                self._model.scene.changed_for[...] = changed_for
            self._image = self._frame = self._before = None

    def rescore(self) -> Result:
        """The last frame again, under the present settings. Nothing is learned."""
        if self._format is None or self._image is None:
            raise BgsubError("there is no frame to score yet")
        check_evidence(self)
        moving = light = None
        if self._model and (frame := self._frame):
            self._run(self._order.score, self._model, frame)
            moving = frame.log_odds
            light = lighting(self._model, frame) if self._settings.refine else None
        self._final = decide(moving, self._color_ratio(self._format, self._image), self._settings)
        scale = self._settings.scale
        planes = self._frame.original if self._frame else self._format.planes(self._image, scale, self._bands)
        return Result(self._final, self._format.size, self._settings.threshold, light, planes)

    def warm_start(
        self, images: Iterable[Picture], others: Iterable[Picture] = (), lead: Iterable[Picture] = ()
    ) -> None:
        """Start afresh from the empty scene that frames sampled across a recording show between them.

        Parameters
        ----------
        images
            Frames like those to come.
        others
            More frames, from another time or file, that may show what is hidden in all of `images`. A frame
            of another scene or size is passed over.
        lead
            Frames that lead up to the next one, to be learned last. They play no part in the empty scene.
        """
        self.reset()
        samples, scale = [], self._settings.scale
        for image in map(checked, images):
            self._format = self._format or FrameFormat.of(image)
            self._format.check(image)
            samples.append(self._format.planes(image, scale, self._bands))
        if self._format is None or self._settings.model == "none":
            return
        format_ = self._format
        more = [
            format_.planes(image, scale, self._bands) for image in map(checked, others) if format_.fits(image)
        ]
        leading = [format_.planes(image, scale, self._bands) for image in map(checked, lead)]
        found = empty_scene(samples, more, self._bands)
        scene = (
            without_sleepers(found, [*samples, *more], self._settings) if self._settings.population else found
        )
        # A young model learns a little of everything, and so would wear away an object that rests all along.
        hidden = hidden_places(samples, leading, scene) | (scene != found).any(1)
        pictures = [np.where(hidden[:, None], scene, each) for each in (*samples, *leading)]
        model = self._model = self._new_model(scene, self._format)
        model.learned.trust(min(len(samples), _WARM_FRAMES), _WARM_SIGMA)
        # A bright sample must not start the model afresh.
        prepare = [name for name in self._order.prepare if name not in ("scene change", "tiles")]
        for planes in pictures:
            self._run(
                [*prepare, *self._order.score, *self._order.learn],
                model,
                WorkingFrame(planes, _WARM_INTERVAL),
            )
            if model.learned.scene:
                model.scene.forget_motion()
        model.learned.mature(hidden, YOUTH)

    def reset(self) -> None:
        """Forget the video; the next frame may be of any size."""
        self._format = self._model = self._image = self._frame = self._time = self._before = None
        self._interval = NOMINAL_INTERVAL

    def background(self) -> Array:
        """The scene without its foreground, as a picture like the frames."""
        format_, model = self._learned()
        return format_.picture(model.mixture.background(self._settings))

    def layer(self, name: Layer) -> Array:
        """At the working size: the last frame's luma as scored, a log density, or luma's spread."""
        mixture = self._learned()[1].mixture
        if name == "spread":
            return np.maximum(mixture.background(self._settings)[:, 3] / np.float32(4), self._settings.noise)
        planes = self._frame.planes if self._frame else mixture.background(self._settings)[:, :3].copy()
        if name == "luma":
            return planes[:, 0].copy()
        foreground = np.full(planes[:, 0].shape, mixture.foreground_likelihood(), np.float32)
        if name == "foreground_likelihood":
            return foreground
        return foreground - mixture.score(planes, self._settings, self._bands) / np.float32(LOG_ODDS_UNIT)

    def explain(self, x: int, y: int) -> Explanation:
        """Each term behind the last result, at the working pixel that holds input pixel (x, y)."""
        (format_, model), frame = self._learned(), self._frame
        if frame is None or not hasattr(frame, "log_odds"):
            raise BgsubError("there is no scored frame to explain yet")
        width, height = format_.size
        if not (0 <= x < width and 0 <= y < height):
            raise ImageError(f"pixel ({x}, {y}) is outside the {width}x{height} frame")
        rows, columns = frame.log_odds.shape
        at = int((x + 0.5) * columns / width), int((y + 0.5) * rows / height)
        return explain(model, frame, self._final, *at, has_color=self.color_model is not None)

    def save(self, path: AnyPath) -> None:
        """Store the settings and all that has been learned."""
        format_, model = self._learned()
        model = deepcopy(model, {id(self._bands): self._bands})
        self._learn(model)
        files = {"weights": self._settings.weights, "color_model": self._settings.color_model}
        found = {key: os.path.realpath(name) for key, name in files.items() if name and name != "skin"}
        header = stored.Header(
            settings=self._settings.replace(**found), frames=format_, interval=self._interval
        )
        stored.write(path, header, model.learned, model.former, model.cache)

    @classmethod
    def load(cls, path: AnyPath, settings: Settings | None = None) -> Self:
        """A subtractor that goes on where the saved one stopped, under its settings or the given ones."""
        header, learned, former, cache = stored.read(path)
        loaded = cls(header.settings, **({"weights": None, "color_model": None} if settings else {}))
        loaded._format, loaded._interval = header.frames, header.interval
        loaded._model = Model(loaded._settings, loaded._bands, loaded._weights, learned, former, cache)
        loaded.settings = settings or header.settings
        return loaded

    def close(self) -> None:
        """End the threads now, rather than when the subtractor is collected."""
        self._bands.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _order(self) -> Order:
        return REFINED if self._settings.refine else BARE

    def _run(self, names: Iterable[str], model: Model, frame: WorkingFrame) -> None:
        for name in names:
            self.stages[name](model, frame)

    def _learned(self) -> tuple[FrameFormat, Model]:
        if self._format is None or self._model is None:
            raise BgsubError("no background has been learned yet")
        return self._format, self._model

    def _new_model(self, planes: Array, format_: FrameFormat) -> Model:
        learned = Learned.of(planes, format_.color, self._settings)
        return Model(self._settings, self._bands, self._weights, learned)

    def _advance(self, time: float | None) -> None:
        """Time that stands, runs backwards or is no number leaves the interval as it was."""
        if time is None:
            self._interval = NOMINAL_INTERVAL
        elif self._time is not None and 0 < time - self._time < math.inf:
            self._interval = min(float(time - self._time), max(_LONGEST_PAUSE * self._interval, 1))
        self._time = time

    def _learn(self, model: Model | None) -> None:
        if model and self._frame and hasattr(self._frame, "log_odds") and self._settings.learning_rate > 0:
            self._run(self._order.learn, model, self._frame)

    def _prepare(self, format_: FrameFormat, image: Picture) -> None:
        self._image, self._frame = image, None
        if self._settings.model != "none":
            frame = WorkingFrame(format_.planes(image, self._settings.scale, self._bands), self._interval)
            self._model = self._model or self._new_model(frame.original, format_)
            self._run(self._order.prepare, self._model, frame)
            self._frame = frame

    def _rebuild(self, format_: FrameFormat, old: Settings) -> None:
        """Start a model of another structure from the background that the last one had learned."""
        model, self._model = self._model, None
        if model and self._settings.model != "none":
            known = format_.picture(model.mixture.background(old))
            self._model = self._new_model(format_.planes(known, self._settings.scale, self._bands), format_)
        if self._image is not None:
            self._prepare(format_, self._image)

    def _color_ratio(self, format_: FrameFormat, image: Picture) -> Array | None:
        if self.color_model is None:
            return None
        image, size = np.asarray(image), working_size(format_.size, self._settings.scale)
        small = image if size == format_.size else cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        return self.color_model.log_ratio(to_bgr8(small), self._bands)


def check_evidence(subtractor: Subtractor) -> None:
    if subtractor.settings.model == "none" and subtractor.color_model is None:
        raise SettingsError("model 'none' goes by colour alone, so it needs a color_model")


def _evidence(settings: Settings) -> tuple[object, ...]:
    """The settings that put out of date what quiet tiles have kept."""
    return settings.noise, settings.min_weight, settings.weights


def _structure(settings: Settings) -> tuple[object, ...]:
    """The settings that shape the learned arrays."""
    return (
        settings.model,
        settings.model == "mixture" and settings.components,
        settings.refine,
        settings.scale,
    )
