"""`bgsub batch`: every video in a folder, or in a study."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bgsub_app.cli.flags import NO_FLAGS, SettingsFlags
from bgsub_app.cli.job_flags import NO_JOB_FLAGS, JobFlags
from bgsub_app.cli.terminal import Status, progress_bar, say, stop_requests
from bgsub_app.errors import SettingsError
from bgsub_app.imports import importing
from bgsub_app.outputs.text import count_lines, counted
from bgsub_app.results.folder import INDEX, TIDY

if TYPE_CHECKING:
    from bgsub_app.batch.summary import Row


def batch(
    folder: str,
    /,
    *,
    out: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    job_flags: JobFlags = NO_JOB_FLAGS,
    flags: SettingsFlags = NO_FLAGS,
) -> Status:
    """Analyse every video in a folder or a study. Run again, it goes on where it stopped.

    Parameters
    ----------
    folder
        The videos, in any depth of subfolders; or a study file (.toml).
    out
        The folder for the results. Only a study, which names its own, can do without.
    jobs
        How many videos to analyse at once. The default is one a core, as far as memory allows.
    scheduler
        The address of a Dask scheduler whose workers see both folders, such as tcp://head:8786.
    """
    is_study = folder.lower().endswith(".toml") and not Path(folder).is_dir()
    with stop_requests() as stop, progress_bar() as bar:
        with importing():
            from bgsub_app.batch.runner import Progress, run_batch
            from bgsub_app.batch.study import load_study
            from bgsub_app.batch.study.runner import run_study

        task = bar.add_task("starting", total=None)

        def show(now: Progress) -> None:
            text = f"{now.ended} of {counted(now.videos, 'video')}"
            bar.update(task, description=text, completed=now.share, total=1)

        if is_study:
            study = load_study(folder).with_settings(**flags.changes())
            out = out or study.results
            run = partial(run_study, replace(study, results=out))
        elif out:
            run = partial(run_batch, folder, out, flags.resolve(job_flags.stored_settings()))
        else:
            raise SettingsError("a folder of videos needs --out, the folder for the results")
        rows = run(job_flags.options(), jobs=jobs, scheduler=scheduler, progress=show, say=say, cancel=stop)
    if is_study:
        say(f"The study's table is {out / TIDY}")
    return sum_up(rows, out)


def sum_up(rows: "list[Row]", out: Path) -> Status:
    """Say how a batch stands."""
    from bgsub_app.batch.summary import total_counts
    from bgsub_app.results.findings import TIME_LAPSE_HINT

    for row in rows:
        if row.hint == TIME_LAPSE_HINT:
            say(f"{row.video}: {row.hint}")
    if warned := [row for row in rows if row.warnings]:
        others = f" The page has the warnings of {counted(len(warned) - 1, 'more video')}." * (
            len(warned) > 1
        )
        say(f"Warning: {warned[0].video}: {warned[0].warnings}{others}")
    if quiet := sum(not row.events for row in rows if row.dismissed):
        say(f"No event, but changes were set aside, in {counted(quiet, 'video')}")
    for line in count_lines(total_counts(rows)):
        say(line)
    counts = Counter(row.status for row in rows)
    say(f"{', '.join(f'{count} {status}' for status, count in counts.items())}; see {out / INDEX}")
    if counts["failed"] == len(rows):
        return Status.FAILED
    return Status.DONE if counts["complete"] == len(rows) else Status.INCOMPLETE
