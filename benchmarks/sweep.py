"""Where the network overrules strong evidence: random objects on quiet and restless grounds.

    python -m benchmarks.sweep [CASES [SEED]]

A case counts if a bare Gaussian is sure of half the object. It is missed if the mask lacks half of those
pixels. The misses are printed by each property of the objects, and then the strongest of them in full.
"""

import sys
from collections import defaultdict

import numpy as np

from tests.model.sweep import sweep

BINS = {"width": (5, 10, 20), "contrast": (-60, -25, 0, 25, 60), "speed": (1, 3), "angle": (45, 90, 135)}


def group(name, value):
    if name not in BINS:
        return 0, str(value)
    edges = BINS[name]
    place = int(np.digitize(value % 180 if name == "angle" else value, edges))
    return place, f"from {edges[place - 1]}" if place else f"below {edges[0]}"


if __name__ == "__main__":
    count, seed = map(int, (*sys.argv[1:], *("2000", "1")[len(sys.argv) - 1 :]))
    results = sweep(seed, count)
    missed = [case for case, found in results if found < 0.5]
    print(f"{len(missed)} missed of {len(results)}; mean found {np.mean([each for _, each in results]):.3f}")
    for name in ("ground", "shape", "tint", "is_mottled", *BINS):
        groups = defaultdict(list)
        for case, found in results:
            groups[group(name, getattr(case, name))].append(found < 0.5)
        print(f"{name:11}", *(f"{key[1]} {np.mean(groups[key]):.1%}" for key in sorted(groups)), sep=" | ")
    for case in sorted(missed, key=lambda case: -abs(case.contrast))[:12]:
        print(
            *(
                f"{name}={value:.1f}" if isinstance(value, float) else f"{name}={value}"
                for name, value in case._asdict().items()
            )
        )
