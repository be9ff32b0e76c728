"""Reviewing a real watch's folder."""

import numpy as np

from bgsub_app.results.decisions import Verdict
from bgsub_app.review import holds_results
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.overlay import Overlay
from bgsub_app.review.query import Query
from tests.watch.simulation import at, quiet, simulate, visit


def test_an_event_kept_while_the_watch_runs_stays_kept_and_plays_from_its_clip_in_step(tmp_path):
    def keep():
        assert holds_results(tmp_path)
        catalogue = Catalogue(tmp_path).load()
        catalogue.decide((event, Verdict("kept")) for event in Query().select(catalogue.items()))

    noon, next_noon = at("2026-05-10 12:00"), at("2026-05-11 12:00")
    first = [*visit(noon), *quiet(noon + 8, noon + 12), (noon + 12, keep), (noon + 12, "restart")]
    simulate(tmp_path, {"gate": [*first, *visit(next_noon)]})
    events = Query().select(Catalogue(tmp_path).load().items())
    assert [(event.run.camera, event.time_text, event.verdict.status) for event in events] == [
        ("gate", "2026-05-10 12:00:02", "kept"),
        ("gate", "2026-05-11 12:00:02", ""),
    ]
    with FrameReader() as reader:
        shot = next(reader.frames(events[0], events[0].peak, events[0].end))
    (seen,) = Overlay(events[0]).objects(shot.time)
    columns = np.nonzero(shot.image[..., 2].astype(int) - shot.image[..., 0] > 80)[1]
    assert shot.medium == "clip"
    assert abs(columns.mean() - seen.centroid[0]) < 3  # a frame later it is 8 pixels on
