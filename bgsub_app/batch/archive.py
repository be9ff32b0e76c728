"""Finding the videos in a tree of folders."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from bgsub_app.results.folder import REPORT, earlier_results
from bgsub_app.sources import VIDEO_SUFFIXES


@dataclass
class Archive:
    """Paths are relative to the top folder."""

    videos: list[Path] = field(default_factory=list)
    unreadable: dict[Path, str] = field(default_factory=dict)
    other_files: int = 0


def survey(top: Path, leave_out: set[Path]) -> Archive:
    """Hidden files, videos that bgsub made, and the (resolved) folders in `leave_out` do not count."""
    archive, visited, made = Archive(), set(leave_out), set[Path]()

    def note(error: OSError) -> None:
        archive.unreadable[Path(error.filename).relative_to(top)] = f"cannot be listed: {error.strerror}"

    for name, folders, files in os.walk(top, onerror=note, followlinks=True):
        folder = Path(name)
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        if REPORT in files:
            made.update(earlier_results(folder))
        for path in (folder / each for each in sorted(files) if not each.startswith(".")):
            if path in made:
                continue
            if path.suffix.lower() in VIDEO_SUFFIXES:
                archive.videos.append(path.relative_to(top))
            else:
                archive.other_files += 1
    return archive
