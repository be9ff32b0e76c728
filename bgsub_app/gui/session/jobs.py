"""What people come to do, and the few steps that each job takes in the main window."""

from dataclasses import dataclass

from bgsub_app.gui.session.shape_editor import Mode


@dataclass(frozen=True, kw_only=True)
class Job:
    """One job that is done on the playing source.

    Attributes:
        steps: Its panels, which lie between Open and Export. The first opens with it.
        draws: The sort of shape that it needs first.
        demo: Takes the place of another demo, so that the job can be tried at once.
        tutorial: Its page in the manual.
    """

    title: str
    text: str
    steps: tuple[str, ...]
    draws: Mode
    demo: str
    tutorial: str


EVENTS = Job(
    title="Find events",
    text="Open a video, a recorder's folder or a trail camera's card, and press Find events. Zones leave out "
    "a road or a tree. Export saves the report and clips.",
    steps=("events", "zones"),
    draws="polygon",
    demo="demo:night",
    tutorial="tutorials/cctv.md",
)
COUNT = Job(
    title="Count",
    text="Open a video, and drag a line across the way. Measures counts as it plays, and Export counts the "
    "whole recording.",
    steps=("zones", "measures"),
    draws="line",
    demo="demo:road",
    tutorial="tutorials/traffic.md",
)
ANIMALS = Job(
    title="Track animals",
    text="Open a trial, or a folder of trials for a study. Draw the scale and the zones, give the number of "
    "animals under Measures or lay out a grid of arenas, and Export.",
    steps=("zones", "measures"),
    draws="scale",
    demo="demo:arena",
    tutorial="tutorials/arena.md",
)
