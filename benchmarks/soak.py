"""Whether memory and the time a frame stay flat over a long run.

    python benchmarks/soak.py [--frames 100000] [--video FILE]

The foliage demo, repeated to that length, goes through decoding, the Pipeline and both video writers.
Each row covers a tenth of the run. Exits with 1 if the last row is worse than the first. Needs ffmpeg.
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bgsub_app import Pipeline, open_source
from bgsub_app.outputs.video import H264Writer, LosslessWriter
from bgsub_app.sources import read_ahead

DEMO = Path(__file__).parents[1] / "videos/foliage/input.mp4"
MAX_MEMORY_GROWTH = 1.05
MAX_SLOWING = 1.15


def repeat(video: Path, frames: int, path: Path) -> Path:
    """The video played over and over, without encoding it again."""
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin", "-stream_loop", "-1", "-i", video]
    subprocess.run([*ffmpeg, "-c", "copy", "-frames:v", str(frames), path], check=True)
    return path


def soak(video: Path, frames: int, folder: Path) -> list[tuple[float, float]]:
    """Resident MB and CPU ms a frame, for each tenth."""
    rows, tenth = [], frames // 10
    with (
        open_source(repeat(video, frames, folder / "long.mp4")) as source,
        read_ahead(source) as decoded,
        Pipeline() as pipeline,
        H264Writer(folder / "copy.mp4", source.fps) as copy,
        LosslessWriter(folder / "masks.mkv", source.fps) as masks,
    ):
        pipeline.process(next(decoded))  # compiles the kernels
        began = time.process_time()
        for count, frame in enumerate(decoded, start=2):
            masks.write(pipeline.process(frame).result.mask, frame.time)
            copy.write(frame.image, frame.time)
            if count % tenth == 0:
                now = time.process_time()
                rows.append((psutil.Process().memory_info().rss / 1e6, (now - began) / tenth * 1e3))
                print(f"| {count:,} | {rows[-1][0]:.1f} | {rows[-1][1]:.2f} |", flush=True)
                began = now
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--video", type=Path, default=DEMO)
    arguments = parser.parse_args()
    print("| Frames | Memory, MB | CPU a frame, ms |\n|---:|---:|---:|")
    with TemporaryDirectory() as folder:
        first, *_, last = soak(arguments.video, arguments.frames, Path(folder))
    memory, slowing = last[0] / first[0], last[1] / first[1]
    print(f"\nLast tenth over first: memory {memory:.3f}, time {slowing:.3f}")
    return memory > MAX_MEMORY_GROWTH or slowing > MAX_SLOWING


if __name__ == "__main__":
    raise SystemExit(main())
