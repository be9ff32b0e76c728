"""Arenas in the window: one by one, and as a grid."""

import numpy as np
import pytest
from PySide6.QtWidgets import QComboBox, QSpinBox

from bgsub_app import Settings
from bgsub_app.gui.session.plate import Plate
from bgsub_app.zones import arena_map


def lay_out(user, corners, rows, columns, answer="Set"):
    user.button("Grid")
    user.drag(*corners)
    dialog = user.dialog()
    for box, count in zip(dialog.findChildren(QSpinBox), (rows, columns), strict=False):
        box.setValue(count)
    dialog.findChild(QComboBox).setCurrentText("Rectangles")
    shown = len(user.settings.arenas)
    user.button(answer, dialog)
    return shown


def test_one_drag_lays_out_a_grid_which_is_one_step_to_undo(user, video):
    user.open_paused(video)
    zones = user.panel("zones")
    assert lay_out(user, [(0.1, 0.1), (0.9, 0.9)], 3, 4, "Cancel") == 12
    assert not user.settings.zones
    lay_out(user, [(0.9, 0.8), (0.1, 0.2)], 2, 3)
    arenas = user.settings.arenas
    assert [each.name for each in arenas] == ["A1", "A2", "A3", "B1", "B2", "B3"]
    assert [*arenas[0].points[0], *arenas[-1].points[2]] == pytest.approx([0.1, 0.2, 0.9, 0.8], abs=0.01)
    user.click_picture(0.5, 0.3)
    user.type(zones.animals, 3)
    assert (user.settings.zones[1].objects, user.settings.population) == (3, 8)
    user.choose(zones.kind, "Ignore")
    assert (user.settings.population, zones.animals.isVisible()) == (5, False)
    for population in (8, 6, 0):
        user.press("Ctrl+Z")
        assert user.settings.population == population


def test_wells_are_round_and_apart_and_a_grid_replaces_only_the_arenas_under_it():
    size, settings = (1280, 720), Settings()
    for corners in [(0, 0), (0.5, 1)], [(0.55, 0), (1, 1)], [(0.02, 0), (0.5, 0.96)]:
        settings = Settings(zones=Plate(8, 6).laid_over(settings.zones, corners, size))
    assert [zone.name for zone in settings.zones[::24]] == ["I1", "M1", "A1", "E1"]
    areas = np.bincount(arena_map(settings, size[::-1]).ravel())[1:]
    radius = 0.96 * 720 * 0.9 / 7.9 / 2
    assert areas[48:] == pytest.approx([np.pi * radius**2] * 48, 0.05)
