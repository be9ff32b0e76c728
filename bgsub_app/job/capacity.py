"""How many worker processes this computer, or the container that bgsub runs in, has room for."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from bgsub_app.sources.faults import FAULTS, check_readable
from bgsub_app.sources.ffmpeg import open_video

WORKER_BYTES = 350_000_000  # the libraries and a model
DETECTOR_BYTES = 500_000_000  # PyTorch; the weights are mapped from their file, so workers share them
WORKER_BYTES_A_PIXEL = 100  # the frames that are held for the warm start, and by the decoder

OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroups v2 and v1, by the controller's name: the limit, the use, and the cache within that use.
_MEMORY_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def workers_that_fit(size: tuple[int, int], has_detector: bool = False) -> int:
    """One a core, as far as there is memory for frames of this width and height; at least one."""
    import joblib
    import psutil

    cores: int = joblib.cpu_count()  # which heeds a container's limit, as psutil does not
    free: int = min([psutil.virtual_memory().available, *_free_in_cgroups()])
    needed = WORKER_BYTES + DETECTOR_BYTES * has_detector + WORKER_BYTES_A_PIXEL * math.prod(size)
    return max(min(cores, free // needed), 1)


def workers_for(videos: Iterable[Path], has_detector: bool = False) -> int:
    """`workers_that_fit` the largest frames of these videos. One that cannot be opened needs no memory."""
    sizes = [(0, 0)]
    for video in videos:
        with suppress(*FAULTS):
            check_readable(video)
            container, stream = open_video(f"file:{video}")
            with container:
                sizes.append((stream.codec_context.width, stream.codec_context.height))
    return workers_that_fit(max(sizes, key=math.prod), has_detector)


def _free_in_cgroups() -> Iterator[int]:
    """The bytes left under each limit on this process's cgroup or on one above it."""
    with suppress(OSError):  # only Linux has them
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in _MEMORY_FILES:
                own = PurePosixPath(path.lstrip("/"))
                for group in (own, *own.parents):
                    with suppress(OSError, ValueError):  # it is not mounted here, or its limit is "max"
                        yield _free_in(CGROUPS / controller / group, *_MEMORY_FILES[controller])


def _free_in(group: Path, limit: str, use: str, cache: str) -> int:
    free = int((group / limit).read_text()) - int((group / use).read_text())
    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    return free + int(counts.get(cache, 0))
