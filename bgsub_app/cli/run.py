"""`bgsub run`: one source, no window."""

import time
from pathlib import Path
from threading import Event
from typing import Annotated

from cyclopts import Parameter

from bgsub_app.cli.flags import NO_FLAGS, SettingsFlags
from bgsub_app.cli.job_flags import NO_JOB_FLAGS, JobFlags, Size
from bgsub_app.cli.terminal import Status, drop_stdout, progress_bar, say, stop_requests
from bgsub_app.outputs.text import clock, counted
from bgsub_app.results.folder import PAGE


def run(
    source: str,
    /,
    *,
    out: Path,
    job_flags: JobFlags = NO_JOB_FLAGS,
    resolution: Size = None,
    json_lines: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    flags: SettingsFlags = NO_FLAGS,
) -> Status:
    """Find the events in one video, camera or stream, and save a report.

    Parameters
    ----------
    source
        A video file, a folder of pictures, a camera's number or name, a URL, or demo.
    out
        The folder for the results.
    resolution
        The size to ask of a camera, such as 1280x720.
    json_lines
        Print each event as it ends, as one line of JSON.
    """
    with stop_requests() as stop, progress_bar() as bar:
        from bgsub_app import job

        task = bar.add_task("starting", total=None)

        was_down = False

        def show(now: job.Progress) -> None:
            nonlocal was_down
            if bool(now.status) != was_down:
                was_down = not was_down
                say(f"{time.strftime('%X')} {now.status or 'the picture is back'}")
            text = f"{counted(now.frames, 'frame')}, {counted(now.events, 'event')}  {now.status}"
            bar.update(
                task, description=text, completed=now.share or 0, total=None if now.share is None else 1
            )

        def announce(event: job.EventRecord) -> None:
            if json_lines:
                _print_line(event.model_dump_json(ensure_ascii=True), stop)
            else:
                say(f"Event {event.number}: {clock(event.start)} to {clock(event.end)}")

        settings = flags.resolve(job_flags.stored_settings())
        options = job_flags.options(resolution)
        report = job.run(source, out, settings, options, progress=show, on_event=announce, cancel=stop)
    for problem in report.problems:
        say(f"{report.source}: {problem}")
    say(f"{counted(len(report.events), 'event')} in {counted(report.frames, 'frame')}; see {out / PAGE}")
    return Status.DONE if report.complete else Status.INCOMPLETE


def _print_line(line: str, stop: Event) -> None:
    """The run ends, in good order, when the reading program does."""
    try:
        print(line, flush=True)
    except BrokenPipeError:
        drop_stdout()
        stop.set()
