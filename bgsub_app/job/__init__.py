"""One source into one folder of results: all that `bgsub run` does."""

from bgsub_app.job.options import Options
from bgsub_app.job.runner import Progress, run
from bgsub_app.results.folder import Save, earlier_results
from bgsub_app.results.report import EventRecord, Report

__all__ = ["EventRecord", "Options", "Progress", "Report", "Save", "earlier_results", "run"]
