"""Why one pixel got its probability."""

from dataclasses import dataclass
from typing import NamedTuple


class Component(NamedTuple):
    weight: float
    mean: float
    """Of luma, in grey levels, as is `sigma`."""
    sigma: float
    color: tuple[int, int, int]
    """The mean as BGR."""
    is_background: bool
    """Whether its weight has reached `min_weight`."""


@dataclass(frozen=True)
class Explanation:
    """prior + likelihood_ratio + context + color = logit(posterior); all logarithms are natural."""

    value: float
    """The luma that was scored, after any correction for light and shake."""
    components: list[Component]
    background_likelihood: float
    foreground_likelihood: float
    prior: float
    likelihood_ratio: float
    context: float
    color: float
    """What the colour model adds, and an ignored zone takes away."""
    posterior: float
