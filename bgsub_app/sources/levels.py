"""One fixed window of brightness for pictures deeper than 8 bits.

Thermal cameras and microscopes use a sliver of their range. A window that followed each picture
would turn a warm arrival into a change of the whole scene, so it is chosen once.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bgsub_app.images import Array

WHITE = 65535
WINDOW_SAMPLES = 9
OUTLIER_PERCENT = 0.02  # dead and hot pixels
HEADROOM = 0.25  # of the range seen, at each end, for what arrives later
MIN_COUNTS = 256  # so that one count of noise never becomes more than one grey level


@dataclass(frozen=True)
class Window:
    low: float = 0
    high: float = WHITE

    @classmethod
    def around(cls, images: Iterable[Array]) -> Self:
        """The window for a recording with these sample pictures. Well exposed ones are left as they are."""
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
            return cls(0, white)
        width = max((high - low) * (1 + 2 * HEADROOM), 0 if kind == "f" else MIN_COUNTS) or 1
        start = (low + high - width) / 2
        start = max(start, 0) if low >= 0 else start
        return cls(start, start + width)

    def apply(self, image: Array) -> Array:
        """The picture as uint16; one that is uint8 already stays so."""
        if image.dtype == np.uint8 or (image.dtype == np.uint16 and self == Window()):
            return image
        with np.errstate(over="ignore", invalid="ignore"):
            shifted = np.subtract(image, self.low, dtype=np.result_type(image, np.float32))
            scaled = np.nan_to_num(shifted * (WHITE / (self.high - self.low)), copy=False)
        return np.asarray(scaled.clip(0, WHITE).round(), np.uint16)
