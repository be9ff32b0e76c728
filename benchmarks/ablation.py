"""What each stage and each cue of the refined model is worth, as mean F-measure on labelled sequences.

    python benchmarks/ablation.py FOLDER stages|cues

A stage is switched off while the whole model runs with its shipped weights. A cue is left out of a
new fit, which is scored on the sampled pixels of the sequences as they are, and of their visitors.
"""

import sys
from contextlib import nullcontext
from statistics import fmean
from unittest.mock import patch

import numpy as np

from bgsub_app import Settings, evaluation
from bgsub_app.fitting.regression import regress
from bgsub_app.fitting.sampling import LESSONS, sample
from bgsub_app.fitting.visitors import SMALL
from bgsub_app.labelled import find_sequences
from bgsub_app.model import refined
from bgsub_app.model.feedback import Feedback
from bgsub_app.model.sampler import CUES, Samples
from bgsub_app.model.weights import Weights

WITHOUT = {
    "nothing": nullcontext(),
    "shake": patch.object(refined, "find_shift", lambda *_: (0.0, 0.0)),
    "light": patch.object(refined, "find_light", lambda *_: None),
    "ghosts": patch.object(Feedback, "ghosts", lambda self, *_: np.zeros(self.held.shape, bool)),
    "holding": patch.object(Feedback, "hold", lambda self, _: (1, np.zeros(self.held.shape, np.int32))),
}


def stages(sequences):
    for name, removal in WITHOUT.items():
        with removal:
            scores = [evaluation.score(each, Settings(threads=1), peers=()) for each in sequences]
        print(f"without {name:14} {evaluation.overall(scores)[evaluation.OURS]['f_measure']:.3f}", flush=True)


def f_measure(terms, samples):
    weights = [*np.ravel([terms.cues[cue] for cue in CUES]), terms.pixel]
    found, front = samples.features @ weights + terms.bias > 0, samples.is_foreground
    return 2 * (samples.pixels @ (found & front)) / (samples.pixels @ found + samples.pixels @ front)


def cues(sequences):
    lessons = [
        each for seed, one in enumerate(sequences) for each in sample(one, Settings(), Weights.load(), seed)
    ]
    print(f"{'':22} colour, small visitors; grey, small visitors")
    for left_out in ("nothing", *CUES):
        row = []
        for grey in (False, True):
            mine = [each for each in lessons if each.grey == grey]
            terms = regress(Samples.joined([each.samples for each in mine]), set(CUES) - {left_out})
            row.append(fmean(f_measure(terms, each.samples) for each in mine if each.lesson == LESSONS[0]))
            row.append(
                fmean(f_measure(terms, each.samples) for each in mine if each.lesson.visitors == SMALL)
            )
        print(f"without {left_out:14}", *(f"{each:.3f}" for each in row), flush=True)


if __name__ == "__main__":
    {"stages": stages, "cues": cues}[sys.argv[2]](find_sequences(sys.argv[1]))
