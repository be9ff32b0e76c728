"""Which names the user's own columns may have."""

from collections.abc import Sequence

from bgsub_app.errors import SettingsError

# The columns of the joined tables, and a video's keys in a study file. A test compares them with the tables.
TAKEN = frozenset(
    {"activity", "arena", "bin", "calibration", "clip", "count", "decision", "decision_label", "direction"}
    | {"distance", "doubts", "duration", "end", "entries", "event", "file", "file_time", "first_entry"}
    | {"freezing_bouts", "freezing_seconds", "guessed_seconds", "label", "label_probabilities"}
    | {"label_probability", "labels", "left_out", "line", "lines", "mean_speed", "peak", "picture"}
    | {"problems", "seconds", "speed", "start", "status", "still_seconds", "thumbnail", "time", "track"}
    | {"track_numbers", "tracks", "unit", "video", "when", "x", "y", "zone", "zones"}
)
# These came later, so a stored study may have them among its own.
TAKEN_LATER = frozenset(
    {"added", "destination", "heading", "median_speed", "origin", "speed_85", "speed_unit", "warnings"}
)
TAKEN_PREFIXES = "seconds_in_", "entries_in_", "first_entry_in_", "crossings_"  # a shape's name follows


def check_columns(names: Sequence[str], *, are_stored: bool = False) -> None:
    """Raise SettingsError for a name that cannot head a column. Spreadsheets ignore letter case."""
    seen = set[str]()
    for name in names:
        key = name.strip().casefold()
        if not key:
            raise SettingsError("a column needs a name")
        if key in TAKEN or (key in TAKEN_LATER and not are_stored) or key.startswith(TAKEN_PREFIXES):
            raise SettingsError(f"column {name!r}: bgsub uses that name; choose another, such as 'my_{key}'")
        if key in seen:
            raise SettingsError(f"column {name!r}: there is already a column of that name")
        seen.add(key)
