"""What the files of a results folder are called. The command line imports this, so it stays light."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from bgsub_app.errors import OutputError

Save = Literal["masks", "overlay", "posterior", "cutout", "clips", "digest", "model", "mot"]

STORE = "store.sqlite"
STORE_MARK = b"bgsb"  # its application id
MANIFEST = ".bgsub-manifest.jsonl"
REPORT = "report.json"
PAGE = "report.html"
EVENTS = "events.csv"
TRACKS = "tracks.csv"
DOUBTS = "doubts.csv"
OBJECTS = "objects.csv"
OBJECTS_BY_TIME = "objects_by_time.csv"
ZONES = "zones.csv"
ZONES_BY_TIME = "zones_by_time.csv"
CROSSINGS = "crossings.csv"
COUNTS = "counts.csv"
VISITS = "visits.csv"
MOVEMENTS = "movements.csv"
MEASURES = OBJECTS, OBJECTS_BY_TIME, ZONES, ZONES_BY_TIME, VISITS, CROSSINGS, COUNTS, MOVEMENTS
POSITIONS = "positions.csv"  # only with a calibration
PICTURES = "pictures.csv"
MEGADETECTOR = "megadetector.json"
OF_A_CARD = PICTURES, MEGADETECTOR
BACKGROUND = "overview/background.jpg"
HEAT_MAP = "overview/heat.jpg"
TRACK_MAP = "overview/tracks.jpg"
MODEL = "model.npz"
DIGEST = "digest.mp4"
MOT = "mot.txt"
VIDEOS = {
    "masks": "masks.mkv",
    "overlay": "overlay.mp4",
    "posterior": "posterior.mkv",
    "cutout": "cutout.mkv",
}

# A batch's own files, and the one that it adds to each run's.
RESULTS = "results"
INDEX = "index.html"
SUMMARY = "summary.csv"
STAMP = "task.json"
JOINED = {name: f"all_{name}" for name in (EVENTS, *MEASURES)}  # every video's rows
BATCH_RECORD = ".bgsub-batch.json"
ALL_PICTURES = f"all_{PICTURES}"  # only if it has a card
TIDY = "study.csv"  # only of a study
OF_A_BATCH = INDEX, SUMMARY, *JOINED.values(), ALL_PICTURES, BATCH_RECORD

JOURNALS = "journal.jsonl", "tracks.jsonl", "dismissed.jsonl", "snapshots.jsonl"  # of an earlier release

_ALWAYS = REPORT, PAGE, EVENTS, TRACKS, DOUBTS, *MEASURES, STORE, BACKGROUND, HEAT_MAP, TRACK_MAP
_OPTIONAL = VIDEOS | {"model": MODEL, "digest": DIGEST, "mot": MOT}
_NUMBERED = {
    "thumbnails": re.compile(r"(event|restored)-\d{4,}\.jpg"),
    "dismissed": re.compile(r"example-\d\d\.jpg"),
    "clips": re.compile(r"event-\d{4,}\.mp4"),
    "crossings": re.compile(r"(frame-\d+-\d+-\d+|reconstructed-\d{4,})\.jpg"),
}


def clip_name(event: int) -> str:
    return f"clips/event-{event:04}.mp4"


def thumbnail_name(event: int) -> str:
    return f"thumbnails/event-{event:04}.jpg"


def restored_name(event: int) -> str:
    return f"thumbnails/restored-{event:04}.jpg"


def dismissal_name(number: int) -> str:
    return f"dismissed/example-{number:02}.jpg"


def snapshot_name(frame: int, line: int, track: int) -> str:
    return f"crossings/frame-{frame:06}-{line}-{track}.jpg"


def reconstruction_name(crossing: int) -> str:
    return f"crossings/reconstructed-{crossing:04}.jpg"


def is_derived(name: str) -> bool:
    """Whether a picture is made from the view, as opposed to saved by the run."""
    return name.startswith(("crossings/reconstructed-", "thumbnails/restored-", "dismissed/"))


def is_a_run(folder: Path) -> bool:
    """Whether a folder holds a run's results, of any release."""
    return (folder / STORE).is_file() or ((folder / REPORT).is_file() and (folder / TRACKS).is_file())


def is_of_a_run(name: str) -> bool:
    """Whether a run gives this name, a path within its folder, to a file."""
    subfolder, _, file = name.partition("/")
    is_numbered = subfolder in _NUMBERED and bool(_NUMBERED[subfolder].fullmatch(file))
    return is_numbered or name in (*_ALWAYS, *_OPTIONAL.values(), STAMP, POSITIONS, *OF_A_CARD, *JOURNALS)


def names_needed(folder: Path, save: Iterable[Save]) -> list[str]:
    """The names that a run may write. Of the endless numbered ones: the first, and those that look taken."""
    names = [*_ALWAYS, *(_OPTIONAL[kind] for kind in save if kind in _OPTIONAL)]
    numbered = thumbnail_name(1), dismissal_name(1), reconstruction_name(1)
    for first in (*numbered, *([clip_name(1)] if "clips" in save else [])):
        subfolder = first.partition("/")[0]
        # Most disks of Windows and macOS ignore letter case.
        present = sorted(f"{subfolder}/{path.name.lower()}" for path in folder.glob(f"{subfolder}/*"))
        names += [first, *filter(is_of_a_run, present)]
    return names


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a fault of the file system into a message that names the path."""
    try:
        yield
    except OSError as error:
        cause = "it is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"{path}: cannot be written: {cause}") from None
