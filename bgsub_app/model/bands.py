"""Running a serial kernel on bands of rows, in threads.

Numba's own `parallel=True` aborts under two calling threads on some machines and spins on others.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import cv2

from bgsub_app.images import Array

# Waking a thread takes about as long as this many bytes take to process.
_WORTH_A_THREAD = 300_000
# With several bands for each thread, one that starts late or shares its core just takes fewer.
_BANDS_A_THREAD = 4
# With more threads than this, memory is the limit.
_MOST_AUTOMATIC_THREADS = 8


class Bands:
    """A pool of threads. A copy, also the one that a fork makes, starts threads of its own."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or min(cv2.getNumberOfCPUs(), _MOST_AUTOMATIC_THREADS)
        self._renew()

    def __reduce__(self) -> tuple[object, ...]:
        return Bands, (self.threads,)

    def run(self, kernel: Callable[..., None], rows: int, first: Array, *args: object) -> None:
        """Call `kernel(first, *args, start, stop)` for bands that cover `rows`, if `first` is large."""
        count = min(self.threads * _BANDS_A_THREAD, first.nbytes // _WORTH_A_THREAD)
        if count < 2 or self.threads < 2:
            kernel(first, *args, 0, rows)
            return
        if self._process != os.getpid():  # the threads stayed in the parent, so work would only pile up
            self._renew()
        waiting = iter(list(pairwise(rows * band // count for band in range(count + 1))))

        def work() -> None:
            for band in waiting:
                kernel(first, *args, *band)

        helpers = [self._pool.submit(work) for _ in range(min(count, self.threads) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()

    def close(self) -> None:
        """End the threads. A later `run` starts new ones."""
        if self._process == os.getpid():
            self._pool.shutdown()
        self._renew()

    def _renew(self) -> None:
        self._pool, self._process = ThreadPoolExecutor(max(self.threads - 1, 1), "bgsub-band"), os.getpid()
