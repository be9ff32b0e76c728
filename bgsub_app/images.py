"""What counts as a picture: OpenCV's BGR or grey, uint8 or uint16."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self, overload

import cv2
import numpy as np
from numpy.typing import NDArray

from bgsub_app.errors import ImageError

Array = NDArray[Any]

MAX_PIXELS = 8192 * 8192  # in a frame; it admits 8K, and keeps a frame under half a gigabyte
WHITE = 65535  # in uint16
WINDOW_SAMPLES = 9  # pictures from across a recording that set its window
OUTLIER_PERCENT = 0.02  # at each end of the range: dead and hot pixels
HEADROOM = 0.25  # share of the range seen, added at each end for what arrives later
MIN_COUNTS = 256  # the narrowest window, so that one count of noise is never more than one grey level
MAX_OUTSIDE = 0.4  # share of the pixels; with more outside it, a window no longer fits the scene


def check_size(width: int, height: int) -> None:
    """Raise ImageError for a frame of more than MAX_PIXELS."""
    if width * height > MAX_PIXELS:
        raise ImageError(f"a {width}x{height} frame is too large: the limit is the area of 8192x8192")


@overload
def checked(image: Array) -> Array: ...
@overload
def checked(image: "Picture") -> "Picture": ...
def checked(image: object) -> "Picture":
    """The picture as a contiguous height x width (grey) or height x width x 3 (BGR) array, or a `Planar`."""
    if isinstance(image, Planar):
        return image
    if not isinstance(image, np.ndarray):
        raise ImageError(f"a frame must be a NumPy array, not {type(image).__name__}")
    if image.dtype not in (np.uint8, np.uint16):
        raise ImageError(f"a frame must be uint8 or uint16, not {image.dtype}")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)) or image.size == 0:
        raise ImageError(
            f"a frame must be height x width (grey) or height x width x 3 (BGR), not {image.shape}"
        )
    check_size(image.shape[1], image.shape[0])
    return np.ascontiguousarray(image[..., 0] if image.shape[2:] == (1,) else image)


def to_bgr8(image: Array) -> Array:
    """The picture as a screen or an encoder takes it; BGR uint8 passes through uncopied."""
    if image.dtype == np.uint16:
        image = cv2.convertScaleAbs(image, alpha=1 / 257)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


class Planar:
    """A decoder's Y, Cb and Cr planes, standing in for a read-only BGR uint8 array.

    Only what is asked for is converted: `picture[rows, columns]` with two plain slices, or all of it with
    `np.asarray(picture)`. A copy or a pickle is that array.

    Parameters
    ----------
    planes
        Three C-contiguous uint8 arrays, whose rows may be padded.
    size
        The picture's width and height.
    subsampling
        How many pixels across and down share one value of Cb and Cr.
    matrix
        Float32, 3 x 4: from (Y, Cb, Cr, 1) to (blue, green, red).
    convert
        Gives the whole picture, from any thread.

    Attributes
    ----------
    reduced
        Once they have been made: uint8 planes `[y, channel, x]` of JPEG's Y, Cb and Cr at the working size.
    """

    ndim = 3
    dtype = np.dtype(np.uint8)

    def __init__(
        self,
        planes: tuple[Array, ...],
        size: tuple[int, int],
        subsampling: tuple[int, int],
        matrix: Array,
        convert: Callable[[], Array],
    ) -> None:
        self.planes, self.subsampling, self.matrix, self._convert = planes, subsampling, matrix, convert
        self.shape, self.nbytes = (size[1], size[0], 3), 3 * size[0] * size[1]
        self.converted: Array | None = None
        self.reduced: Array | None = None

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        if self.converted is None:
            self.converted = self._convert()
        return self.converted.copy() if copy else self.converted

    def __reduce__(self) -> tuple[object, ...]:
        return np.asarray, (np.asarray(self),)

    def __getitem__(self, window: tuple[slice, slice]) -> Array:
        (top, bottom, _), (left, right, _) = map(slice.indices, window, self.shape)
        if top >= bottom or left >= right:
            return np.empty((max(bottom - top, 0), max(right - left, 0), 3), np.uint8)
        across, down = self.subsampling
        parts = [self.planes[0][top:bottom, left:right]]
        for plane in self.planes[1:]:
            shared = plane[top // down : -(-bottom // down), left // across : -(-right // across)]
            own = cv2.resize(shared, None, fx=across, fy=down, interpolation=cv2.INTER_NEAREST)
            parts.append(own[top % down :, left % across :][: bottom - top, : right - left])
        return cv2.transform(cv2.merge(parts), self.matrix)

    def visible_planes(self) -> list[Array]:
        """The planes without their padding."""
        (height, width, _), (across, down) = self.shape, self.subsampling
        chroma = (plane[: -(-height // down), : -(-width // across)] for plane in self.planes[1:])
        return [self.planes[0][:height, :width], *chroma]


Picture = Array | Planar


def planes_to_bgr(planes: Array) -> Array:
    """From uint8 `[y, channel, x]` of JPEG's Y, Cb and Cr."""
    return cv2.cvtColor(cv2.merge([planes[:, 0], planes[:, 2], planes[:, 1]]), cv2.COLOR_YCrCb2BGR)


def shrink(image: Picture, size: tuple[int, int]) -> Array:
    """A copy of this width and height."""
    if isinstance(image, Planar):
        luma, *chroma = image.visible_planes()  # chroma is smooth, so sampling it will do
        planes = [shrink(luma, size), *(cv2.resize(each, size) for each in chroma)]
        return cv2.transform(cv2.merge(planes), image.matrix)
    # Averaging is quick only for whole ratios, so sample at twice the size first.
    double = cv2.resize(image, (2 * size[0], 2 * size[1])) if image.shape[1] > 2 * size[0] else image
    return cv2.resize(double, size, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Window:
    """The span of values that is stretched over the grey levels: level 0 is `low`, and each is `step` more.

    Thermal and scientific cameras use a sliver of their range, which plain division would flatten. A window
    that followed each picture would turn a warm arrival into a change of the whole scene, so it is fixed.
    """

    low: float = 0
    step: float = WHITE / 255

    @classmethod
    def around(cls, image: Array) -> Self:
        """From one uint16 picture: wide enough for it, for as much again, and for its noise."""
        sample = image[:: max(len(image) // 64, 1)].astype(np.float32)
        low, high = np.percentile(sample, (0.5, 99.5))
        grain = np.median(np.abs(np.diff(sample, axis=1))) if image.shape[1] > 1 else 0
        span = min(max(2 * (high - low), 128 * grain, 255), WHITE)
        return cls(float(np.clip((low + high - span) / 2, 0, WHITE - span)), float(span / 255))

    @classmethod
    def covering(cls, images: Iterable[Array]) -> Self:
        """From samples of a whole recording, of any depth. Well exposed ones are left as they are."""
        ranges, kind = [], "u"
        for image in images:
            if image.dtype != np.uint8 and (finite := image[np.isfinite(image)]).size:
                ranges.append(np.percentile(finite, [OUTLIER_PERCENT, 100 - OUTLIER_PERCENT]))
                kind = image.dtype.kind
        if not ranges:
            return cls()
        low, high = float(np.min(ranges)), float(np.max(ranges))
        white = 1 if kind == "f" else WHITE
        if low >= 0 and high <= white and high - low > white / 2:
            return cls(0, white / 255)
        width = max((high - low) * (1 + 2 * HEADROOM), 0 if kind == "f" else MIN_COUNTS) or 1
        start = (low + high - width) / 2
        return cls(max(start, 0) if low >= 0 else start, width / 255)

    def holds(self, image: Array) -> bool:
        """Whether most of the picture is still inside."""
        sample = image[::8, ::8]
        return bool(np.mean((sample < self.low) | (sample > self.low + 255 * self.step)) < MAX_OUTSIDE)

    def narrow(self, image: Array) -> Array:
        """A uint16 picture as uint8."""
        return cv2.addWeighted(image, 1 / self.step, image, 0, -self.low / self.step, dtype=cv2.CV_8U)

    def widen(self, image: Array) -> Array:
        """The inverse of `narrow`."""
        return (image * self.step + self.low).round().astype(np.uint16)

    def stretch(self, image: Array) -> Array:
        """A picture of any depth over the whole range of uint16; one that is uint8 stays so."""
        if image.dtype == np.uint8 or (image.dtype == np.uint16 and self == Window()):
            return image
        with np.errstate(over="ignore", invalid="ignore"):
            shifted = np.subtract(image, self.low, dtype=np.result_type(image, np.float32))
            scaled = np.nan_to_num(shifted * (WHITE / 255 / self.step), copy=False)
        return np.asarray(scaled.clip(0, WHITE).round(), np.uint16)
