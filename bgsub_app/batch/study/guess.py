"""Telling separate trials from the segments of one recording."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from bgsub_app.batch.study.draft import newest_study_in
from bgsub_app.errors import SourceError
from bgsub_app.sources import Source, list_videos, open_source
from bgsub_app.sources.segments.seams import is_cut
from bgsub_app.storage import AnyPath

SEAMS = 3  # that vote, however many videos there are


def is_likely_a_study(folder: AnyPath) -> bool:
    """Whether a folder's videos are more likely separate trials than segments of one recording.

    A study file in the folder settles it. Otherwise the first few videos are judged by their clock times,
    or else by whether one's last picture follows on to the next one's first. It never raises.
    """
    try:
        if newest_study_in(Path(folder)):
            return True
        videos = list_videos(Path(folder))[: SEAMS + 1]
    except (OSError, ValueError):
        return False
    votes = list[bool]()
    for earlier, later in pairwise(videos):
        with suppress(SourceError), open_source(earlier) as first, open_source(later) as second:
            votes.append(is_cut(first, second, _gaps(first, second)))
        if max(votes.count(True), votes.count(False)) > SEAMS / 2:
            break
    return any(votes) and votes.count(True) >= votes.count(False)


def _gaps(first: Source, second: Source) -> list[float]:
    """Seconds from the end of one video to the start of the next, by each way of reading their times."""
    starts, nexts = (
        {way: time.replace(tzinfo=None) for way, time in source.start_time.readings.items()}
        for source in (first, second)
    )
    return [
        (nexts[way] - starts[way]).total_seconds() - (first.duration or 0) for way in starts.keys() & nexts
    ]
