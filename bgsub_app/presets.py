"""Changes to the defaults for a few common situations."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "outdoors": {"components": 4, "min_event": 1.0, "rest_seconds": 30},
    "indoors": {"rest_seconds": 600, "min_area": 0.001, "track_gap": 2.0},
    "lab arena": {"rest_seconds": 86_400, "track_gap": 3.0},
    "small and distant": {"scale": 1.0, "prior": 0.15, "min_area": 0.00001},
}
