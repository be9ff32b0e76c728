"""What reading costs beside OpenCV and bare decoding, and how long seeks take in a long file.

    python benchmarks/reading.py [--hours 3]

Both use the foliage demo: enlarged to 1080p H.264 for the first, repeated for the second. Needs ffmpeg.
"""

import argparse
import random
import subprocess
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import av
import cv2
from soak import DEMO, repeat

from bgsub_app import open_source


def bare(path: Path) -> int:
    with av.open(path) as container:
        return sum(1 for _ in container.decode(video=0))


def ours(path: Path) -> int:
    with open_source(path) as source:
        return sum(1 for _ in source)


def opencv(path: Path) -> int:
    capture = cv2.VideoCapture(str(path))
    return sum(iter(lambda: capture.read()[0], False))


def cpu_a_frame(read: Callable[[Path], int], path: Path) -> float:
    began = time.process_time()
    frames = read(path)
    return (time.process_time() - began) / frames * 1e3


def seek_times(path: Path, frames: int) -> list[float]:
    """Milliseconds to open, to reach the last frame, and to reach each of 20 others."""
    marks = [time.perf_counter()]
    with open_source(path) as source:
        marks.append(time.perf_counter())
        for index in [frames - 1, *random.Random(0).sample(range(frames), 20)]:
            source.seek(index)
            assert next(source).index == index
            marks.append(time.perf_counter())
    return [(later - earlier) * 1e3 for earlier, later in pairwise(marks)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=float, default=3)
    frames = round(parser.parse_args().hours * 3600 * 25)
    with TemporaryDirectory() as folder:
        large = Path(folder, "1080p.mp4")
        encode = ["-s", "1920x1080", "-c:v", "libx264", "-preset", "veryfast", large]
        subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-i", DEMO, *encode], check=True)
        print("| 1080p H.264 | CPU a frame, ms |\n|---|---:|")
        for name, read in {"Decoding alone": bare, "bgsub, to BGR": ours, "OpenCV, to BGR": opencv}.items():
            print(f"| {name} | {min(cpu_a_frame(read, large) for _ in range(3)):.2f} |")

        print(f"\n| {frames:,} frames | MB | Open, ms | First far seek, ms | Later seeks, median ms |")
        print("|---|---:|---:|---:|---:|")
        for suffix in ("mp4", "mkv", "ts"):
            path = repeat(DEMO, frames, Path(folder, f"long.{suffix}"))
            opening, first, *later = seek_times(path, frames)
            size = path.stat().st_size / 1e6
            print(f"| {suffix} | {size:.0f} | {opening:.0f} | {first:.0f} | {median(later):.0f} |")
            path.unlink()


if __name__ == "__main__":
    main()
