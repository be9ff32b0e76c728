"""The course of a batch: see what is left to do, hand it out, sum up."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from threading import Event as Flag

from joblib import cpu_count

from bgsub_app.analysis.analyser import Analyser
from bgsub_app.analysis.classification import classifier_for
from bgsub_app.analysis.tracker import Tracker
from bgsub_app.batch.archive import survey
from bgsub_app.batch.cluster import run_on_cluster
from bgsub_app.batch.index import write_index
from bgsub_app.batch.local import Outcomes, run_locally
from bgsub_app.batch.scratch import PERMIT, scratch_folder, shares
from bgsub_app.batch.summary import Batch, Entry, Row, measuring, still_asked
from bgsub_app.batch.task import Task
from bgsub_app.cards.listing import Card
from bgsub_app.errors import OutputError, SettingsError, SourceError
from bgsub_app.job import Options
from bgsub_app.job.capacity import workers_for
from bgsub_app.job.loop import subtractor_for
from bgsub_app.outputs.text import counted
from bgsub_app.results.folder import DIGEST, OF_A_BATCH, RESULTS, TIDY
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.protection import check_files, file_ids, locked
from bgsub_app.settings import FILES, Settings
from bgsub_app.storage import AnyPath
from bgsub_app.urls import redact

EARLIER = "earlier"
MOST_THREADS = 8  # for one video; the model gains no more


@dataclass(frozen=True)
class Progress:
    """Of the videos that were left to do when the batch began; `share` goes by their size in bytes."""

    ended: int
    videos: int
    share: float


@dataclass(frozen=True)
class Video:
    """`name` is its path within the plan's folder. A `card` takes the video's place."""

    name: Path
    settings: Settings
    options: Options
    card: Card | None = None


@dataclass(frozen=True)
class Plan:
    """What a batch is to do. Settings and options are `for_workers`, and `values` as in `Batch`.

    The videos differ only in their shapes, spans and neighbours. `settings` are the common ones.
    """

    folder: Path
    settings: Settings
    videos: list[Video]
    unreadable: dict[Path, str] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)


def run_batch(
    folder: AnyPath,
    out: AnyPath,
    settings: Settings | None = None,
    options: Options | None = None,
    *,
    tracker: Tracker | None = None,
    analysers: Iterable[Analyser] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], object] = lambda _: None,
    say: Callable[[str], object] = lambda _: None,
    cancel: Flag | None = None,
) -> list[Row]:
    """Analyse each video under `folder` that has no results yet, and return the rows of the summary.

    Parameters
    ----------
    folder
        The videos, in any depth of subfolders.
    out
        The folder for the results. Only one batch at a time may use it.
    settings, options
        As for `job.run`, which gets each video's `Options.neighbours` from the batch.
    tracker, analysers
        As for `job.run`. Each video gets copies, so they must pickle. Its row has those of the `analysers`.
    jobs
        How many local processes to use; by default one a core, and no more than fit in the free memory.
    scheduler
        The address of a Dask scheduler, to use in their place.
    progress, say
        Called several times a second, and with each remark for the user.
    cancel
        Setting it ends the batch; videos that had not finished are left waiting.
    """
    top = Path(folder).resolve()
    if not top.is_dir():
        raise SourceError(f"{redact(str(folder))}: is not a folder")
    settings, options = for_workers(settings, options or Options())
    archive, videos = survey(top), []
    for name in (*archive.videos, *archive.cards):
        neighbours = tuple(top / each for each in archive.neighbours.get(name, ()))
        videos.append(Video(name, settings, replace(options, neighbours=neighbours), archive.cards.get(name)))
    if not videos:
        raise SourceError(f"{folder}: holds no videos, and no trail camera's card")
    if archive.other_files:
        say(f"Left out, as not named like videos: {counted(archive.other_files, 'file')}")
    plan = Plan(top, settings, videos, archive.unreadable)
    return run_plan(
        plan,
        out,
        tracker,
        tuple(analysers),
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        say=say,
        cancel=cancel,
    )


def run_plan(
    plan: Plan,
    out: AnyPath,
    tracker: Tracker | None = None,
    analysers: tuple[Analyser, ...] = (),
    *,
    jobs: int | None,
    scheduler: str | None,
    progress: Callable[[Progress], object],
    say: Callable[[str], object],
    cancel: Flag | None,
) -> list[Row]:
    """`run_batch`, for videos that have been listed."""
    if jobs is not None and (jobs < 1 or scheduler):
        raise SettingsError("jobs: must be 1 or more, and counts local processes, not those of a cluster")
    out, options, cancel = Path(out).resolve(), plan.videos[0].options, cancel or Flag()
    wants_digest = "digest" in options.save
    save = tuple(kind for kind in options.save if kind != "digest")
    with locked(out), scratch_folder(out) as scratch:
        earlier = None if options.overwrite else _unused_folder(out / EARLIER)
        known = Batch.load(Manifest(out))
        changes = still_asked(known.measured_with, known.analysed_with, plan.settings)
        batch = Batch(plan.folder.name, {}, measuring(plan.settings), changes, plan.values)
        tasks = [
            Task(
                number=number,
                name=video.name,
                video=plan.folder / video.name,
                results=out / RESULTS / video.name,
                earlier=earlier and earlier / video.name,
                scratch=scratch,
                settings=video.settings,
                options=replace(video.options, save=save),
                card=video.card,
                changes=still_asked(changes, batch.analysed_with, video.settings),
                tracker=tracker,
                analysers=analysers,
            )
            for number, video in enumerate(plan.videos)
        ]
        for name, fault in plan.unreadable.items():
            batch.entries[name.as_posix()] = Entry(Row(name.as_posix(), "failed", fault))
        left = [task for task in tasks if not _take_if_finished(batch, task, known)]
        stale = _check(out, tasks, left, [DIGEST] * wants_digest + [TIDY] * bool(plan.values))
        if len(left) < len(tasks):
            say(f"Already done with these settings: {counted(len(tasks) - len(left), 'video')}")
        if stale:
            fate = f"move to {earlier}" if earlier else "be replaced"
            say(f"Settings or videos have changed, so the results of {counted(stale, 'video')} will {fate}")
        with closing(_hand_out(left, jobs, scheduler, say)) as outcomes:
            for task, entry in _follow(outcomes, left, progress, cancel):
                batch.entries[task.name.as_posix()] = entry
                if entry.row.problems:
                    say(f"{entry.row.video}: {entry.row.problems}")
        for task in left:  # a task may have finished unheard, as when the scheduler is lost
            if batch.entries[task.name.as_posix()].row.status == "waiting":
                _take_if_finished(batch, task, known)
        (manifest := Manifest(out)).begin()
        write_index(manifest, batch)
        if wants_digest and not cancel.is_set():
            from bgsub_app.job.digest import write_digest

            write_digest(manifest, cancel)
            write_index(manifest, batch)  # only now can the page link to it
    return batch.rows


def _take_if_finished(batch: Batch, task: Task, known: Batch) -> bool:
    """Enter the task's video in the batch, as waiting unless it has results. Says whether it has."""
    video = task.name.as_posix()
    entry = task.finished(known.entries.get(video))
    batch.entries[video] = entry or Entry(Row(video, "waiting"))
    return bool(entry)


def _check(out: Path, tasks: list[Task], left: list[Task], further_files: list[str]) -> int:
    """Refuse any clash before work begins. Returns how many of the videos `left` have results to replace."""
    inputs = file_ids(filter(None, [tasks[0].options.load_model, *(task.video for task in tasks)]))
    check_files(Manifest(out), [*OF_A_BATCH, *further_files], inputs)
    ignores_case = (tasks[0].scratch / PERMIT.upper()).exists()
    places: dict[str, Task] = {}
    for task in tasks:
        place = os.path.realpath(task.results)
        other = places.setdefault(place.casefold() if ignores_case else place, task)
        if other is not task:
            raise OutputError(f"{task.results}: would hold the results of both {other.name} and {task.name}")
    return sum(bool(task.check(inputs)) for task in left)


def _unused_folder(parent: Path) -> Path:
    now = time.strftime("%Y-%m-%d_%H.%M.%S")
    paths = (parent / (f"{now}_{number}" if number else now) for number in count())
    return next(path for path in paths if not os.path.lexists(path))


def for_workers(settings: Settings | None, options: Options) -> tuple[Settings, Options]:
    """Checked once rather than for each video, and with paths that hold on any machine."""
    with subtractor_for(settings, options) as subtractor:
        settings = subtractor.settings
    classifier_for(settings)
    files = {key: getattr(settings, key) for key in FILES}
    found = {key: os.path.realpath(name) for key, name in files.items() if name and name != "skin"}
    if os.path.isdir(settings.detector_model):  # noqa: PTH112
        found["detector_model"] = os.path.realpath(settings.detector_model)
    return settings.replace(**found), replace(
        options, load_model=options.load_model and options.load_model.resolve()
    )


def _hand_out(
    tasks: list[Task], jobs: int | None, scheduler: str | None, say: Callable[[str], object]
) -> Outcomes[Entry]:
    """The largest videos go first, so that none is left to run alone at the end.

    Videos of about one size stay in order, as a worker keeps the samples of their common neighbours.
    """
    tasks = sorted(tasks, key=lambda task: -task.bytes.bit_length())
    if not (jobs or scheduler):
        jobs = workers_for(
            [task.video for task in tasks[: cpu_count()]], any(task.settings.detector for task in tasks)
        )
    jobs = max(min(jobs or 1, len(tasks)), 1)
    threads = 1 if scheduler else max(cpu_count() // jobs, 1)
    ordered = [
        replace(
            task, settings=task.settings.replace(threads=task.settings.threads or min(threads, MOST_THREADS))
        )
        for task in tasks
    ]
    return run_on_cluster(ordered, scheduler, say) if scheduler else run_locally(ordered, jobs)


def _follow(
    outcomes: Outcomes[Entry], tasks: list[Task], progress: Callable[[Progress], object], cancel: Flag
) -> Iterator[tuple[Task, Entry]]:
    left = {task.number: task for task in tasks}
    total, done = sum(task.bytes for task in tasks), 0
    for ended in outcomes:
        if cancel.is_set():
            # The signal that stops the batch may have ended its workers too, through no fault of a video.
            yield from ((left[number], entry) for number, entry in ended.items() if entry.tables)
            return
        for number, entry in ended.items():
            done += left[number].bytes
            yield left.pop(number), entry
        begun = sum(share * left[n].bytes for n, share in shares(tasks[0].scratch).items() if n in left)
        progress(Progress(len(tasks) - len(left), len(tasks), (done + begun) / total))
