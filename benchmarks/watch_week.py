"""A simulated week of `bgsub watch`: whether memory is flat, each event is there once, and the limit holds.

    python -m benchmarks.watch_week [--cameras 2] [--visits 12]

The cameras are scripted (tests/watch/week.py), and all else is real. The week has outages, restarts, a
crash, and the end of summer time. Quiet time passes at one frame in 15 minutes. Exits with 1 on a fault.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.watch.week import soak

LIMIT_MB = 100
IDLE_SECONDS = 900
MAX_MEMORY_GROWTH = 1.05  # from the third noon, after the last restart, to the seventh


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cameras", type=int, default=2)
    parser.add_argument("--visits", type=int, default=12, choices=range(1, 25), help="a day, at each camera")
    arguments = parser.parse_args()
    names = [f"camera{number}" for number in range(arguments.cameras)]
    with TemporaryDirectory() as out:
        week = soak(Path(out), names, arguments.visits, IDLE_SECONDS, LIMIT_MB / 1e3, resident_mb)
    growth = week.samples[-1] / week.samples[2]
    print(f"Each camera: {week.frames:,} frames, {len(week.arrivals)} visits, {week.outages} outages")
    print(
        f"Memory at each noon, MB: {', '.join(f'{each:.0f}' for each in week.samples)}; growth {growth:.3f}"
    )
    print(f"Disk, MB: limit {LIMIT_MB}, peak {week.peak_bytes / 1e6:.1f}, end {week.final_bytes / 1e6:.1f}")
    print(*week.faults or ["Each visit was stored and announced once"], sep="\n")
    return bool(week.faults) or growth > MAX_MEMORY_GROWTH or week.final_bytes > LIMIT_MB * 1e6


def resident_mb() -> float:
    return psutil.Process().memory_info().rss / 1e6


if __name__ == "__main__":
    raise SystemExit(main())
