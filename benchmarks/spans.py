"""`bgsub run` on one long recording: on every core with no flag, beside one core.

    python benchmarks/spans.py [--hours 4] [--jobs N]

The recording is generated: 1280x720 H.264 at 15 frames a second, with noise, and a visit every three minutes.
One core reads only its first `--single` minutes, and that time is scaled up, apart from the start-up.
The serial share is all the processor time of the process that joins the spans. Needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import cv2
import numpy as np

SIZE, FPS, PERIOD = (1280, 720), 15, 180
VISIT = 85, 99  # seconds into each period

RUN = """
import os, sys
if sys.argv[1] == "one":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
from bgsub_app.cli import main
if __name__ == "__main__":
    status = main(sys.argv[2:])
    print(*os.times()[:4])
    sys.exit(status)
"""


class Timing(NamedTuple):
    wall: float
    own: float
    workers: float
    events: list[tuple[float, float]]


def write_period(path: Path) -> None:
    width, height = SIZE
    random = np.random.default_rng(0)
    ground = cv2.resize(random.integers(70, 150, (height // 16, width // 16), np.uint8), SIZE)
    scenes = [cv2.add(ground, random.integers(0, 6, ground.shape, np.uint8)) for _ in range(11)]
    chroma = np.full((height // 2, width), 128, np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "superfast", "g": f"{2 * FPS}", "b": "1M"})
        codec = stream.codec_context
        codec.width, codec.height, codec.thread_type = width, height, "AUTO"
        for number in range(PERIOD * FPS):
            planes = np.vstack([scenes[number % len(scenes)], chroma])
            if 0 <= (way := (number / FPS - VISIT[0]) / (VISIT[1] - VISIT[0])) < 1:
                cv2.ellipse(planes, (round((0.1 + 0.8 * way) * width), 400), (35, 90), 0, 0, 360, 220, -1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())


def repeat(period: Path, path: Path, count: int) -> None:
    with av.open(str(path), "w") as out, av.open(str(period)) as source:
        stream = out.add_stream_from_template(source.streams.video[0])
        for number in range(count):
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux()):
                shift = int(number * PERIOD / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                out.mux(packet)


def measure(cores: str, video: Path, *flags: object) -> Timing:
    out, began = video.with_name("out"), time.perf_counter()
    call = [sys.executable, "-c", RUN, cores, "run", video, "--out", out, "--overwrite", *flags]
    done = subprocess.run(list(map(str, call)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    wall, times = time.perf_counter() - began, list(map(float, done.stdout.split()))
    events = json.loads((out / "report.json").read_text())["events"]
    return Timing(wall, sum(times[:2]), sum(times[2:]), [(each["start"], each["end"]) for each in events])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=float, default=4, help="the recording's length")
    parser.add_argument("--single", type=float, default=12, help="the minutes of it that one core reads")
    parser.add_argument("--jobs", type=int, help="in place of the automatic number")
    arguments = parser.parse_args()
    periods = max(round(arguments.hours * 3600 / PERIOD), 1)
    seconds, part = periods * PERIOD, min(max(round(arguments.single * 60 / PERIOD), 1), periods) * PERIOD
    with TemporaryDirectory() as folder:
        period, video = Path(folder, "period.mp4"), Path(folder, "night.mp4")
        write_period(period)
        repeat(period, video, periods)
        measure("all", period, "--start", VISIT[0] - 2, "--duration", 6)  # fills the kernels' cache
        start, single = (measure("one", video, "--threads", 1, "--end", end) for end in (1, part))
        shared = measure("all", video, *(["--jobs", arguments.jobs] if arguments.jobs else []))

    def scaled(whole: float, start_up: float) -> float:
        return start_up + (whole - start_up) * seconds / part

    wall, work = scaled(single.wall, start.wall), scaled(single.own, start.own)
    expected = [
        (start + n * part, end + n * part) for n in range(-(-seconds // part)) for start, end in single.events
    ]
    expected = [event for event in expected if event[0] < seconds]
    is_same = len(expected) == len(shared.events) and np.allclose(expected, shared.events, 0, 1e-3)
    print(f"{seconds / 3600:g} hours, {len(os.sched_getaffinity(0))} logical cores")
    print(f"One core: {wall:.0f} s ({single.wall:.1f} s for {part / 60:g} minutes). All: {shared.wall:.1f} s")
    print(f"Speed-up: {wall / shared.wall:.1f} times; {seconds / shared.wall:.0f} times real time")
    print(f"Overhead: {(shared.own + shared.workers) / work - 1:.0%} more processor time")
    print(f"Serial share: {shared.own / (shared.own + shared.workers):.1%} ({shared.own:.1f} s)")
    print(
        f"{len(shared.events)} events, {'the same as' if is_same else 'NOT the same as'} one core's, repeated"
    )


if __name__ == "__main__":
    main()
