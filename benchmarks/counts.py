"""Counts of vehicles on real footage, with a slit scan on which to check each crossing.

python benchmarks/counts.py DATA OUT [motorway] [highway]

In OUT/NAME-slit.png time runs downwards, each vehicle is one blob, and each crossing is a ring with its
track's number: yellow for down the picture, cyan for up.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from bgsub_app import Settings, job, open_source

# The video, the row of the line, and the true counts (model-labelled).
ROADS = {
    "motorway": ("clips/motorway.mp4", 450, {"down": 24, "up": 28}),
    "highway": ("labelled/highway/input.mp4", 150, {"down": 27, "up": 0}),
}
SLIT_SIZE = 1280, 1700
COLORS = {"down": (0, 255, 255), "up": (255, 255, 0)}


def count(name: str, data: Path, out: Path) -> None:
    video, row, truth = ROADS[name]
    with open_source(data / video) as source:
        (width, height), fps = source.size, source.fps
        slit = np.concatenate([frame.picture[row : row + 1, :] for frame in source])
    line = {"name": "road", "points": [(0, (row + 0.5) / height), (1, (row + 0.5) / height)]}
    job.run(data / video, out / name, Settings(lines=[line]), job.Options(overwrite=True))
    measures, picture = job.Results(out / name).measures, cv2.resize(slit, SLIT_SIZE)
    for each in measures.crossings:
        place = round(each.point[0] * SLIT_SIZE[0] / width), round(each.time * fps * SLIT_SIZE[1] / len(slit))
        cv2.circle(picture, place, 7, COLORS[each.direction], 2)
        cv2.putText(picture, f" {each.track}", place, cv2.FONT_HERSHEY_SIMPLEX, 0.6, COLORS[each.direction])
    cv2.imwrite(str(out / f"{name}-slit.png"), picture)
    print(name, *(f"{way} {measures.counts['road', way]} of {true}" for way, true in truth.items()), sep=", ")


if __name__ == "__main__":
    for road in sys.argv[3:] or ROADS:
        count(road, Path(sys.argv[1]), Path(sys.argv[2]))
