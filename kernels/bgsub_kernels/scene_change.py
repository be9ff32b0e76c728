"""The quick test of whether the view may have changed."""

import numpy as np

from bgsub_kernels.jit import Array, kernel


@kernel
def changed_share(planes: Array, background: Array, least: int) -> float:
    """The share of every eighth row that is further from the background than three sigmas and `least`."""
    rows, count = range(3, len(planes), 8), np.int32(0)
    for y in rows:
        for x in range(np.uint64(planes.shape[2])):
            most = np.int16(0)
            for channel in range(3):
                most = max(
                    most, np.int16(abs(np.int16(planes[y, channel, x]) - np.int16(background[y, channel, x])))
                )
            count = np.int32(count + (most > np.int16(background[y, 3, x] // 4 * 3 + least)))
    return count / max(len(rows) * planes.shape[2], 1)
