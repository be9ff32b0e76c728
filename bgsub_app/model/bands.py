"""Running a serial kernel on bands of rows, in threads.

Numba's own `parallel=True` aborts under two calling threads on some machines and spins on others.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import cv2
import numpy as np

# Waking a thread takes about as long as this many bytes take to process.
_WORTH_A_THREAD = 300_000
# With several bands for each thread, one that starts late or shares its core just takes fewer.
_BANDS_A_THREAD = 4


class Bands:
    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or min(cv2.getNumberOfCPUs(), 8)
        self._pool = self._idle_pool()

    def run(self, kernel: Callable[..., None], rows: int, *args: object) -> None:
        """Call `kernel(*args, start, stop)` for bands that cover `rows`, if the first array is large."""
        size = next(arg.nbytes for arg in args if isinstance(arg, np.ndarray))
        count = min(self.threads * _BANDS_A_THREAD, size // _WORTH_A_THREAD)
        if min(count, self.threads) < 2:
            kernel(*args, 0, rows)
            return
        waiting = iter(list(pairwise(rows * band // count for band in range(count + 1))))

        def work() -> None:
            for band in waiting:
                kernel(*args, *band)

        helpers = [self._pool.submit(work) for _ in range(min(count, self.threads) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()

    def close(self) -> None:
        """End the threads. A later `run` starts new ones."""
        self._pool.shutdown()
        self._pool = self._idle_pool()

    def _idle_pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(max(self.threads - 1, 1), "bgsub-band")
