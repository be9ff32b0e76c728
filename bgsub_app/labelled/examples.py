"""Folders of example pictures, each named after its class."""

from collections.abc import Sequence
from pathlib import Path

from natsort import natsorted

from bgsub_app.errors import SourceError
from bgsub_app.images import Array, Window, shrink
from bgsub_app.outputs.text import printable
from bgsub_app.sources.faults import naming_faults
from bgsub_app.sources.pictures.files import IMAGE_SUFFIXES, read_picture

LONGEST_SIDE = 96  # pixels that are kept of a picture: several times what a classifier looks at


def list_examples(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """The pictures of each class, by its name. A folder is a class, unless its subfolders are."""
    classes: dict[str, list[Path]] = {}
    for folder in folders:
        with naming_faults(str(folder)):
            found = {each: _pictures(each) for each in _visible(folder) if each.is_dir()}
            found = found if any(found.values()) else {folder: _pictures(folder)}
        for each, pictures in found.items():
            if not pictures:
                raise SourceError(f"{each}: holds no pictures")
            name = each.resolve().name if each.name in ("", "..") else each.name
            classes.setdefault(printable(name), []).extend(pictures)
    return classes


def read_example(path: Path) -> Array:
    """A small copy: grey or BGR, uint8 or uint16."""
    with naming_faults(str(path)):
        picture = read_picture(path)
    picture = Window.covering([picture]).stretch(picture)
    scale = min(LONGEST_SIDE / max(picture.shape[:2]), 1)
    return shrink(picture, (max(round(picture.shape[1] * scale), 1), max(round(picture.shape[0] * scale), 1)))


def _pictures(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()]


def _visible(folder: Path) -> list[Path]:
    """The folder's entries, without those that file managers and archivers leave behind."""
    return natsorted(path for path in folder.iterdir() if not path.name.startswith((".", "@", "__MACOSX")))
