"""Working a player, and waiting for what it shows."""

from bgsub_app.player import Phase, Request, ViewStyle
from tests.jobs.footage import wait_for

MASK = ViewStyle(views=("mask",))


def shown(player, condition=lambda state: True, phase=Phase.READY):
    """The first state in this phase that meets the condition."""
    return wait_for(lambda: (state := player.take()).phase is phase and condition(state) and state)


def open_paused(player, path, phase=Phase.READY):
    player.open(Request(str(path)))
    player.pause()
    return shown(player, phase=phase)


def mask(state):
    return state.pictures[0].image[..., 0] > 0


def seek(player, seconds, phase=Phase.READY):
    player.seek(seconds)
    return mask(shown(player, lambda state: abs(state.frame.time - seconds) < 0.01, phase))
