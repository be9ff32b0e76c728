"""The models of one source: one, or two when settings are being compared."""

from collections.abc import Mapping
from concurrent.futures import wait
from typing import TYPE_CHECKING

from bgsub_app.player.bootstrapper import AgedModel, Bootstrapper, BootstrapTask
from bgsub_app.player.likelihood import LikelihoodMeter
from bgsub_app.player.probe import LumaHistory, Probe, probe
from bgsub_app.player.reader import QueuedFrame
from bgsub_app.player.threads import describe
from bgsub_app.seeking import needs_bootstrap
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame

if TYPE_CHECKING:
    from bgsub_app.model.stages import Stage
    from bgsub_app.player.runner import ModelRunner


class ModelSet:
    """Keeps a runner for each side up to date with the frames. Only the player's thread uses it.

    Where the models need more than the frames that they have played, the `bootstrapper` prepares others,
    and they are swapped in when ready. Nothing waits for that. A live source has no bootstrapper.
    """

    def __init__(self, bootstrapper: Bootstrapper | None, stages: Mapping[str, "Stage"]) -> None:
        self.runners: list[ModelRunner] = []
        self.problem = ""
        """Why the last bootstrap failed, if it did."""
        self.likelihood = LikelihoodMeter()
        """Over the frames that both compared models have scored since either model changed."""
        self._bootstrapper, self._stages = bootstrapper, stages
        self._task: BootstrapTask | None = None
        self._frame: Frame | None = None
        self._sides: list[Settings] = []
        self._history = LumaHistory()

    @property
    def provisional(self) -> bool:
        """Whether better models are on their way."""
        return self._task is not None

    def update(self, queued: QueuedFrame, sides: list[Settings]) -> None:
        """Bring the models up to this frame and these settings. After an error they stay usable."""
        from bgsub_app.model.subtractor import Subtractor
        from bgsub_app.player.runner import ModelRunner

        frame, before = queued.frame, self._frame
        jumped = bool(
            self._bootstrapper and before and frame is not before and queued.follows != before.index
        )
        self._trim(len(sides))
        if _uses_hindsight(sides) and not _uses_hindsight(self._sides):
            self._bootstrap(frame, sides, [])
        elif before and jumped and needs_bootstrap(before, frame, rewound=queued.rewound):
            # Compared models both start afresh: what one had kept from before would decide the score.
            self._bootstrap(frame, sides, self._origins() if len(sides) == 1 else [])
            self._history.clear()
        elif self.runners and len(sides) > 1 and _structures(sides) != _structures(self._sides):
            self._bootstrap(frame, sides, [])
        changed, self._frame, self._sides = sides != self._sides, frame, sides
        for settings in sides[len(self.runners) :]:
            self.runners.append(ModelRunner(Subtractor(settings, stages=self._stages)))
        changed |= self._swap_if_ready()
        for runner, settings in zip(self.runners, sides, strict=True):
            runner.update(frame, settings, jumped=jumped)
        if frame is not before and sides[0].model != "none":
            self._history.add(self.runners[0].subtractor.layer("luma"))
        if changed or before is None:
            self.likelihood = LikelihoodMeter()
            for runner in self.runners:  # so that both scores are of the same frames
                runner.restart_score()
        if (
            (changed or frame is not before)
            and len(sides) > 1
            and all(side.model != "none" for side in sides)
        ):
            self.likelihood.add([runner.subtractor for runner in self.runners])

    def wait(self) -> None:
        """Block until the prepared models are ready for the next `update` to swap in."""
        wait([self._task.result] if self._task else [])

    def load(self, path: str, frame: Frame) -> Settings:
        """Go on with a stored model, if it suits the frame, and return its settings."""
        from bgsub_app.model.subtractor import Subtractor
        from bgsub_app.player.runner import ModelRunner

        loaded = ModelRunner(Subtractor.load(path), loaded=True)
        loaded.subtractor.stages |= self._stages
        loaded.update(frame, loaded.subtractor.settings)
        self._cancel()
        for runner in self.runners[:1]:
            runner.close()
        self.runners[:1] = [loaded]
        return loaded.subtractor.settings

    def probe(self, x: int, y: int, side: int) -> Probe | None:
        runner = self.runners[side % len(self.runners)]
        return probe(runner, self._frame.image, self._history, x, y) if self._frame else None

    def reset(self) -> None:
        """Forget all that was learned: the next frame becomes the background."""
        self._cancel()
        self._trim(0)
        self._history.clear()
        self._frame = None

    def close(self) -> None:
        self.reset()
        if self._bootstrapper:
            self._bootstrapper.close()

    def _trim(self, count: int) -> None:
        while len(self.runners) > count:
            self.runners.pop().close()

    def _origins(self) -> list[AgedModel]:
        """The models that a bootstrap starts from. A provisional model may have learned foreground."""
        if self._task:
            return self._task.origins
        return [runner.copy_model() for runner in self.runners] if self._bootstrapper else []

    def _bootstrap(self, frame: Frame, sides: list[Settings], origins: list[AgedModel]) -> None:
        loaded = [side for side, runner in enumerate(self.runners) if runner.loaded]
        wanted = {
            side: each for side, each in enumerate(sides) if each.model != "none" and side not in loaded
        }
        self._cancel()
        if wanted and self._bootstrapper:
            self._task = BootstrapTask(frame, wanted, origins, self._stages)
            self._bootstrapper.submit(self._task)

    def _cancel(self) -> None:
        if self._task:
            self._task.cancel.set()
        self._task, self.problem = None, ""

    def _swap_if_ready(self) -> bool:
        if not (self._task and self._task.result.done()):
            return False
        result, self._task = self._task.result, None
        if error := result.exception():
            self.problem = f"The background is being learned only as the video plays: {describe(error)}"
            return False
        for side, runner in enumerate(self.runners):
            if model := result.result().get(side):
                runner.replace_model(model)
        return True


def _structures(sides: list[Settings]) -> list[tuple[object, ...]]:
    """The settings whose change makes a model start again."""
    return [(side.model, side.components, side.refine, side.scale) for side in sides]


def _uses_hindsight(sides: list[Settings]) -> bool:
    return any(settings.warm_start and settings.model != "none" for settings in sides)
