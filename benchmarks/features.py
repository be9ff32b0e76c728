"""Processor time of what users do beside a run, on a small and a large video of generated foliage.

    python benchmarks/features.py [--only FEATURE ...]

A command is a process of its own, so its start is counted. Needs Linux or macOS, and ffmpeg.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from whole_job import make_video

from bgsub_app import Subtractor, open_source
from bgsub_app.job.digest import write_digest
from bgsub_app.outputs.clips import write_clip
from bgsub_app.results.manifest import Manifest
from bgsub_app.seeking import apply_bootstrap, read_bootstrap

SIZES = "320x240", "1920x1080"
SECONDS = 4  # of each run, clip and trial
DETECT = "from bgsub_app import *; import numpy; detector_for(Settings(detector=True)).posterior({})"


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def clip(video: Path) -> None:
    with open_source(video) as source:
        write_clip(source, video.with_name("clip.mp4"), 0, SECONDS)


def seek(video: Path) -> None:
    """As the window does, when it cannot keep its model."""
    with open_source(video) as source, Subtractor() as subtractor:
        source.seek_time(SECONDS)
        apply_bootstrap(subtractor, read_bootstrap(source, next(source), hindsight=True))


def features(video: Path, crops: int) -> dict[str, Callable[[], object]]:
    bgsub = partial(python, "-m", "bgsub_app")
    out, study = video.with_name("out"), video.with_name("study.toml")
    study.write_text(f'format = 1\n[[videos]]\nfile = "{video.name}"\nduration = {SECONDS}\n')
    bgsub("run", video, "--out", out, "--start", 3, "--duration", SECONDS)
    seek(video)  # loads the kernels
    return {
        "second": partial(bgsub, "run", video, "--out", video.with_name("second"), "--duration", 1),
        "report": partial(bgsub, "report", out),
        "clip": partial(clip, video),
        "digest": partial(write_digest, Manifest(out)),
        "seek": partial(seek, video),
        "study": partial(bgsub, "batch", study),
        "study-again": partial(bgsub, "batch", study),
        "detector": partial(python, "-c", DETECT.format(f"numpy.zeros(({crops}, 99, 99, 3), 'uint8')")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", metavar="FEATURE")
    only = parser.parse_args().only
    for size, crops in zip(SIZES, (1, 10), strict=True):
        with TemporaryDirectory() as folder:
            for name, work in features(make_video(Path(folder, "input.mp4"), 1, size), crops).items():
                if not only or name in only:
                    before = sum(os.times()[:4])
                    work()
                    print(f"{size:10} {name:12} {sum(os.times()[:4]) - before:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
