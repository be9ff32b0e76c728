"""Retraining and ranking, off the window's thread, whenever the labelled tracks change."""

from collections.abc import Iterator
from concurrent.futures import Future, wait
from functools import partial
from threading import Event as Flag
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from bgsub_app.detection import Detector, is_installed, load_detector
from bgsub_app.errors import BgsubError
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.patches.classifier import TrackClassifier
from bgsub_app.player.threads import ThreadGroup
from bgsub_app.results.items import Item
from bgsub_app.review import teaching

_POLL_SECONDS = 0.1


class Round(NamedTuple):
    """How many tracks are `waiting`, and a `remark` for the user on the pretrained model."""

    classifier: TrackClassifier | None
    waiting: int
    remark: str = ""


class Trainer(QObject):
    """`ranked` comes after each round of posteriors.

    Attributes
    ----------
    examples
        The tracks that the user has labelled.
    carried
        Further examples, from the model that labelled these results.
    waiting
        How many tracks have not been ranked yet.
    remark
        On the pretrained model, while it is loaded or if that failed.
    """

    ranked = Signal()

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(session)
        self._session, self._tracks = session, list[Item]()
        self.classifier: TrackClassifier | None = None
        self.examples, self.carried, self.waiting = dict[Item, str](), dict[Item, str](), 0
        self._reader, self.worker = session.frame_reader(), session.worker("teaching")
        self.remark, self._is_pretrained = "", is_installed()
        self._model: Future[Detector] | None = None
        session.itemsChanged.connect(self._follow)

    def use_pretrained(self, is_wanted: bool) -> None:
        """Teach again, with or without the pretrained model's features."""
        self._is_pretrained, self._tracks = is_wanted, []
        if self._model and self._model.done() and self._model.exception():
            self._model = None
        self._follow()

    def close_down(self) -> None:
        self.worker.cancel()
        self.worker.close()
        self._reader.close()

    def _follow(self) -> None:
        catalogue = self._session.catalogue
        examples = teaching.examples(catalogue.items())
        if not (examples or self.examples):
            return
        tracks = [track for run in catalogue.runs.values() for track in run.tracks.values()]
        if (examples, tracks) != (self.examples, self._tracks):
            self.examples, self._tracks = examples, tracks
            self.carried = teaching.carried_examples(tracks, examples) if examples else {}
            shown = (each for item in self._session.shown for each in item.tracks or [item])
            shown_first = [each for each in dict.fromkeys([*shown, *tracks]) if each.kind == "track"]
            self.worker.cancel()
            self.worker.submit(
                partial(self._teach, self.carried | examples, shown_first, self._loading()), self._take
            )

    def _loading(self) -> Future[Detector] | None:
        """The model that the results name. It has a thread of its own, as a download cannot be cancelled."""
        if not (self._is_pretrained and self.examples):
            return None
        if not self._model:
            name = next(iter(self.examples)).run.facts.settings.detector_model
            self._model = ThreadGroup().start("detector", partial(load_detector, name))
        return self._model

    def _teach(
        self, examples: dict[Item, str], tracks: list[Item], loading: Future[Detector] | None, cancelled: Flag
    ) -> Iterator[Round]:
        """On the worker's thread. Plain features serve until the pretrained model has been loaded."""
        if loading and not loading.done():
            yield from self._rounds(examples, tracks, None, "Loading the pretrained model…")
            while not wait([loading], _POLL_SECONDS).done:
                if cancelled.is_set():
                    return
        try:
            model, remark = loading.result() if loading else None, ""
        except BgsubError as error:
            model, remark = None, f"The pretrained model is not used: {error}"
        yield from self._rounds(examples, tracks, model, remark)

    def _rounds(
        self, examples: dict[Item, str], tracks: list[Item], model: Detector | None, remark: str
    ) -> Iterator[Round]:
        classifier = teaching.train(examples, self._reader, model)
        for done in teaching.rank(tracks, classifier, self._reader):
            yield Round(classifier, len(tracks) - done, remark)
        if classifier and model:
            for done in teaching.refine(tracks, classifier, self._reader, model):
                yield Round(classifier, len(tracks) - done, remark)

    def _take(self, progress: Round) -> None:
        self.classifier, self.waiting, self.remark = progress
        self.ranked.emit()
