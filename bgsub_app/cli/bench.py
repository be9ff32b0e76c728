"""`bgsub bench`: speed beside OpenCV's subtractors."""

from itertools import islice
from typing import Annotated

from cyclopts import Parameter, validators

from bgsub_app.cli.flags import NO_FLAGS, SettingsFlags
from bgsub_app.errors import SettingsError

_MOST_BYTES = 4 * 2**30


def bench(
    source: str = "demo:foliage",
    /,
    *,
    width: Annotated[int, Parameter(validator=validators.Number(gte=16, lte=8192))] = 1920,
    frames: Annotated[int, Parameter(validator=validators.Number(gte=2))] = 96,
    flags: SettingsFlags = NO_FLAGS,
) -> None:
    """Time the models beside OpenCV's MOG2 and KNN, from frame in to mask out. Uses one thread unless told.

    Parameters
    ----------
    source
        A video, or any other source.
    width
        The frames are resized to this width first.
    frames
        How many to time.
    """
    import cv2

    from bgsub_app.bench import cases, memory_bandwidth, race
    from bgsub_app.images import to_bgr8
    from bgsub_app.model.preprocessing import working_size
    from bgsub_app.model.stopwatch import time_stages
    from bgsub_app.sources import open_source

    settings = flags.resolve()
    settings = settings.replace(threads=settings.threads or 1)
    if settings.model == "none":
        raise SettingsError("bench times the background models; choose --model gaussian or mixture")
    with open_source(source) as video:
        size = width, max(round(width * video.size[1] / video.size[0]), 1)
        if 3 * size[0] * size[1] * frames > _MOST_BYTES:
            raise SettingsError("the frames would take over 4 GB; choose fewer --frames or a smaller --width")
        images = [cv2.resize(to_bgr8(frame.image), size) for frame in islice(video, frames)]
    seconds, bandwidth, ours = race(images, settings), memory_bandwidth(), cases(settings)
    print(
        f"{len(images)} frames of {size[0]}x{size[1]}, threads: {settings.threads}, "
        f"memory: {bandwidth / 1e9:.1f} GB/s\n"
    )
    print(f"{'':21}{'works at':>10}{'ms':>8}{'x MOG2':>8}{'memory':>8}  ms by stage")
    for name, taken in seconds.items():
        ratio = seconds["bare MOG2" if name.startswith("bare") else "MOG2"] / taken
        working = working_size(size, ours[name].scale) if name in ours else size
        row = f"{name:21}{'{}x{}'.format(*working):>10}{taken * 1e3:8.2f}{ratio:8.2f}"
        if name in ours:
            stages = time_stages(images, ours[name])
            row += f"{stages.least_bytes / taken / bandwidth:8.0%}  "
            row += ", ".join(f"{stage} {each * 1e3:.2f}" for stage, each in stages.seconds.items())
        print(row, flush=True)
    print(
        "\nBare models are set against bare MOG2, the others against MOG2 with shadows and a median filter."
    )
    print("Memory is the least traffic that a frame needs, as a share of the measured bandwidth.")
