import pytest

from bgsub_app import Settings
from bgsub_app.player import Player, PlayerConfig
from tests.player.driving import MASK


@pytest.fixture
def player():
    """Without hindsight, unless a test turns it on."""
    player = Player(PlayerConfig(Settings(warm_start=False), style=MASK, loop=False))
    yield player
    player.close(120)
    assert not player.threads.busy
