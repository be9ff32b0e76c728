"""`bgsub watch` on real RTSP streams of 640x360 H.264 at 10 frames a second. Needs mediamtx.

    python -m benchmarks.watch_live streams [--cameras 8] [--seconds 15]
    python -m benchmarks.watch_live latency [--video FILE --enters SECONDS]

streams: CPU, memory and dropped frames with one camera and with many. All show the foliage demo, so most
frames hold an event, and clips are written. The server and the sender run on the same cores.

latency: from sending the first frame that shows any of a person to the webhook's receipt of `start`. A
video of your own must show the empty scene for two seconds before the person `--enters`.
"""

import argparse
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import count, groupby, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import psutil

from bgsub_app import open_source
from bgsub_app.sources.scenes import Scene
from bgsub_app.sources.scenes.scene import FPS as SCENE_FPS
from tests.jobs.footage import wait_for
from tests.sources.servers import RtspServer
from tests.watch.peers import FPS, Footage, Hook, Publisher

DEMO = Path(__file__).parents[1] / "videos/foliage/input.mp4"
SIZE = 640, 360
SETTLE_SECONDS = 4
LEAD_SECONDS, WALK_SECONDS = 2, 3
TRIALS = 4


def pictures(video: Path, start: float = 0, end: float = 1e9) -> list:
    with open_source(video) as source:
        source.seek_time(start)
        frames = takewhile(lambda frame: frame.time < end, source)
        ticks = groupby(frames, lambda frame: int((frame.time - start) * FPS + 1e-3))
        return [cv2.resize(next(tick).image, SIZE, interpolation=cv2.INTER_AREA) for _, tick in ticks]


@contextmanager
def watching(footage: Footage, cameras: int, said: list[str]):
    """Gives the publisher, the webhook and the process. What that has `said` is added at the end."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        server, hook = RtspServer(folder), stack.enter_context(Hook())
        server.start()
        stack.callback(server.stop)
        publisher = stack.enter_context(closing(Publisher(server, "camera", footage)))
        tables = (
            f'[[cameras]]\nname = "c{number}"\nsource = "{publisher.url}"\n' for number in range(cameras)
        )
        (folder / "cameras.toml").write_text(f'webhook = "{hook.address}"\n{"".join(tables)}')
        command = [
            sys.executable,
            "-m",
            "bgsub_app",
            "watch",
            folder / "cameras.toml",
            "--out",
            folder / "out",
        ]
        process = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
        try:
            wait_for(lambda: len(list(folder.glob("out/*/*/report.json"))) == cameras)
            time.sleep(SETTLE_SECONDS)
            yield publisher, hook, process
        finally:
            process.send_signal(signal.SIGTERM)
            said += [line for line in process.communicate()[1].splitlines() if " event " not in line]
            print(*said, sep="\n")


def streams(cameras: int, seconds: float) -> None:
    footage, rows = Footage(pictures(DEMO)), []
    for number in (1, cameras):
        said = []
        with watching(footage, number, said) as (publisher, _, process):
            publisher.visit(1000)
            began, used = time.monotonic(), sum(process.cpu_times()[:2])
            time.sleep(seconds)
            cores = (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - began)
            memory = process.memory_info().rss / 1e6
        dropped = sum(int(each.replace(",", "")) for each in re.findall(r"([\d,]+) dropped", str(said)))
        rows.append((number, cores, memory, dropped))
    print("\n| Cameras | Dropped | Cores used | Streams a core | Memory, MB |\n|---:|---:|---:|---:|---:|")
    for number, cores, memory, dropped in rows:
        held = "not held" if dropped else f"{number / cores:.1f}"
        print(f"| {number} | {dropped} | {cores:.2f} | {held} | {memory:.0f} |")
    print(f"\nEach further camera adds {(rows[1][2] - rows[0][2]) / (cameras - 1):.0f} MB")


def generated_walk() -> list:
    """The first to come in the foliage demo is a person."""
    scene = Scene("foliage", size=SIZE)
    first = next(index for index in count() if scene.objects(index))
    ticks = range(-LEAD_SECONDS * FPS, WALK_SECONDS * FPS)
    return [scene.image(max(first + round(tick * SCENE_FPS / FPS), 0)) for tick in ticks]


def latency(video: Path | None, enters: float) -> None:
    walk = pictures(video, enters - LEAD_SECONDS, enters + WALK_SECONDS) if video else generated_walk()
    delays = []
    with watching(Footage(walk), 1, []) as (publisher, hook, _):
        for trial in range(TRIALS):
            publisher.visit()
            wait_for(lambda: len(hook.alerts) == 2 * trial + 2, 20)  # noqa: B023
            delays.append(hook.times[-2] - publisher.sent[LEAD_SECONDS * FPS])
    print(f"Seconds to the alert: {', '.join(f'{delay:.2f}' for delay in delays)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("streams", "latency"))
    parser.add_argument("--cameras", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--video", type=Path)
    parser.add_argument("--enters", type=float, default=LEAD_SECONDS)
    arguments = parser.parse_args()
    if arguments.what == "streams":
        streams(arguments.cameras, arguments.seconds)
    else:
        latency(arguments.video, arguments.enters)


if __name__ == "__main__":
    main()
