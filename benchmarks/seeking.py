"""Accuracy just after a seek, beside that of playing up to the same place.

    python benchmarks/seeking.py FOLDER

The model learns each of five places in a labelled sequence from a bootstrap, as the window's does when
it cannot keep the one that it has. The frames that follow are scored.
"""

import sys
from statistics import fmean

from bgsub_app import Subtractor
from bgsub_app.analysis.scoring import Counts, classes
from bgsub_app.labelled import find_sequences
from bgsub_app.seeking import apply_bootstrap, read_bootstrap

PLACES, FRAMES = (0.1, 0.3, 0.5, 0.7, 0.9), 25


def after_seek(sequence, index):
    subtractor = Subtractor()
    with sequence.open() as source:
        source.seek(index)
        hindsight = subtractor.settings.warm_start
        bootstrap = read_bootstrap(source, next(source), hindsight=hindsight, cancelled=lambda: False)
    apply_bootstrap(subtractor, bootstrap)
    return subtractor


def compare(sequence):
    scored = [index for index, (_, labels) in enumerate(sequence) if classes(labels)[1].any()]
    if len(scored) < len(PLACES) * FRAMES:
        return None
    starts = [scored[int(share * (len(scored) - FRAMES))] for share in PLACES]
    with sequence.open() as source:
        fps = source.fps
    played, counts = Subtractor(), (Counts(), Counts())
    for index, (image, labels) in enumerate(sequence):
        mask = played.apply(image, index / fps).mask
        if index in starts:
            sought = after_seek(sequence, index)
        if any(0 <= index - start < FRAMES for start in starts):
            counts[0].add(sought.apply(image, index / fps).mask, labels)
            counts[1].add(mask, labels)
    return [each.measures()[name] for name in ("f_measure", "fpr") for each in counts]


if __name__ == "__main__":
    rows, line = [], "{:16} F {:.3f} after a seek, {:.3f} played; false alarms {:.2%} and {:.2%}"
    for each in find_sequences(sys.argv[1]):
        if row := compare(each):
            rows.append(row)
            print(line.format(each.name, *row), flush=True)
    print(line.format("mean", *map(fmean, zip(*rows, strict=True))))
