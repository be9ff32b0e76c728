"""The table of videos, with the buttons for the user's columns."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QTableView, QWidget

from bgsub_app.batch.study.columns import check_columns
from bgsub_app.errors import SettingsError
from bgsub_app.gui.study.document import Document
from bgsub_app.gui.study.model import VIDEO, VideosModel
from bgsub_app.gui.widgets.basic import STRETCH, button, column, label, row
from bgsub_app.gui.widgets.dialogs import ask, ask_fields

_HINT = "Untick a video to leave it out. What you type goes into all the selected cells of its column."
_WIDEST, _SLACK = 200, 6  # pixels of a column


class VideosTable(QTableView):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.videos = document, VideosModel(document)
        self.setModel(self.videos)
        self.setAccessibleName("Videos")
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setEditTriggers(self.editTriggers() | QAbstractItemView.EditTrigger.SelectedClicked)
        self.verticalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setResizeContentsPrecision(0)  # only the rows in sight
        self.horizontalHeader().setDefaultSectionSize(self.fontMetrics().horizontalAdvance("incomplete"))
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.selectionModel().currentRowChanged.connect(lambda index: document.select(index.row()))
        document.changed.connect(self._fit)
        self._fit()

    def commitData(self, editor: QWidget) -> None:
        current = self.currentIndex()
        rows = [each.row() for each in self.selectedIndexes() if each.column() == current.column()]
        if len(rows) > 1 and isinstance(editor, QLineEdit) and editor.isModified():
            editor.setModified(False)
            self.videos.fill(rows, current.column(), editor.text())
        else:
            super().commitData(editor)

    def _fit(self) -> None:
        for number in range(self.videos.columnCount() - 1):
            needed = max(self.sizeHintForColumn(number), self.horizontalHeader().sectionSizeHint(number))
            self.setColumnWidth(number, min(needed + _SLACK, _WIDEST))
        if not self.currentIndex().isValid():  # at first, and when the columns have changed
            self.setCurrentIndex(self.videos.index(self._document.index, VIDEO))


class VideosPane(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.table = document, VideosTable(document)
        add = button("Add column…", "A column of your own, which the results carry too", self._ask_for_name)
        self.remove = button("Remove column", "Remove your column that holds the selected cell", self._remove)
        self.setLayout(column(row(add, self.remove, STRETCH), self.table, label(_HINT, "hint")))
        self.table.selectionModel().currentChanged.connect(self._follow)
        self._follow()

    def _current_name(self) -> str | None:
        return self.table.videos.own_name(self.table.currentIndex().column())

    def _follow(self) -> None:
        self.remove.setEnabled(self._current_name() is not None)

    def _ask_for_name(self) -> None:
        document, field = self._document, QLineEdit()

        def columns() -> tuple[str, ...]:
            return *document.study.columns, field.text().strip()

        def fault() -> str:
            try:
                check_columns(columns()[-1:])
                check_columns(columns(), are_stored=True)
            except SettingsError as error:
                return str(error)
            return ""

        dialog = ask_fields(self, "Add a column", {"Name": field}, accept="Add", lack=fault)
        dialog.accepted.connect(lambda: document.edit(replace(document.study, columns=columns())))

    def _remove(self) -> None:
        document, name = self._document, self._current_name() or ""

        def remove() -> None:
            document.edit(document.study.without_column(name))

        if any(trial.values.get(name) for trial in document.study.trials):
            ask(self, f"Remove the column “{name}”?", "What you typed in it is lost.", {"Remove": remove})
        else:
            remove()
