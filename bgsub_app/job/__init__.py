"""One loop with sinks, and its two uses: `run` saves a folder of results, and `find_events` saves nothing."""

from bgsub_app.job.loop import Job, Progress, Sink
from bgsub_app.job.options import Options
from bgsub_app.job.runner import run
from bgsub_app.job.search import find_events
from bgsub_app.results.findings import Findings
from bgsub_app.results.folder import Save
from bgsub_app.results.reader import Results
from bgsub_app.results.report import EventRecord, Report

__all__ = [
    "EventRecord",
    "Findings",
    "Job",
    "Options",
    "Progress",
    "Report",
    "Results",
    "Save",
    "Sink",
    "find_events",
    "run",
]
