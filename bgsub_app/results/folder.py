"""The folder of one run: what its files are called, and how earlier ones are protected."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from bgsub_app.errors import OutputError

Save = Literal["masks", "overlay", "posterior", "cutout", "clips", "model"]

REPORT, PAGE, EVENTS, TRACKS, MODEL = "report.json", "report.html", "events.csv", "tracks.csv", "model.npz"
VIDEOS = {
    "masks": "masks.mkv",
    "overlay": "overlay.mp4",
    "posterior": "posterior.mkv",
    "cutout": "cutout.mkv",
}

_RESERVE_BYTES = 1 << 20


def clip_name(event: int) -> str:
    return f"clips/event-{event:04}.mp4"


def thumbnail_name(event: int) -> str:
    return f"thumbnails/event-{event:04}.jpg"


def earlier_results(folder: Path) -> list[Path]:
    """The files in a folder that a run would replace. Other files there are never touched."""
    named = [folder / name for name in (REPORT, PAGE, EVENTS, TRACKS, MODEL, *VIDEOS.values())]
    with writing(folder):
        numbered = [path for name in (clip_name, thumbnail_name) for path in _numbered(folder, name(0))]
        return [path for path in named if path.exists() or path.is_symlink()] + numbered


def check_free(folder: Path, source: Path, overwrite: bool) -> None:
    """Refuse to replace earlier results unless told to, and the input even then."""
    earlier = earlier_results(folder)
    with suppress(OSError):  # the source may be no file
        if any(path.exists() and path.samefile(source) for path in earlier):
            raise OutputError(f"{source}: is the input, and a result would replace it; choose another --out")
    if earlier and not overwrite:
        raise OutputError(
            f"{folder}: already holds {earlier[0].name}; choose another --out, or add --overwrite"
        )


def prepare(folder: Path, keep: Path | None) -> None:
    """Make the folder, and remove earlier results but `keep`, so that none can be taken for this run's."""
    with writing(folder):
        for path in earlier_results(folder):
            if not (keep and path.resolve() == keep.resolve()):
                path.unlink()
        folder.mkdir(parents=True, exist_ok=True)


def placed(folder: Path, name: str) -> Path:
    """The path of a file in a subfolder, which is made if need be."""
    path = folder / name
    with writing(path.parent):
        path.parent.mkdir(exist_ok=True)
    return path


@contextmanager
def reserve(folder: Path) -> Iterator[None]:
    """Hold some of the disk, so that there is room for the report afterwards even if it has filled."""
    with ExitStack() as stack:
        with writing(folder):
            file = stack.enter_context(TemporaryFile(dir=folder, buffering=0))
            file.write(os.urandom(_RESERVE_BYTES))
        yield


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a fault of the file system into a message that names the path."""
    try:
        yield
    except OSError as error:
        cause = "it is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"{path}: cannot be written: {cause}") from None


def _numbered(folder: Path, example: str) -> list[Path]:
    found = folder.glob(example.replace("0000", "[0-9]*"))
    return sorted(path for path in found if path.stem.partition("-")[2].isdigit())
