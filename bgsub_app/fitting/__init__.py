"""Weights for the context stage from labelled sequences."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from joblib import Parallel, delayed

from bgsub_app import labelled
from bgsub_app.errors import SourceError
from bgsub_app.fitting.regression import regress
from bgsub_app.fitting.sampling import Sampled, sample
from bgsub_app.model.sampler import Samples
from bgsub_app.model.weights import Terms, Weights
from bgsub_app.settings import Settings

# What the model learns depends on its weights, so each round samples under the fit of the ones before.
ROUNDS = 2

_GUESS = {
    "likelihood": (0, 0.5, 0.5, 0.5),
    "surprise": (0, 0.5, 0.5, 0),
    "speck": (1, 0.5, 0, 0),
    "chroma": (1, 0.5, 0.5, 0),
    "texture": (0.5, 1, 0.5, 0),
    "correlation": (0, -0.5, -0.5, -1),
    "darker": (0.5, 0.5, 0, 0),
    "unlike_shadow": (0.5, 0.5, 0, 0),
    "often": (0, 0, -0.5, -0.5),
}
_FIRST_WEIGHTS = Weights(
    color=Terms(bias=-6.5, pixel=0.1, cues=_GUESS), grey=Terms(bias=-4.5, pixel=0.1, cues=_GUESS)
)


@dataclass
class Training:
    """Samples from labelled sequences. Each one's are kept apart, so that it can be left out of a fit."""

    sequences: Sequence[labelled.Sequence]
    settings: Settings
    _samples: dict[str, list[Sampled]] = field(default_factory=lambda: defaultdict(list))

    def collect(self, progress: Callable[[], None] = lambda: None) -> None:
        """`progress` is called ROUNDS times for each sequence."""
        workers = Parallel(self.settings.threads or -1, prefer="threads", return_as="generator")
        for round_ in range(ROUNDS):
            weights = self.weights() if round_ else _FIRST_WEIGHTS
            seeded = enumerate(self.sequences, round_ * len(self.sequences))
            found = workers(
                delayed(sample)(sequence, self.settings, weights, seed) for seed, sequence in seeded
            )
            for lessons, sequence in zip(found, self.sequences, strict=True):
                self._samples[sequence.spec] += lessons
                progress()

    def weights(self, without: labelled.Sequence | None = None) -> Weights:
        """A fit on all sequences, or on all but one."""
        kept = [each for one in self.sequences if one is not without for each in self._samples[one.spec]]
        if not kept:
            raise SourceError(
                "there is nothing to fit: the labels must mark some foreground and some background"
            )
        color, grey = (
            regress(Samples.joined([each.samples for each in kept if each.grey == wanted]))
            for wanted in (False, True)
        )
        return Weights(color=color, grey=grey)
