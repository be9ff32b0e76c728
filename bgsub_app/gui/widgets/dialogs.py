"""Questions to the user. None blocks: each calls back with the answer."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QMenu,
    QMessageBox,
    QToolButton,
    QWidget,
)

from bgsub_app.gui.widgets.basic import action, label
from bgsub_app.gui.widgets.icons import icon
from bgsub_app.outputs.text import printable

# Those of Qt's own file dialog are black in any theme.
_ARROWS = {"backButton": "back", "forwardButton": "forward", "toParentButton": "up"}


def ask(
    parent: QWidget,
    question: str,
    details: str,
    answers: Mapping[str, Callable[[], object]],
    proposed: str = "",
) -> None:
    """Offer a button for each answer, and Cancel. Enter chooses the `proposed` answer, or else Cancel."""
    sign = QMessageBox.Icon.Question if proposed else QMessageBox.Icon.Warning
    box = QMessageBox(sign, "bgsub", printable(question), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText(details)
    buttons = {box.addButton(text, QMessageBox.ButtonRole.AcceptRole): then for text, then in answers.items()}
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(dict(zip(answers, buttons, strict=True)).get(proposed, cancel))

    def finish() -> None:
        box.deleteLater()
        for button, then in buttons.items():
            if button is box.clickedButton():
                then()

    box.finished.connect(finish)
    box.open()


def offer_choices(parent: QWidget, choices: Iterable[tuple[str, Callable[[], object]]], at: QPoint) -> QMenu:
    """A menu at a place on the screen. A choice's number picks it, and Enter picks the first."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for number, (text, then) in enumerate(choices, 1):
        menu.addAction(action(menu, f"&{number}  {text.replace('&', '&&')}", then))
    menu.popup(at)
    menu.setActiveAction(menu.actions()[0])
    return menu


class FieldsDialog(QDialog):
    """It stays open for as long as `lack` names something that is missing."""

    def __init__(self, parent: QWidget, lack: Callable[[], str]) -> None:
        super().__init__(parent)
        self._lack, self.notice = lack, label("", "notice")
        self.notice.hide()

    def accept(self) -> None:
        self.notice.setText(self._lack())
        if self.notice.text():
            self.notice.show()
        else:
            super().accept()


def ask_fields(
    parent: QWidget,
    title: str,
    fields: Mapping[str, QWidget],
    hint: str = "",
    *,
    accept: str = "Open",
    lack: Callable[[], str] = str,
) -> QDialog:
    """A form with two buttons, `accept` and Cancel. Connect to its `accepted`."""
    dialog = FieldsDialog(parent, lack)
    dialog.setWindowTitle(title)
    form = QFormLayout(dialog)
    for name, field in fields.items():
        form.addRow(name, field)
    if hint:
        form.addRow(label(hint, "hint"))
    form.addRow(dialog.notice)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form.addRow(buttons)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog


def ask_path(
    parent: QWidget, title: str, chosen: Callable[[str], object], kinds: str = "", save_as: str = ""
) -> None:
    """Ask for a file to read, one to write (`save_as` suggests its name), or a folder (no `kinds`).

    A file to write is one that does not exist, or that the user has agreed to replace.
    """
    dialog = QFileDialog(parent, title, filter=kinds)
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(save_as)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile if kinds else QFileDialog.FileMode.Directory)

    def complete(path: str) -> None:
        # Qt's own default suffix is added only after some systems' dialogs have asked about replacing.
        whole = path if Path(path).suffix else path + Path(save_as).suffix
        if whole != path and os.path.lexists(whole):
            ask(parent, f"{Path(whole).name} already exists.", "", {"Replace": lambda: chosen(whole)})
        else:
            chosen(str(Path(whole)))

    dialog.fileSelected.connect(complete)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    for name, picture in _ARROWS.items():
        if arrow := dialog.findChild(QToolButton, name):
            arrow.setIcon(icon(picture))
