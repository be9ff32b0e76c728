"""Time of each colour model on one thread, beside the bare single Gaussian on the same frames.

python benchmarks/color.py [VIDEO]
"""

import time
from functools import partial
from itertools import islice

import cv2
import cyclopts
import numpy as np

from bgsub_app import Subtractor, open_source
from bgsub_app.model.color import KINDS, ColorModel
from bgsub_app.sources.scenes import Scene


def main(video: str = "demo", *, frames: int = 40, size: tuple[int, int] = (1920, 1080)) -> None:
    """Print the median time a frame, and the time to learn from a few strokes' worth of pixels."""
    with open_source(video) as source:
        images = [cv2.resize(frame.image, size) for frame in islice(source, frames)]
    scene, rng = Scene("plain"), np.random.default_rng(0)
    pixels, is_figure = scene.image(110).reshape(-1, 3), scene.labels(110).ravel() == 255
    strokes = np.concatenate([rng.choice(np.flatnonzero(side), 5000) for side in (is_figure, ~is_figure)])

    contenders = {
        "bare single Gaussian": Subtractor(model="gaussian", refine=False, scale=1.0, threads=1).apply
    }
    for kind in KINDS:
        teach = partial(ColorModel.fit, pixels[strokes], is_figure[strokes], kind)
        teach().log_ratio(images[0])  # imports and compiles
        start = time.perf_counter()
        contenders[kind] = teach().log_ratio
        contenders[kind](images[0])
        print(f"{kind:20} {time.perf_counter() - start:6.2f} s from 10,000 painted pixels to a result")

    seconds = {name: [] for name in contenders}
    for image in images:  # in turns, so that a change in the machine's load meets all alike
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender(image)
            seconds[name].append(time.perf_counter() - start)
    medians = {name: np.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"{name:20} {median * 1e3:6.2f} ms a frame  {medians['bare single Gaussian'] / median:5.1f}x")


if __name__ == "__main__":
    cyclopts.run(main)
