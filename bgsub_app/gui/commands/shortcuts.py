"""The list of shortcuts, read from the menus so that it cannot go out of date."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QFormLayout, QMainWindow, QMenu

from bgsub_app.gui.widgets.basic import label, row

_POINTER = {"Click": "Inspect a pixel", "Wheel": "Zoom", "Drag": "Pan", "Right drag": "Pan while drawing"}


def commands(menu: QMenu) -> list[QAction]:
    """Those with a shortcut, in submenus too."""
    found = []
    for each in menu.actions():
        found += commands(inner) if isinstance(inner := QMenu.menuInAction(each), QMenu) else [each]
    return [each for each in found if not each.shortcut().isEmpty()]


def show_shortcuts(window: QMainWindow, menus: list[QMenu], pointer: dict[str, str] = _POINTER) -> None:
    """`pointer` says what each gesture does."""
    native = QKeySequence.SequenceFormat.NativeText
    groups = {
        menu.title().replace("&", ""): {
            each.shortcut().toString(native): each.iconText() for each in commands(menu)
        }
        for menu in menus
    }
    dialog = QDialog(window)
    dialog.setWindowTitle("Shortcuts")
    dialog.setLayout(columns := row())
    columns.setSpacing(28)
    for title, entries in (groups | {"Pointer": pointer}).items():
        columns.addLayout(form := QFormLayout())
        form.setSpacing(8)
        form.addRow(label(title, "heading"))
        for keys in sorted(entries, key=lambda keys: int(keys) if keys in "123456789" else 10):
            form.addRow(label(keys, "key"), label(entries[keys]))
    dialog.finished.connect(dialog.deleteLater)
    dialog.show()
