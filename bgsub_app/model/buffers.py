"""Arrays that are used again for each frame, since fresh memory costs more than the kernels that fill it."""

import numpy as np

from bgsub_app.images import Array


class Buffers:
    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def get(self, name: str, shape: tuple[int, ...], dtype: type = np.float32) -> Array:
        """The same array for as long as a name is asked for with the same shape. It starts as zeros."""
        array = self.arrays.get(name)
        if array is None or array.shape != shape:
            array = self.arrays[name] = np.zeros(shape, dtype)
        return array
