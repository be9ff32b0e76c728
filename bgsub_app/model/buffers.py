"""Arrays that are used again for each frame, since fresh memory costs more than the kernels that fill it."""

import numpy as np

from bgsub_app.images import Array


class Buffers:
    def __init__(self) -> None:
        self._arrays: dict[object, Array] = {}

    def get(self, name: object, shape: tuple[int, ...], dtype: type = np.float32) -> Array:
        """An array that is valid until this name is asked for again."""
        if (name, shape) not in self._arrays:
            self._arrays[name, shape] = np.empty(shape, dtype)
        return self._arrays[name, shape]

    def __reduce__(self) -> tuple[object, ...]:
        return Buffers, ()
