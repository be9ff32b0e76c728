"""From tracks to numbers: distances, stillness, time in zones, and counts at lines. No files, no frames."""

from bgsub_app.measures.counting import LineCounter
from bgsub_app.measures.live import LiveMeasures
from bgsub_app.measures.meter import Meter, measure
from bgsub_app.measures.records import Crossing, Measures, Summary, TrackMeasures, Visit, ZoneTime

__all__ = [
    "Crossing",
    "LineCounter",
    "LiveMeasures",
    "Measures",
    "Meter",
    "Summary",
    "TrackMeasures",
    "Visit",
    "ZoneTime",
    "measure",
]
