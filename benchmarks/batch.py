"""`bgsub batch` with one job against two, on copies of one 720p video.

    python benchmarks/batch.py

One job may use all the cores; `--threads 1` holds its model to one. Needs Linux or macOS, and ffmpeg.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from whole_job import make_video, measure

CASES = "--jobs 1 --threads 1", "--jobs 1", "--jobs 2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--videos", type=int, default=6)
    parser.add_argument("--loops", type=int, default=4, help="how often the demo plays in each")
    arguments = parser.parse_args()
    bgsub = [sys.executable, "-m", "bgsub_app"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        video = make_video(folder / "input.mp4", arguments.loops, "1280x720")
        (folder / "archive").mkdir()
        for number in range(arguments.videos):
            shutil.copy(video, folder / "archive" / f"{number}.mp4")
        measure([*bgsub, "run", video, "--out", folder / "first", "--end", "1"])  # fills the kernels' cache
        times = [
            measure([*bgsub, "batch", folder / "archive", "--out", folder / case, *case.split()])[0]
            for case in CASES
        ]
    print(f"{arguments.videos} videos, {os.cpu_count()} cores\n\n| | Seconds | Speed |\n|---|---|---|")
    for case, seconds in zip(CASES, times, strict=True):
        print(f"| `{case}` | {seconds:.1f} | {times[0] / seconds:.2f}x |")


if __name__ == "__main__":
    main()
