"""Above the picture: what a lesson or a cameras file has to say, with its buttons."""

from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from bgsub_app.gui.widgets.basic import column, label, row


class SetupBar(QFrame):
    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self.setObjectName("setup")
        self.title, self.text = label(title, "title"), label(text)
        self.text.setWordWrap(True)
        for words in (self.title, self.text):
            words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        lines = column(self.title, self.text)
        lines.setSpacing(1)
        self._row = row(lines)
        self._row.setStretch(0, 1)
        self._row.setContentsMargins(12, 5, 8, 5)
        self.setLayout(self._row)

    def add(self, button: QWidget) -> None:
        self._row.addWidget(button)
