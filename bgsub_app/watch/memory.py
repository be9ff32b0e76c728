"""Keeping the process's memory flat from day to day."""

import ctypes
import platform

LARGE_BYTES = 4_000_000  # more than the arrays of a usual frame, and less than those of a day's pictures
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # of glibc's mallopt


def return_large_blocks() -> None:
    """From now on, have glibc give large blocks back to the system as they are freed.

    By default glibc keeps freed blocks for each thread, and each day of each camera starts new threads.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, LARGE_BYTES)
        mallopt(_TRIM_THRESHOLD, 2 * LARGE_BYTES)
