"""The folder in which a batch's tasks work, and through which they are watched and stopped."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from bgsub_app.results.folder import writing
from bgsub_app.results.protection import check_folders

SCRATCH = ".unfinished"
PERMIT = "running"
"""A file in the scratch folder. Tasks on any machine stop when it goes."""

_RANDOM_NAME = "[0-9a-f]" * 32


@contextmanager
def scratch_folder(out: Path) -> Iterator[Path]:
    """Lock `out` first. Removing the scratch of a killed batch stops any of its tasks that still run."""
    scratch = out / SCRATCH / uuid4().hex
    check_folders([scratch])
    for permit in list(scratch.parent.glob(f"{_RANDOM_NAME}/{PERMIT}")):
        shutil.rmtree(permit.parent, ignore_errors=True)
    with writing(out):
        scratch.mkdir(parents=True)
        (scratch / PERMIT).touch()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            scratch.parent.rmdir()


def share_file(scratch: Path, task: int) -> Path:
    return scratch / f"{task}.share"


def shares(scratch: Path) -> dict[int, float]:
    """How far each task that has begun has got, by its number."""
    found = {}
    with suppress(OSError):  # another thread may be removing the folder
        for path in scratch.glob("*.share"):
            with suppress(OSError, ValueError):  # it may be half written
                found[int(path.stem)] = float(path.read_text())
    return found
