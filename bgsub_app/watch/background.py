"""A camera's background model, kept in a file from one start to the next."""

import os
from collections.abc import Callable
from concurrent.futures import Executor
from copy import deepcopy
from pathlib import Path

from bgsub_app.errors import BgsubError
from bgsub_app.job import Sink
from bgsub_app.model import stored
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.pipeline import Step
from bgsub_app.results.folder import writing
from bgsub_app.settings import Settings
from bgsub_app.storage import check_replaceable

BACKGROUND = "background.npz"
FIRST_SAVE_SECONDS = 30.0  # until the first save: a new model has learned its scene by then
SAVE_SECONDS = 900.0  # between saves: the light changes little in it, and a memory card is spared


class SavedBackground(Sink):
    """Loads a camera's model, if it has one, and saves it now and then on the `saver`'s thread."""

    def __init__(
        self, camera: Path, settings: Settings, saver: Executor, failed: Callable[[BgsubError], object]
    ) -> None:
        self._path, self._saver, self._failed = camera / BACKGROUND, saver, failed
        self._until_due, self._has_learned = FIRST_SAVE_SECONDS, False
        self.subtractor = Subtractor(settings)
        if os.path.lexists(self._path):
            try:
                self.subtractor = Subtractor.load(self._path, settings)
            except BgsubError as error:
                failed(error)

    def write(self, step: Step) -> None:
        self._until_due -= step.interval
        self._has_learned = step.settings.model != "none"
        if self._until_due <= 0 and not step.ongoing:
            self._until_due = SAVE_SECONDS
            self.save()

    def save(self) -> None:
        """Have a copy of the model saved. Call this on the thread that uses the model."""
        if self._has_learned:
            self._has_learned = False
            self._saver.submit(self._write, deepcopy(self.subtractor))

    def _write(self, subtractor: Subtractor) -> None:
        try:
            with writing(self._path.parent):
                self._path.parent.mkdir(exist_ok=True)
            check_replaceable(self._path, True, stored.read_header)
            with subtractor:
                subtractor.save(self._path)
        except BgsubError as error:
            self._failed(error)
