"""The tracker's constants. Those that users commonly change are in `Settings` instead."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TrackerParameters:
    """Pass other values as `Pipeline(tracker=Tracker(TrackerParameters(...)))`.

    An object's length is the diagonal of its box. Areas are shares of the frame.
    """

    # Association
    velocity_gain: float = 0.5
    """The share of a new measurement that enters the velocity; the rest smooths a mask's jitter."""
    least_speed: float = 0.3
    """Lengths a second, from which an object has a course."""
    top_speed: float = 1.5
    """Frame diagonals a second, for a thing that was seen once and so has no velocity yet."""
    top_step: float = 0.25
    """Frame diagonals: the most that `top_speed` allows, since a wider search finds only strangers."""
    top_acceleration: float = 2.0
    """Frame diagonals a second squared: negligible in video, and the whole frame at one picture a second."""
    swerve: float = 0.3
    """The share of its step by which a candidate may miss its prediction. An object may also stop dead."""
    piece_gap: float = 0.3
    """Of an object's longer side: a region as near as this may be a part of it."""
    look_ahead: float = 0.5
    """Seconds: a region that far ahead of an object is its front, coming out from behind a post."""
    size_memory: float = 2.0
    """Seconds over which an object's usual area is averaged: longer than it takes to leave the frame."""
    clutter_likeness: float = 0.5
    """The least ratio of areas at which an object continues on a region that is known to be clutter."""
    clutter_weight: float = 0.2
    """How much an object likes such a region, against one that is not clutter."""

    # Meetings
    whole_area: float = 0.65
    """Of an object's usual area: with less, the rest is hidden or has joined another's region."""
    least_cover: float = 0.2
    """Of an object's predicted ellipse: it has a share in a region that covers so much."""
    least_share: float = 0.3
    """Of a region's area: a smaller object does not take it from something that is not known yet."""
    clear_share: float = 0.7
    """Of an object: with less outside all others, its identity is in doubt."""
    hidden_share: float = 0.15
    """Of an object: with less outside all others it is hidden, unless its colours show it to be in front."""
    shown_share: float = 0.65
    """Of an object: its colours then show in so much. Lookalikes in one place have a half each."""
    parted_area: float = 0.85
    """Of an object's area in the frame before: with less, a new region may have parted from it."""
    together: float = 0.7
    """Of the areas of two objects that part: a track that had held both was usually at least so large."""
    carried_time: float = 2.0
    """Seconds for which an object may be hidden by one that walks on. It is then more probably not there."""
    covered_time: float = 10.0
    """Seconds for which it may be hidden by one that stays."""
    view_interval: float = 0.3
    """Seconds between looks at the shape and colours of an object that is alone."""
    shared_view_interval: float = 0.06
    """The same for one that is not, and whose ellipse must therefore be up to date."""
    velocity_memory: float = 0.3
    """Seconds over which an object's velocity is averaged, so that one stride does not set its course."""

    # Track score
    clutter_ratio: float = 4.0
    """Regions within this ratio of areas can be mistaken for each other."""
    least_clutter: float = 0.005
    """Regions a frame: the clutter assumed where none is seen."""
    link_cost: float = 3.0
    """Nats: a link scores only if its chance of being a coincidence is under one in twenty."""
    sure_miss: float = 0.3
    """Roots of its area: an established object that is this near its prediction needs no scoring."""
    coherent_score: float = 5.0
    """Nats: two sure links. A track's score stays within twice this, so that it can change its mind."""

    # Confirmation
    least_time: float = 0.5
    """Seconds for which a thing must be seen, or `min_event` if that is less. Insects are gone sooner."""
    miss_share: float = 1 / 3
    """Misses for each observation at which a candidate is dropped."""
    confirmation_time: float = 2.0
    """Seconds that a certain region must last if it goes nowhere."""
    least_certainty: float = 0.2
    """A doubtful region's seconds count for less, down to this share."""
    presence: float = 0.005
    """Area times seconds that confirms a large thing: a hundredth of the frame for half a second."""
    sure_area: float = 0.01
    """A real thing of this size gives the model ample evidence."""
    sure_probability: float = 0.8
    """The mean probability that it reaches at some time. A beam of light on bare ground stays below."""
    longest_interval: float = 5.0
    """Seconds: one picture of a time-lapse counts for no more, or any speck in it would be large."""
    travel: float = 1.5
    """Lengths that a thing must travel, which leaves and digits never do."""
    shift: float = 0.5
    """Of its width or height: as far as a body's whole box must go instead."""
    least_shift: float = 0.04
    """Frame diagonals: the least for that, which is further than a branch sways."""
    longest_step: float = 0.5
    """Of the distance travelled: one longer jump may be a mix-up of two things."""
    travel_frames: int = 6
    """Specks line up by chance over three frames of video, hardly ever over six."""
    low_rate_interval: float = 0.3
    """Seconds between frames from which motion shows only as jumps."""
    low_rate_frames: int = 3
    """Frames that suffice there: the fewest that show a path."""
    longest_wait: float = 30.0
    """Seconds after which a candidate is dropped, which bounds memory and how late a sighting comes."""

    in_place_time: float = 3.0
    """Seconds that a candidate in an ignored place has to travel, or to leave it."""

    hidden_time: float = 5.0
    """Seconds that an object may take to cross a screen unseen."""

    # Insects
    insect_area: float = 0.02
    """The most that an insect before the lens covers."""
    insect_speed: float = 0.4
    """Frame diagonals a second. Anything else as small and fast keeps a course."""
    straightness: float = 0.9
    """Displacement over path length, for a thing that keeps a course."""
    crossing: float = 0.4
    """Frame diagonals for which it must keep it: further than one arc of a moth."""

    # Activity
    least_fill: float = 0.25
    """Of its box: a body fills more, and a web less."""
    body_area: float = 0.004
    """The least for a body: more than a leaf, or a piece of a web."""
    steadiness: float = 0.6
    """The least ratio of a candidate's area and its usual one: animals keep their size, unlike leaves."""
    flash_shift: float = 0.25
    """Lengths: a thing that vanishes so near to where it appeared was a flash."""
    remnant_time: float = 0.5
    """Seconds for which a still remnant keeps an event going."""
    remnant_area: float = 0.25
    """Of an object's largest area: what is left of it below this is a shadow or a ghost, unless it moves."""
    remnant_probability: float = 0.7
    """A remnant below this mean probability is fading, and its changes are not motion."""
