"""Speed beside OpenCV's subtractors: the same frames and threads, in turns, so that all meet one load."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from statistics import median
from time import perf_counter

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.model.jit_warmup import compile_all
from bgsub_app.model.peers import PEERS, Peer
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.settings import Settings

Contender = Callable[[Array], object]

_TURN = 8  # frames


def cases(settings: Settings) -> dict[str, Settings]:
    return {
        "bare Gaussian": settings.replace(model="gaussian", refine=False, scale=1),
        "bare mixture": settings.replace(model="mixture", refine=False, scale=1),
        "refined, every pixel": settings.replace(refine=True, scale=1),
        "your settings": settings,
    }


def race(images: Sequence[Array], settings: Settings) -> dict[str, float]:
    """Seconds from frame to mask for our cases, the peers as they are used, and MOG2 without cleaning."""
    contenders: dict[str, Contender] = {name: Peer(name).mask for name in PEERS}
    contenders["bare MOG2"] = cv2.createBackgroundSubtractorMOG2(detectShadows=False).apply
    with ExitStack() as stack:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(settings.threads or -1)
        for name, case in cases(settings).items():
            compile_all(case)
            contenders[name] = partial(_mask, stack.enter_context(Subtractor(case)))
        turns = [
            {name: _seconds(work, images[first : first + _TURN]) for name, work in contenders.items()}
            for first in range(0, len(images), _TURN)
        ]
    settled = turns[len(turns) // 3 :]
    return {name: median(turn[name] for turn in settled) for name in contenders}


def memory_bandwidth() -> float:
    """Bytes a second that one thread reads and writes when it copies far more than any cache holds."""
    source = np.ones(2**28, np.uint8)
    target = source.copy()
    return 2 * source.nbytes / min(_seconds(partial(np.copyto, target), [source]) for _ in range(3))


def _mask(subtractor: Subtractor, image: Array) -> Array:
    return subtractor.apply(image).mask


def _seconds(work: Contender, images: Sequence[Array]) -> float:
    start = perf_counter()
    for image in images:
        work(image)
    return (perf_counter() - start) / len(images)
