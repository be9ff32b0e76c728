"""Sharing a kernel among threads."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from bgsub_app.model.bands import Bands
from bgsub_kernels.threads import distribute

thread_id = ctypes.CFUNCTYPE(ctypes.c_ulong)(("PyThread_get_thread_ident", ctypes.pythonapi))


@numba.njit(nogil=True)
def add(counts, step, flag, pair, queue, start, stop):
    stop = distribute(queue, start, stop)
    for y in range(start, stop):
        counts[y] += step * flag + pair[1]


@numba.njit(nogil=True)
def sign(marks, queue, start, stop):
    """Marks each row with the thread that did it."""
    stop = distribute(queue, start, stop)
    for y in range(start, stop):
        marks[y] = thread_id()


@numba.njit(nogil=True)
def allocate(sizes, queue, start, stop):
    stop = distribute(queue, start, stop)
    for y in range(start, stop):
        sizes[y, 1] = np.ones(sizes[y, 0], np.uint8)[-1]


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("rows", [1, 3, 101])
def test_each_row_is_done_once_and_before_the_call_returns(threads, rows):
    bands, counts = Bands(threads), np.zeros((rows, 50_000 // rows), np.float32)
    for call in range(1, 500):
        bands.run(add, rows, counts, np.float32(2), True, (5, 1))
        assert (counts[:, -1] == 3 * call).all()
    bands.close()


def test_two_callers_take_turns():
    def count(step):
        counts = np.zeros((50, 1000), np.float32)
        for _ in range(300):
            bands.run(add, 50, counts, np.float32(step), True, (0, 0))
        return set(counts.flat)

    bands = Bands(3)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(count, (1, 2))) == [{300}, {600}]
    bands.close()


def test_a_worker_takes_bands_and_sleeps_when_there_are_none():
    bands, marks = Bands(2), np.zeros((8, 20_000), np.uint64)
    deadline = time.monotonic() + 60
    while len(set(marks[:, 0])) < 2:
        assert time.monotonic() < deadline
        bands.run(sign, 8, marks)
    while not all(worker.done() for worker in bands._workers):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    bands.close()


def test_want_of_memory_in_a_band_is_raised():
    bands, sizes = Bands(2), np.ones((8, 20_000), np.int64)
    bands.run(allocate, 8, sizes)
    sizes[5, 0] = 2**60
    with pytest.raises(MemoryError):
        bands.run(allocate, 8, sizes)
    bands.close()
