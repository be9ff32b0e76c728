"""`bgsub run` for events, beside DVR-Scan and beside decoding alone, on one 1080p H.264 file.

    python -m venv /tmp/dvr && /tmp/dvr/bin/pip install dvr-scan
    python benchmarks/whole_job.py /tmp/dvr/bin/dvr-scan [--video FILE]

Each contender is a whole process, so its start is counted. Needs Linux or macOS, and ffmpeg.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    print(sum(1 for _ in container.decode(video=0)))
"""


def make_video(path: Path, loops: int, size: str = "1920x1080") -> Path:
    """The foliage demo, enlarged and played several times."""
    once, demo = path.with_suffix(".once.mp4"), Path(__file__).parents[1] / "videos/foliage/input.mp4"
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin"]
    subprocess.run(
        [*ffmpeg, "-i", demo, "-s", size, "-c:v", "libx264", "-preset", "veryfast", once], check=True
    )
    subprocess.run([*ffmpeg, "-stream_loop", str(loops - 1), "-i", once, "-c", "copy", path], check=True)
    once.unlink()
    return path


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in MB."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dvr_scan", type=Path, help="the dvr-scan program")
    parser.add_argument("--video", type=Path, help="in place of the generated one")
    parser.add_argument("--loops", type=int, default=10, help="how often the generated one plays")
    parser.add_argument("--rounds", type=int, default=3, help="the quickest counts")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        video = arguments.video or make_video(Path(folder, "input.mp4"), arguments.loops)
        decode = [sys.executable, "-c", DECODE, video]
        bgsub = [sys.executable, "-m", "bgsub_app", "run", video, "--out", Path(folder, "out"), "--overwrite"]
        contenders = {
            "decoding alone": decode,
            "bgsub run": bgsub,
            "DVR-Scan": [arguments.dvr_scan, "--input", video, "--scan-only", "--quiet"],
        }
        frames = int(subprocess.check_output(decode))
        measure([*bgsub, "--end", "1"])  # fills the kernels' cache
        rounds = [{name: measure(line) for name, line in contenders.items()} for _ in range(arguments.rounds)]
    rates = {name: frames / min(each[name][0] for each in rounds) for name in contenders}
    print(f"{frames} frames, {os.cpu_count()} cores\n")
    print(
        "| | Frames a second | Over DVR-Scan | Share of decoding alone | Peak memory |\n|---|---|---|---|---|"
    )
    for name, rate in rates.items():
        ratios = f"{rate / rates['DVR-Scan']:.2f}x | {rate / rates['decoding alone']:.0%}"
        print(f"| {name} | {rate:.0f} | {ratios} | {max(each[name][1] for each in rounds):.0f} MB |")


if __name__ == "__main__":
    main()
