"""The public model: frames in, probabilities out."""

import os
from collections.abc import Iterable
from copy import deepcopy
from typing import Any, Literal, Self

import cv2
import numpy as np

from bgsub_app.errors import BgsubError, ImageError, SettingsError
from bgsub_app.images import Array, checked, to_bgr8
from bgsub_app.model import stored
from bgsub_app.model.bands import Bands
from bgsub_app.model.bare import Bare
from bgsub_app.model.color import ColorModel
from bgsub_app.model.decision import decide
from bgsub_app.model.explanation import Explanation
from bgsub_app.model.intake import Kind, working_size
from bgsub_app.model.refined import Refined
from bgsub_app.model.result import Result, logit, probabilities
from bgsub_app.model.weights import Weights
from bgsub_app.settings import Settings
from bgsub_app.storage import AnyPath
from bgsub_app.zones import prior_map
from bgsub_kernels.fastmath import LOG_ODDS_UNIT

Layer = Literal["luma", "background_likelihood", "foreground_likelihood", "spread"]


class Subtractor:
    """Learns the background of one video and gives each pixel's probability of being foreground.

    Keywords are fields of `Settings`; `color_model` may also be a `ColorModel`. A frame is learned
    when the next one comes, so until then `rescore` and `explain` see the model that scored it.
    One thread at a time may use a subtractor.
    """

    _kind: Kind | None
    _engine: Bare | None
    _image: Array | None
    _moving: Array | None
    """The background model's log-odds for the last frame; None until that has been scored."""

    def __init__(self, settings: Settings | None = None, **changes: Any) -> None:
        taught = changes.pop("color_model") if isinstance(changes.get("color_model"), ColorModel) else None
        self.color_model: ColorModel | None = None
        self._settings, self._bands = Settings(), Bands()
        self.reset()
        self.settings = (settings or Settings()).replace(**changes)
        self.color_model = taught or self.color_model

    @property
    def settings(self) -> Settings:
        """Setting these acts on the next `apply` or `rescore`."""
        return self._settings

    @settings.setter
    def settings(self, new: Settings) -> None:
        old = self._settings
        if new.color_model != old.color_model:
            self.color_model = ColorModel.load(new.color_model) if new.color_model else None
        if new.weights != old.weights:
            Weights.load(new.weights)
        if new.threads != old.threads:
            self._bands.close()
            self._bands = Bands(new.threads)
        self._settings = new
        if self._kind and _structure(new) != _structure(old):
            self._rebuild(self._kind, old)

    def apply(self, image: Array) -> Result:
        """Score the next frame: BGR or grey, uint8 or uint16, and like the frames before it."""
        image = checked(image)
        if self._kind is None or self._settings.model == "none":
            self._kind = Kind.of(image)
        self._kind.check(image)
        if self._settings.learning_rate > 0 and self._kind.window and not self._kind.window.holds(image):
            self._kind, self._engine = Kind.of(image), None
        self._learn(self._engine)
        self._see(self._kind, image)
        return self.rescore()

    def rescore(self) -> Result:
        """The last frame again, under the present settings. Nothing is learned."""
        if self._kind is None or self._image is None:
            raise BgsubError("there is no frame to score yet")
        engine, settings = self._engine, self._settings
        check_evidence(self)
        self._moving = engine.score(settings, self._bands) if engine else None
        self._final = decide(self._moving, self._color_ratio(self._kind, self._image), settings)
        shade = engine.shade() if engine else None
        return Result(self._final, self._kind.size, settings.threshold, shade)

    def warm_start(self, images: Iterable[Array]) -> None:
        """Start afresh from frames sampled across a recording, whose median is the empty scene."""
        self.reset()
        samples = []
        for image in map(checked, images):
            self._kind = self._kind or Kind.of(image)
            self._kind.check(image)
            samples.append(self._kind.planes(image, self._settings.scale, self._bands))
        if self._kind:
            middle = len(samples) // 2
            self._engine = self._new_engine(np.partition(samples, middle, axis=0)[middle].copy(), self._kind)
        if self._engine:
            self._engine.study(samples, self._settings, self._bands)

    def reset(self) -> None:
        """Forget the video; the next frame may be of any size."""
        self._kind = self._engine = self._image = self._moving = None

    def background(self) -> Array:
        """The scene without its foreground, as a picture like the frames."""
        kind, engine = self._learned()
        return kind.picture(engine.mixture.look(self._settings))

    def layer(self, name: Layer) -> Array:
        """At the working size: the last frame's luma as scored, a log density, or luma's spread."""
        engine = self._learned()[1]
        if name == "luma":
            return engine.planes[:, 0].copy()
        if name == "spread":
            return np.maximum(engine.mixture.look(self._settings)[:, 3] / np.float32(4), self._settings.noise)
        foreground = np.full(engine.planes[:, 0].shape, engine.mixture.foreground_likelihood(), np.float32)
        if name == "foreground_likelihood":
            return foreground
        ratio = engine.mixture.score(engine.planes, self._settings, self._bands)
        return foreground - ratio / np.float32(LOG_ODDS_UNIT)

    def explain(self, x: int, y: int) -> Explanation:
        """Each term behind the last result, at the working pixel that holds input pixel (x, y)."""
        (kind, engine), settings = self._learned(), self._settings
        if self._moving is None:
            raise BgsubError("there is no scored frame to explain yet")
        if not (0 <= x < kind.size[0] and 0 <= y < kind.size[1]):
            raise ImageError(f"pixel ({x}, {y}) is outside the {kind.size[0]}x{kind.size[1]} frame")
        height, width = self._moving.shape
        x, y = int((x + 0.5) * width / kind.size[0]), int((y + 0.5) * height / kind.size[1])
        value, components, ratio = engine.inspect(x, y, settings, self._bands)
        prior = logit(float(prior_map(settings, (height, width))[y, x]) if settings.zones else settings.prior)
        evidence = int(self._moving[y, x]) / LOG_ODDS_UNIT - logit(settings.prior)
        rest = int(self._final[y, x]) / LOG_ODDS_UNIT - evidence - prior
        return Explanation(
            value=value,
            components=components,
            background_likelihood=engine.mixture.foreground_likelihood() - ratio,
            foreground_likelihood=engine.mixture.foreground_likelihood(),
            prior=prior,
            likelihood_ratio=ratio if settings.refine else evidence,
            context=evidence - ratio if settings.refine else 0.0,
            color=rest if self.color_model or settings.zones else 0.0,
            posterior=float(probabilities(self._final[y, x, None])[0]),
        )

    def save(self, path: AnyPath) -> None:
        """Store the settings and all that has been learned."""
        kind, engine = self._learned()
        engine = deepcopy(engine)
        self._learn(engine)
        files = {"weights": self._settings.weights, "color_model": self._settings.color_model}
        found = {key: os.path.realpath(name) for key, name in files.items() if name and name != "skin"}
        stored.write(
            path, stored.Header(settings=self._settings.replace(**found), frames=kind), engine.memory()
        )

    @classmethod
    def load(cls, path: AnyPath, settings: Settings | None = None) -> Self:
        """A subtractor that goes on where the saved one stopped, under its settings or the given ones."""
        header, arrays = stored.read(path)
        width, height = working_size(header.frames.size, header.settings.scale)
        if "state" not in arrays or arrays["state"].shape[::3] != (height, width):
            raise stored.damaged(path)
        loaded = cls(header.settings, **({"weights": None, "color_model": None} if settings else {}))
        loaded._kind = header.frames
        loaded._engine = loaded._new_engine(np.zeros((height, 3, width), np.uint8), header.frames)
        for name, array in loaded._learned()[1].memory().items():
            if name not in arrays or (arrays[name].shape, arrays[name].dtype) != (array.shape, array.dtype):
                raise stored.damaged(path)
            array[...] = arrays[name]
        loaded.settings = settings or header.settings
        return loaded

    def close(self) -> None:
        """End the threads now, rather than when the subtractor is collected."""
        self._bands.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _learned(self) -> tuple[Kind, Bare]:
        if self._kind is None or self._engine is None:
            raise BgsubError("no background has been learned yet")
        return self._kind, self._engine

    def _new_engine(self, planes: Array, kind: Kind) -> Bare | None:
        if self._settings.model == "none":
            return None
        self._moving = None
        return (Refined if self._settings.refine else Bare)(planes, kind.color, self._settings)

    def _learn(self, engine: Bare | None) -> None:
        if engine and self._moving is not None and self._settings.learning_rate > 0:
            engine.learn(self._settings, self._bands)

    def _see(self, kind: Kind, image: Array) -> None:
        self._image = image
        if self._settings.model != "none":
            planes = kind.planes(image, self._settings.scale, self._bands)
            self._engine = self._engine or self._new_engine(planes, kind)
            self._learned()[1].see(planes, self._settings, self._bands)

    def _rebuild(self, kind: Kind, old: Settings) -> None:
        """Start a model of another structure from the background that the last one had learned."""
        if self._engine:
            known = kind.picture(self._engine.mixture.look(old))
            self._engine = self._new_engine(kind.planes(known, self._settings.scale, self._bands), kind)
        if self._image is not None:
            self._see(kind, self._image)

    def _color_ratio(self, kind: Kind, image: Array) -> Array | None:
        if self.color_model is None:
            return None
        size = working_size(kind.size, self._settings.scale)
        small = image if size == kind.size else cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        return self.color_model.log_ratio(to_bgr8(small), self._bands)


def check_evidence(subtractor: Subtractor) -> None:
    if subtractor.settings.model == "none" and subtractor.color_model is None:
        raise SettingsError("model 'none' goes by colour alone, so it needs a color_model")


def _structure(settings: Settings) -> tuple[object, ...]:
    """The settings that shape the learned arrays."""
    return (
        settings.model,
        settings.model == "mixture" and settings.components,
        settings.refine,
        settings.scale,
        settings.weights,
    )
