"""One track's measures, straight from its rows, so that they follow an edit at once."""

import numpy as np

from bgsub_app.analysis.identity import Observation
from bgsub_app.measures import Measures, measure
from bgsub_app.results.lookup import boxes
from bgsub_app.review.items import Item


def measures_of(track: Item) -> Measures:
    rows = track.run.corrected_rows(track.start, track.end)
    rows = rows[rows["track"] == track.number]
    rows = rows[np.unique(rows["time"], return_index=True)[1]]  # joined tracks may share frames
    places = zip(rows[["time", "x", "y"]].tolist(), boxes(rows).astype(int).tolist(), strict=True)
    seen = (Observation(0, time, track.number, (x, y), box, 0, 1, ()) for (time, x, y), box in places)
    report = track.run.report
    return measure(seen, report.measuring, report.size, report.bin_origin, report.gaps)
