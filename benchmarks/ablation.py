"""What each stage of the model, and each group of the network's inputs, is worth: mean F-measure, live.

    python benchmarks/ablation.py FOLDER [NAME...]

A stage is replaced by one that does nothing. Inputs are replaced by their mean over the frame, which takes
away where they are. The network is not trained again.
"""

import sys

from bgsub_app import Settings, evaluation
from bgsub_app.labelled import find_sequences
from bgsub_app.model import channels
from bgsub_app.model.context import describe
from bgsub_app.model.network import FOREGROUND, GHOST
from bgsub_app.model.update import learn_background
from bgsub_kernels.features import NAMES
from bgsub_kernels.pairs import UNIT


def nothing(model, frame):
    pass


def learning_without(output):
    def update(model, frame):
        channels.steps(frame.outputs, output, frame.measures.shape[2])[...] = -10 * UNIT
        learn_background(model, frame)

    return {"tiles": nothing, "update": update}


def features_without(*names):
    def features(model, frame):
        describe(model, frame)
        for name in names:
            feature = channels.steps(frame.features, NAMES.index(name), frame.measures.shape[2])
            feature[...] = feature.mean()

    return {"tiles": nothing, "features": features}


WITHOUT = {
    "nothing": {},
    "quiet tiles": {"tiles": nothing},
    "stabilise": {"stabilise": nothing},
    "illumination": {"illumination": nothing},
    "update mask": learning_without(FOREGROUND),
    "ghosts": learning_without(GHOST) | {"ghosts": nothing},
    "likelihood": features_without("likelihood", "surprise"),
    "baselines": features_without(*(name for name in NAMES if name.startswith("baseline"))),
    "motion": features_without("motion", "recent motion", "flicker", "drift"),
    "novelty": features_without("novelty"),
}

if __name__ == "__main__":
    sequences, settings = find_sequences(sys.argv[1]), Settings(threads=1, warm_start=False)
    for name in sys.argv[2:] or WITHOUT:
        scores = [evaluation.score(each, settings, peers=(), **WITHOUT[name]) for each in sequences]
        print(f"without {name:14} {evaluation.overall(scores)[evaluation.OURS]['f_measure']:.3f}", flush=True)
