"""Running a kernel on bands of rows, in threads.

Numba's own `parallel=True` aborts under two calling threads on some machines, and never sleeps on others.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock

import cv2

from bgsub_app.images import Array
from bgsub_kernels import threads as kernels

# Bytes. One thread finishes a smaller array before another core could fetch it.
_LEAST_BAND = 20_000
# With several bands for each thread, a thread that starts late or meets the active tiles takes fewer.
_BANDS_A_THREAD = 4
# A large frame has more bands, of this many rows. In thinner bands prefetching would hardly start.
_BAND_ROWS = 16
# With more threads than this, memory is the limit.
_MOST_AUTOMATIC_THREADS = 8
# Polls after which an idle worker sleeps: about half a millisecond, as between a frame's kernels.
_PATIENCE = 500


def automatic_threads() -> int:
    """Half the processors are left to decoding."""
    return min(max(cv2.getNumberOfCPUs() // 2, 1), _MOST_AUTOMATIC_THREADS)


class Bands:
    """A pool of threads. A copy of the pool, also in a forked process, starts threads of its own."""

    _queue: Array | None
    """The queue is made at its first use, as making it compiles a kernel."""
    _workers: list[Future[None]]

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or automatic_threads()
        self._renew()

    def __reduce__(self) -> tuple[object, ...]:
        return Bands, (self.threads,)

    def run(self, kernel: Callable[..., None], rows: int, first: Array, *args: object) -> None:
        """Call `kernel(first, *args, queue, 0, rows)`, as `bgsub_kernels.threads` describes."""
        if self.threads < 2 or (count := self._count(rows, first.nbytes)) < 2:
            kernel(first, *args, kernels.ALONE, 0, rows)
            return
        if self._process != os.getpid():  # the threads stayed in the parent
            self._renew()
        with self._lock:
            if self._queue is None:
                self._queue = kernels.new_queue()
                self._address = self._queue.ctypes.data
            queue, self._workers = self._queue, [each for each in self._workers if not each.done()]
            while len(self._workers) < min(count, self.threads) - 1:
                self._workers.append(self._pool.submit(self._serve))
            queue[kernels.BANDS], queue[kernels.FAILED] = count, 0
            kernel(first, *args, self._address, 0, rows)
            if queue[kernels.FAILED]:
                raise MemoryError

    def close(self) -> None:
        """End the threads. A later `run` starts new ones."""
        if self._process == os.getpid():
            self._pool.shutdown()
        self._renew()

    def _count(self, rows: int, size: int) -> int:
        return min(max(self.threads * _BANDS_A_THREAD, rows // _BAND_ROWS), size // _LEAST_BAND, rows)

    def _serve(self) -> None:
        """A worker's loop. Being a method, it keeps the queue alive."""
        kernels.serve(self._address, _PATIENCE)

    def _renew(self) -> None:
        self._pool, self._process = ThreadPoolExecutor(max(self.threads - 1, 1), "bgsub-band"), os.getpid()
        self._lock, self._queue, self._workers = Lock(), None, []


SERIAL = Bands(1)
"""A pool without threads, which any caller may use at any time."""
