"""Why one pixel got its probability."""

from dataclasses import dataclass

from bgsub_app.images import Array
from bgsub_app.model.mixture import Component, Mixture
from bgsub_app.model.result import logit, probabilities
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_app.zones import prior_map
from bgsub_kernels.fastmath import LOG_ODDS_UNIT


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


def explain(model: Model, frame: WorkingFrame, final: Array, x: int, y: int, has_color: bool) -> Explanation:
    """For one working pixel of a scored frame, whose `final` log-odds include zones and colour."""
    settings, mixture, (height, width) = model.settings, model.mixture, final.shape
    row = min(max(y - round(frame.shift[0]), 0), height - 1)  # the pixel that it was scored against
    column = min(max(x - round(frame.shift[1]), 0), width - 1)
    ratios = Mixture(mixture.state[row : row + 1], mixture.color).score(
        frame.planes[row : row + 1], settings, model.bands
    )
    ratio = int(ratios[0, column]) / LOG_ODDS_UNIT
    prior = logit(float(prior_map(settings, (height, width))[y, x]) if settings.zones else settings.prior)
    evidence = int(frame.log_odds[y, x]) / LOG_ODDS_UNIT - logit(settings.prior)
    return Explanation(
        value=float(frame.planes[row, 0, column]),
        components=mixture.components(column, row, settings),
        background_likelihood=mixture.foreground_likelihood() - ratio,
        foreground_likelihood=mixture.foreground_likelihood(),
        prior=prior,
        likelihood_ratio=ratio if settings.refine else evidence,
        context=evidence - ratio if settings.refine else 0.0,
        color=int(final[y, x]) / LOG_ODDS_UNIT - evidence - prior if has_color or settings.zones else 0.0,
        posterior=float(probabilities(final[y, x, None])[0]),
    )
