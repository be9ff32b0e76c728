"""What is shown, as a folder of clips, a table or a digest. A file appears whole or not at all."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from bgsub_app.errors import SourceError
from bgsub_app.outputs.clips import write_clip
from bgsub_app.outputs.pictures import write_picture
from bgsub_app.outputs.text import date_and_time
from bgsub_app.results.exports.spreadsheet import Cell, csv_table, listed
from bgsub_app.results.folder import writing
from bgsub_app.results.items import Item
from bgsub_app.review.digest import Progress, write_digest
from bgsub_app.review.frames import FrameReader, still
from bgsub_app.storage import atomic_write, check_replaceable, drafting, is_signed

COLUMNS = (
    *("camera", "recording", "kind", "number", "when", "start", "end", "duration", "peak", "size"),
    *("zones", "track_numbers", "status", "label", "label_probability", "labelled_by", "note"),
)
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]+')  # in a file's name, on Windows
_LONGEST_PART = 40  # characters of a camera or a label in a name, so that any script stays under 255 bytes


def export_table(items: Sequence[Item], path: Path) -> None:
    """A row for each item. It replaces only such a table. Raises OutputError."""
    check_replaceable(path, True, _is_exported_table)
    with atomic_write(path) as file:
        file.write(csv_table([COLUMNS, *map(_row, items)]))


def export_digest(items: Sequence[Item], path: Path, reader: FrameReader, progress: Progress) -> int:
    """Returns how many items are only stills. It replaces only a video of bgsub's. Raises OutputError."""
    check_replaceable(path, True, is_signed)
    with drafting(path) as draft:
        return write_digest(items, draft, reader, progress)


def export_clips(items: Sequence[Item], folder: Path, reader: FrameReader, progress: Progress) -> int:
    """A clip of each item, or copies of a burst's files; or a stored picture if nothing else is left.

    Returns how many are such pictures. Names that are taken get a number. Raises OutputError.
    """
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    stills = 0
    for place, item in enumerate(items):
        progress(place)
        if originals := {
            path: None for _, path in reader.originals(item.run, item.start, item.end) if path.is_file()
        }:
            for path in originals:
                with (
                    drafting(copy := _free_name(folder, item, path.suffix, path.stem)) as draft,
                    writing(copy),
                ):
                    shutil.copyfile(path, draft)
        elif not _export_clip(item, _free_name(folder, item, ".mp4"), reader):
            write_picture(_free_name(folder, item, ".jpg"), still(item))
            stills += 1
    return stills


def _export_clip(item: Item, path: Path, reader: FrameReader) -> bool:
    settings = item.run.facts.settings
    for recorded in reader.recordings(item):
        with suppress(SourceError), drafting(path) as draft:
            if recorded.medium == "clip" and item.kind == "event":  # a camera's own packets stay as they are
                with writing(path):
                    shutil.copyfile(recorded.path, draft)
            else:
                start, end = item.start - settings.lead_in, item.end + settings.lead_out
                source = reader.open(recorded, item.run)
                write_clip(source, draft, max(start - recorded.offset, 0), end - recorded.offset)
        if path.exists():
            return True
    return False


def _free_name(folder: Path, item: Item, suffix: str, original: str = "") -> Path:
    camera = item.run.camera if item.when else item.run.name
    parts = (
        camera[-_LONGEST_PART:],
        item.time_text,
        original[-_LONGEST_PART:] or item.title.lower(),
        item.verdict.label[: _LONGEST_PART // 2],
    )
    stem = _UNSAFE.sub("-", " ".join(filter(None, parts))).strip(". ")
    names = (folder / f"{stem}{f' ({number})' if number > 1 else ''}{suffix}" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _row(item: Item) -> tuple[Cell, ...]:
    times = (round(value, 6) for value in (item.start, item.end, item.duration, item.peak))
    labels = item.labels
    lists = item.zones, sorted(item.numbers - {0}), labels, [round(each, 3) for each in labels.values()]
    zones, tracks, names, probabilities = map(listed, lists)
    is_the_users = item.verdict.label or (item.tracks and all(track.verdict.label for track in item.tracks))
    return (
        *(item.run.camera, item.run.name, item.kind, item.number or item.event or None),
        *(date_and_time(item.when) if item.when else None, *times, round(item.size, 6), zones, tracks),
        *(
            item.verdict.status,
            names,
            probabilities,
            "user" if is_the_users else names and "model",
            item.note,
        ),
    )


def _is_exported_table(path: Path) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        return file.readline(1000).strip() == ",".join(COLUMNS)
