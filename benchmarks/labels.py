"""How well tracks are labelled from five examples a class, in generated scenes and in real footage.

python benchmarks/labels.py DATA --cache DIR [--detector]

DATA has the videos that FOOTAGE names. DIR keeps the tracks for a quick second run, and gets a contact
sheet of each class, on which to check the true labels. --detector also scores the built-in classes,
and teaches on pretrained features.

Each set is taught on random tracks and scored on its other tracks, 100 times. `unknown` counts as wrong,
except for a class that was not taught. A track's true label is what its best crop shows. Real tracks are
model-labelled by scene, place and size; scraps and groups have no label. Where the classes come from
different scenes the scenery can help, so the sets of one scene and of unseen scenes are the stricter tests.
"""

import pickle
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from unittest.mock import patch

import cv2
import cyclopts
import numpy as np

from bgsub_app import Detector, Frame, Pipeline, Settings, Track, TrackClassifier, detector_for, open_source
from bgsub_app.analysis.pictures import thumbnail
from bgsub_app.geometry import Box
from bgsub_app.patches.classifier import UNKNOWN
from bgsub_app.patches.description import describe
from bgsub_app.pipeline import warm_start
from bgsub_app.sources.scenes import Scene

FOOTAGE = {
    "pets09": "tracks/pets09-s2l1/input.mp4",
    "pets2001": "labelled/pets2001/input.mp4",
    "highway": "labelled/highway/input.mp4",
    "motorway": "clips/motorway.mp4",
    "fall": "labelled/fall/input.mp4",
}
SHOTS = 5  # labelled tracks a class
DRAWS = 100  # of those, at random
STREET_SECONDS, STREET_SIZE, STREET_STRIDE = 300, (480, 270), 3  # the generated street, at 8 frames a second
CAR_HEIGHT, TRUCK_HEIGHT = 60, 70  # pixels: in fall, what is below the one or above the other
TILE = 72  # pixels


@dataclass
class Sample:
    scene: str
    track: Track
    size: tuple[int, int]
    features: np.ndarray | None = None  # of its best crop


def analysed(pipeline: Pipeline, frames: Iterable[Frame]) -> list[Track]:
    tracks = [track for frame in frames for track in pipeline.process(frame).tracks]
    return [track for track in tracks + pipeline.flush().tracks if track.crops]


def iou(one: Box, other: Box) -> float:
    sides = (min(one[a] + one[a + 2], other[a] + other[a + 2]) - max(one[a], other[a]) for a in (0, 1))
    both = np.prod([max(side, 0) for side in sides])
    return both / (one[2] * one[3] + other[2] * other[3] - both)


@lru_cache
def street_scene() -> Scene:
    return Scene("plain", 7, STREET_SIZE)


def street() -> list[Sample]:
    frames = (
        Frame(street_scene().image(at), at, at / 25) for at in range(0, 25 * STREET_SECONDS, STREET_STRIDE)
    )
    with Pipeline(Settings(threads=1)) as pipeline:
        return [Sample("street", track, STREET_SIZE) for track in analysed(pipeline, frames)]


def footage(scene: str, path: Path, detector: bool) -> list[Sample]:
    with open_source(path) as source, Pipeline(Settings(threads=1, detector=detector)) as pipeline:
        warm_start(pipeline.subtractor, source)
        return [Sample(scene, track, source.size) for track in analysed(pipeline, source)]


def samples_of(name: str, data: Path, model: Detector | None) -> list[Sample]:
    with patch.object(Detector, "features", autospec=True, side_effect=Detector.features) as encoded:
        samples = footage(name, data / FOOTAGE[name], bool(model)) if name in FOOTAGE else street()
    if model:
        began = time.process_time()
        for sample in samples:
            [sample.features] = model.features([sample.track.crops[0].image])
        cost = (time.process_time() - began) / len(samples)
        print(f"{name}: {encoded.call_count} crops for {len(samples)} tracks, at {cost:.2f} s", flush=True)
    return samples


def true_label(sample: Sample) -> str | None:
    """What the best crop shows, by rules that were checked on the contact sheets. Scraps have none."""
    track, best = sample.track, sample.track.crops[0]
    width, height = best.box[2:]
    if sample.scene == "street":
        figures = street_scene().objects(round(25 * best.time))
        return next((each.kind for each in figures if iou(each.box, best.box) > 0.5), None)
    if sample.scene == "fall":  # a tree above a road; its few people walk in groups, and are left out
        is_in_tree = np.median(track.path[:, 2]) < 0.5 * sample.size[1] and width < 60
        return "leaves" if is_in_tree else "vehicle" if width > 80 else None
    if np.hypot(*np.ptp(track.path[:, 1:], axis=0)) < min(width, height) or max(width, height) < 24:
        return None
    return "person" if sample.scene.startswith("pets") else "vehicle"


def contact_sheet(samples: list[Sample], path: Path, columns: int = 22) -> None:
    sheet = np.zeros((-(-len(samples) // columns) * TILE, columns * TILE, 3), np.uint8)
    for index, sample in enumerate(samples):
        picture, (row, column) = thumbnail(sample.track.crops[0].image, TILE - 2), divmod(index, columns)
        sheet[row * TILE :, column * TILE :][: picture.shape[0], : picture.shape[1]] = picture
    cv2.imwrite(str(path), sheet)


def score(
    rows: np.ndarray,
    truth: np.ndarray,
    model: Detector | None,
    name: str,
    taught: np.ndarray,
    scored: np.ndarray,
) -> None:
    """Teach from `taught`, and score on the rest of `scored`. An untaught class should be unknown."""
    rng, right, nearest, seconds = np.random.default_rng(0), [], [], []
    classes = np.unique(truth[taught])
    expected = np.where(np.isin(truth, classes), truth, UNKNOWN)
    for _ in range(DRAWS):
        shots = np.concatenate(
            [rng.choice(np.flatnonzero(taught & (truth == each)), SHOTS, False) for each in classes]
        )
        rest = np.setdiff1d(np.flatnonzero(scored), shots)
        began = time.process_time()
        classifier = TrackClassifier.fit(rows[shots], truth[shots].tolist(), model)
        seconds.append(time.process_time() - began)
        labels = np.array(classifier.predict(rows[rest])[0])
        right.append(np.mean(labels == expected[rest]))
        nearest.append(np.mean(classes[classifier.posterior(rows[rest])[:, :-1].argmax(1)] == truth[rest]))
    counts = ", ".join(f"{count} {label}" for label, count in sorted(Counter(truth[scored].tolist()).items()))
    figures = f"{np.mean(right):.1%} | {np.percentile(right, 10):.1%} | "
    figures += f"{np.mean(nearest):.1%}" if len(classes) > 1 else ""
    print(f"| {name} | {counts} | {figures} | {1000 * np.median(seconds):.0f} |")


def one_example(rows: np.ndarray, model: Detector | None, trucks: np.ndarray, cars: np.ndarray) -> None:
    """Teach each truck alone, and see to how many cars of its scene the label spreads."""
    fitted = (TrackClassifier.fit([row], ["truck"], model) for row in rows[trucks])
    spread = np.array([each.posterior(rows[cars])[:, 0] for each in fitted])
    shares = f"{np.mean(spread > 0.5):.0%} of {cars.sum()} cars, and {np.mean(spread > 0.9):.0%} at over 0.9"
    print(f"\nOne of {trucks.sum()} trucks taught alone: its label goes to {shares}")


def main(data: Path, *, cache: Path, detector: bool = False) -> None:
    model = detector_for(Settings(detector=detector))
    cache.mkdir(parents=True, exist_ok=True)
    samples = []
    for name in ("street", *FOOTAGE):
        if not (file := cache / f"{name}{'-detector' * detector}.pickle").exists():
            file.write_bytes(pickle.dumps(samples_of(name, data, model)))
        samples += pickle.loads(file.read_bytes())
    truth = np.array([true_label(sample) or "none" for sample in samples])
    for label in np.unique(truth):
        contact_sheet([samples[at] for at in np.flatnonzero(truth == label)], cache / f"{label}.png")
    rows = np.array(
        [describe(each.track.crops, each.track.path, each.size, each.features) for each in samples]
    )
    scenes = np.array([sample.scene for sample in samples])

    def within(*names: str) -> np.ndarray:
        return np.isin(scenes, names) & (truth != "none")

    generated, real, is_solid = within("street"), within(*FOOTAGE), truth != "leaves"
    print("Without a true label:", dict(Counter(scenes[truth == "none"].tolist())), "\n")
    for label in np.unique(truth[real]) if model else ():
        given = Counter(samples[at].track.label for at in np.flatnonzero(real & (truth == label)))
        print(f"With no teaching, {label}: {dict(given.most_common())}\n")
    report = partial(score, rows, truth, model)
    print(
        "| Set | Tracks | Right | Tenth percentile | Without unknown | Fit, ms |\n|---|---|---|---|---|---|"
    )
    report("Generated street", generated, generated)
    report("One scene: fall", within("fall"), within("fall"))
    report("pets09 and highway", *[within("pets09", "highway")] * 2)
    report(
        "Taught on those, tried on others",
        within("pets09", "highway"),
        within("pets2001", "motorway"),
    )
    report("pets09, highway and motorway", *[within("pets09", "highway", "motorway")] * 2)
    report("Five scenes, people and vehicles", real & is_solid, real & is_solid)
    report("Five scenes, with leaves", real, real)
    report("Generated, dogs not taught", generated & (truth != "dog"), generated)
    report("Generated, people alone taught", generated & (truth == "walker"), generated)
    report("fall, leaves alone taught", within("fall") & ~is_solid, within("fall"))
    heights = np.array([sample.track.crops[0].box[3] for sample in samples])
    is_car, is_truck = (
        within("fall") & is_solid & each for each in (heights < CAR_HEIGHT, heights > TRUCK_HEIGHT)
    )
    contact_sheet([samples[at] for at in np.flatnonzero(is_truck)], cache / "truck.png")
    one_example(rows, model, is_truck, is_car)


if __name__ == "__main__":
    cyclopts.run(main)
