"""`bgsub run`: one source, no window."""

import time
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from bgsub_app.cli.alert_flags import NO_ALERT_FLAGS, AlertFlags
from bgsub_app.cli.flags import NO_FLAGS, SettingsFlags, Switch
from bgsub_app.cli.job_flags import NO_JOB_FLAGS, DateTime, JobFlags, Size
from bgsub_app.cli.terminal import Status, drop_stdout, is_closed_pipe, progress_bar, say, stop_requests
from bgsub_app.imports import importing
from bgsub_app.outputs.text import clock, count_lines, counted, date_and_time
from bgsub_app.results.folder import PAGE

if TYPE_CHECKING:
    from bgsub_app.results.report import EventRecord, Report


def run(
    source: str,
    /,
    *,
    out: Path,
    job_flags: JobFlags = NO_JOB_FLAGS,
    resolution: Size = None,
    recorded_at: DateTime = None,
    json_lines: Switch = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    alerts: AlertFlags = NO_ALERT_FLAGS,
    flags: SettingsFlags = NO_FLAGS,
) -> Status:
    """Find the events in one video, camera or stream, and save a report.

    Parameters
    ----------
    source
        A video, a folder of videos (one recording) or of pictures, a trail camera's card, a camera's number
        or name, a URL, or demo.
    out
        The folder for the results.
    resolution
        The size to ask of a camera, such as 1280x720.
    recorded_at
        The clock time of a recording's first frame, such as "2024-05-10 21:14:50".
    json_lines
        Print each event as it ends, as one line of JSON.
    jobs
        How many processes share a long recording. Automatic is one a core, from four cores.
    scheduler
        Share it on a Dask cluster instead, such as tcp://host:8786.
    """
    with stop_requests() as stop, progress_bar() as bar:
        with importing():
            import cv2

            from bgsub_app import job, spans
            from bgsub_app.model.bands import automatic_threads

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
                say(_describe(event, Path(source).name))

        settings = flags.resolve(job_flags.stored_settings())
        cv2.setNumThreads(settings.threads or automatic_threads())  # idle ones spin
        options = job_flags.options(resolution, recorded_at)
        with alerts.sender(source) as send:
            report = spans.run(
                source,
                out,
                settings,
                options,
                jobs=jobs,
                scheduler=scheduler,
                say=say,
                progress=show,
                on_event=announce,
                on_alert=send,
                cancel=stop,
            )
    return sum_up(report, out)


def sum_up(report: "Report", out: Path) -> Status:
    """Say what a run found, and what it lost or set aside."""
    from bgsub_app.results.findings import TIME_LAPSE_HINT, set_aside

    for problem in report.problems:
        say(f"{report.source}: {problem}")
    if report.hint == TIME_LAPSE_HINT:
        say(report.hint)
    for line in count_lines({(each.line, each.direction): each.count for each in report.counts}):
        say(line)
    for speed in report.speeds if report.measuring.calibration else ():
        say(f"{speed.line}, {speed.direction}: {speed.text}")
    for warning in report.warnings:
        say(f"Warning: {warning}")
    read = counted(report.bursts, "burst") if report.bursts else counted(report.frames, "frame")
    found = f"{counted(len(report.counted_events), 'event')} in {read}"
    dismissed = set_aside(report.dismissed.counts) if report.dismissed else ""
    say(f"{found}{dismissed and f' (set aside: {dismissed})'}; see {out / PAGE}")
    return Status.DONE if report.complete else Status.INCOMPLETE


def _describe(event: "EventRecord", source: str) -> str:
    from bgsub_app.sources import IMAGE_SUFFIXES

    is_a_still = Path(event.file or "").suffix.lower() in IMAGE_SUFFIXES
    details = [] if is_a_still else [f"{clock(event.start)} to {clock(event.end)}"]
    details += [date_and_time(event.when)] if event.when else []
    if event.file and event.file != source:
        details.append(event.file + f" at {clock(event.file_time or 0)}" * (not is_a_still))
    return f"Event {event.number}: {', '.join(details)}"


def _print_line(line: str, stop: Event) -> None:
    """The run ends, in good order, when the reading program does."""
    try:
        print(line, flush=True)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        drop_stdout()
        stop.set()
