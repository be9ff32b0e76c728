"""The mean log-likelihoods that Compare shows, for the mixture and one Gaussian, averaged over a recording.

python benchmarks/likelihood.py VIDEO [--frames N] [--refine]
"""

import argparse
from itertools import islice

import numpy as np

from bgsub_app import Subtractor, open_source
from bgsub_app.player.likelihood import RECENT_FRAMES, LikelihoodMeter

MODELS = "mixture", "gaussian"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("video")
parser.add_argument("--frames", type=int)
parser.add_argument("--refine", action="store_true")
arguments = parser.parse_args()

subtractors = [Subtractor(model=model, refine=arguments.refine, threads=1) for model in MODELS]
meter, readings = LikelihoodMeter(), []
with open_source(arguments.video) as source:
    for frame in islice(source, arguments.frames):
        for subtractor in subtractors:
            subtractor.apply(frame.image, frame.time)
        meter.add(subtractors)
        if (frame.index + 1) % RECENT_FRAMES == 0:
            readings.append(meter.means())

means = np.array(readings)  # reading, model, kind of pixel
for model, (whole, restless) in zip(MODELS, means.mean(axis=0), strict=True):
    print(f"{model:9} all pixels {whole:6.2f}   restless {restless:6.2f}")
whole, restless = (means[:, 0] > means[:, 1]).sum(axis=0)
print(f"the mixture leads in {whole} and {restless} of {len(means)} readings")
