"""The course of a batch: see what is left to do, hand it out, sum up."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event as Flag
from uuid import uuid4

from joblib import cpu_count

from bgsub_app.batch.archive import survey
from bgsub_app.batch.cluster import run_on_cluster
from bgsub_app.batch.local import Outcomes, run_locally
from bgsub_app.batch.summary import INDEX, RESULTS, SUMMARY, Row, ranked, write_summary
from bgsub_app.batch.task import PERMIT, Task, shares
from bgsub_app.errors import OutputError, SettingsError, SourceError
from bgsub_app.job import Options
from bgsub_app.job.loop import subtractor_for
from bgsub_app.outputs.text import counted
from bgsub_app.results.folder import writing
from bgsub_app.settings import Settings
from bgsub_app.storage import AnyPath
from bgsub_app.urls import redact

EARLIER, SCRATCH = "earlier", ".unfinished"


@dataclass(frozen=True)
class Progress:
    """Of the videos that were left to do when the batch began; `share` goes by their size in bytes."""

    ended: int
    videos: int
    share: float


def run_batch(
    folder: AnyPath,
    out: AnyPath,
    settings: Settings | None = None,
    options: Options | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], object] = lambda _: None,
    say: Callable[[str], object] = lambda _: None,
    cancel: Flag | None = None,
) -> list[Row]:
    """Analyse each video under `folder` that has no results yet, and return the rows of the summary.

    `jobs` counts local processes; `scheduler` is the address of a Dask scheduler. `say` gets remarks.
    """
    top, out = Path(folder).resolve(), Path(out).resolve()
    if jobs is not None and (jobs < 1 or scheduler):
        raise SettingsError("jobs: must be 1 or more, and counts local processes, not those of a cluster")
    if not top.is_dir():
        raise SourceError(f"{redact(str(folder))}: is not a folder")
    settings, options = _for_workers(settings, options or Options())
    archive = survey(top, {out / RESULTS, out / EARLIER} - {top})
    if not archive.videos:
        raise SourceError(f"{folder}: holds no videos")
    if archive.other_files:
        say(f"Left out, as not named like videos: {counted(archive.other_files, 'file')}")

    rows = {name: Row(name.as_posix(), "failed", fault) for name, fault in archive.unreadable.items()}
    with _scratch_folder(out, options.overwrite) as scratch:
        earlier = (
            scratch / EARLIER if options.overwrite else out / EARLIER / time.strftime("%Y-%m-%d_%H.%M.%S")
        )
        tasks = [
            Task(number, name, top / name, out / RESULTS / name, earlier / name, scratch, settings, options)
            for number, name in enumerate(archive.videos)
        ]
        rows |= {task.name: task.finished() or Row(task.name.as_posix(), "waiting") for task in tasks}
        left = [task for task in tasks if rows[task.name].status == "waiting"]
        if len(left) < len(tasks):
            say(f"Already done with these settings: {counted(len(tasks) - len(left), 'video')}")
        if stale := sum(task.results.exists() for task in left):
            fate = "be replaced" if options.overwrite else f"move to {earlier}"
            say(f"Settings or videos have changed, so the results of {counted(stale, 'video')} will {fate}")
        with closing(_hand_out(left, jobs, scheduler, say)) as outcomes:
            for task, row in _follow(outcomes, left, progress, cancel or Flag()):
                rows[task.name] = row
                if row.problems:
                    say(f"{row.video}: {row.problems}")
    summary = ranked(rows.values())
    write_summary(out, top.name, summary)
    return summary


def _for_workers(settings: Settings | None, options: Options) -> tuple[Settings, Options]:
    """Checked once rather than for each video, and with paths that hold on any machine."""
    with subtractor_for(settings, options) as subtractor:
        settings = subtractor.settings
    files = {"weights": settings.weights, "color_model": settings.color_model}
    found = {key: os.path.realpath(name) for key, name in files.items() if name and name != "skin"}
    return settings.replace(**found), replace(
        options, load_model=options.load_model and options.load_model.resolve()
    )


@contextmanager
def _scratch_folder(out: Path, overwrite: bool) -> Iterator[Path]:
    """Removing the scratch of a batch that was killed also stops any of its tasks that still run."""
    foreign = [] if (out / RESULTS).is_dir() else [name for name in (INDEX, SUMMARY) if (out / name).exists()]
    if foreign and not overwrite:
        raise OutputError(f"{out}: already holds {foreign[0]}; choose another --out, or add --overwrite")
    scratch = out / SCRATCH / uuid4().hex
    shutil.rmtree(scratch.parent, ignore_errors=True)
    with writing(out):
        (out / RESULTS).mkdir(parents=True, exist_ok=True)
        scratch.mkdir(parents=True)
        (scratch / PERMIT).touch()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            scratch.parent.rmdir()


def _hand_out(
    tasks: list[Task], jobs: int | None, scheduler: str | None, say: Callable[[str], object]
) -> Outcomes:
    """The largest videos go first, so that none is left to run alone at the end."""
    jobs = max(min(jobs or cpu_count(), len(tasks)), 1)
    threads = 1 if scheduler else max(cpu_count() // jobs, 1)
    ordered = [
        replace(task, settings=task.settings.replace(threads=task.settings.threads or min(threads, 8)))
        for task in sorted(tasks, key=lambda task: -task.bytes)
    ]
    return run_on_cluster(ordered, scheduler, say) if scheduler else run_locally(ordered, jobs)


def _follow(
    outcomes: Outcomes, tasks: list[Task], progress: Callable[[Progress], object], cancel: Flag
) -> Iterator[tuple[Task, Row]]:
    left = {task.number: task for task in tasks}
    total, done = sum(task.bytes for task in tasks), 0
    for ended in outcomes:
        if cancel.is_set():
            # The signal that stops the batch may have ended its workers too, through no fault of a video.
            yield from ((left[number], row) for number, row in ended.items() if row.status != "failed")
            return
        for number, row in ended.items():
            done += left[number].bytes
            yield left.pop(number), row
        begun = sum(share * left[n].bytes for n, share in shares(tasks[0].scratch).items() if n in left)
        progress(Progress(len(tasks) - len(left), len(tasks), (done + begun) / total))
