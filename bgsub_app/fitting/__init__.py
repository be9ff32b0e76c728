"""Adapting the model to labelled sequences: a logistic regression over the network and some cues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from joblib import Parallel, delayed

from bgsub_app import labelled
from bgsub_app.errors import SourceError
from bgsub_app.fitting.regression import regress
from bgsub_app.fitting.sampling import Samples, sample
from bgsub_app.model.weights import Weights
from bgsub_app.settings import Settings


@dataclass
class Training:
    """Samples from labelled sequences. Each one's are kept apart, so that it can be left out of a fit."""

    sequences: Sequence[labelled.Sequence]
    settings: Settings
    _samples: dict[str, tuple[Samples, Samples]] = field(default_factory=dict)

    def collect(self, progress: Callable[[], None] = lambda: None) -> None:
        """`progress` is called once for each sequence."""
        workers = Parallel(self.settings.threads or -1, prefer="threads", return_as="generator")
        found = workers(delayed(sample)(sequence, self.settings) for sequence in self.sequences)
        for samples, sequence in zip(found, self.sequences, strict=True):
            if samples:
                self._samples[sequence.spec] = samples
            progress()

    def weights(self, without: labelled.Sequence | None = None) -> Weights:
        """A fit on all sequences, or on all but one."""
        kept = [each for spec, each in self._samples.items() if not (without and spec == without.spec)]
        if not kept:
            raise SourceError(
                "there is nothing to fit: the labels must mark some foreground and some background"
            )
        color, grey = (regress(Samples.joined(parts)) for parts in zip(*kept, strict=True))
        return Weights(color=color, grey=grey)
