"""The controls of the gallery's query."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from natsort import natsorted, ns
from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QTabBar, QWidget

from bgsub_app.errors import SettingsError
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import STRETCH, check_box, choice, column, label, row
from bgsub_app.review.query import VIEWS, Moment, Order, Query, Shown, View

TITLES: dict[View, tuple[str, str]] = {
    "events": ("Events", "The events, and what you brought back"),
    "tracks": ("Tracks", "Each object, from its first frame to its last"),
    "set_aside": ("Set aside", "What was dismissed or filtered out. Keep one to bring it back"),
    "doubts": ("In doubt", "Moments at which a track may have passed to another object"),
    "all": ("All", "Events, tracks and all the rest together"),
    "unmatched": ("Unmatched", "Your decisions about things that this analysis does not have"),
}
_SHOWN: dict[Shown, str] = {
    "not_rejected": "Not rejected",
    "undecided": "Undecided",
    "kept": "Kept",
    "rejected": "Rejected",
    "any": "Any status",
}
_ORDERS: dict[Order, str] = {
    "time": "By time",
    "camera": "By camera",
    "zone": "By zone",
    "size": "Largest first",
    "duration": "Longest first",
    "label": "By label",
    "posterior": "Likeliest first",
    "doubt": "Most doubtful first",
}
_SETTLE_MILLISECONDS = 250  # counting all items waits for a pause in the keys
_TIME_TIP = "22:30, 2024-05-10 or 2024-05-10 22:30. Without a clock, minutes and seconds into the recording"


class Filters(QWidget):
    """`finished` says that the keyboard may go back to the gallery."""

    finished = Signal()

    def __init__(self, session: ReviewSession, *buttons: QWidget) -> None:
        super().__init__()
        self._session = session
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for title, tip in TITLES.values():
            self.tabs.setTabToolTip(self.tabs.addTab(title), tip)
        self.tabs.setTabVisible(len(TITLES) - 1, False)
        self.tabs.currentChanged.connect(lambda index: session.ask(view=list(TITLES)[index]))
        self.lists = {
            "shown": choice("Status", _SHOWN, "Show only what has this status"),
            "camera": choice("Camera", {"": "Any camera"}, "Show only this camera, or this video"),
            "zone": choice("Zone", {"": "Any zone"}, "Show only what touched this zone"),
            "label": choice("Label", {"": "Any label"}, "Show only this label: yours, or the likeliest"),
            "order": choice("Order", _ORDERS, "The order of the gallery and of exports"),
        }
        for name, box in self.lists.items():
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(14 if name == "order" else 6)
            box.activated.connect(lambda _, name=name, box=box: session.ask(**{name: box.currentData()}))
        self.reverse = check_box("Reverse", "Turn the order round", lambda on: session.ask(is_reversed=on))
        self.fields = {
            "since": self._pair("Time", ("from", "to"), _TIME_TIP, self._ask_times),
            "size": self._pair(
                "Size", ("min", "max"), "Of the box, in percent of the frame", self._ask_sizes
            ),
            "duration": self._pair("Duration", ("min", "max"), "In seconds", self._ask_durations),
        }
        *lists, order = self.lists.values()
        lower = row()
        for box in lists:
            lower.addWidget(box, 5)
        for title, pair in zip(("Time", "Size %", "Seconds"), self.fields.values(), strict=True):
            lower.addSpacing(4)
            lower.addWidget(label(title))
            for field in pair:
                lower.addWidget(field, 5 if title == "Time" else 2)
        self.setLayout(layout := column(row(self.tabs, STRETCH, order, self.reverse, *buttons), lower))
        layout.setContentsMargins(8, 4, 8, 6)
        controls = [*lists, *(field for pair in self.fields.values() for field in pair), order, self.reverse]
        for one, following in pairwise(controls):
            self.setTabOrder(one, following)
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._timer.timeout.connect(self.count)
        session.shownChanged.connect(self._timer.start)
        session.shownChanged.connect(self._follow)

    def begin(self) -> None:
        self.count()
        self.lists["shown"].setFocus(Qt.FocusReason.TabFocusReason)

    def clear(self) -> None:
        for pair in self.fields.values():
            for field in pair:
                field.clear()
        limits = ("camera", "zone", "label", "since", "until", "size", "duration")
        self._session.ask(shown="any", **{name: getattr(Query(), name) for name in limits})

    def count(self) -> None:
        """Bring the tabs' numbers and the lists' entries up to date."""
        catalogue, query = self._session.catalogue, self._session.query
        items = catalogue.items()
        passing = replace(query, view="all", order="time").select(items)
        for index, (view, (title, _)) in enumerate(TITLES.items()):
            self.tabs.setTabText(index, f"{title}  {sum(map(VIEWS[view], passing)):,}")
        has_unmatched = query.view == "unmatched" or any(map(VIEWS["unmatched"], items))
        self.tabs.setTabVisible(len(TITLES) - 1, has_unmatched)
        self._offer("camera", {run.camera for run in catalogue.runs.values()})
        self._offer("zone", {zone for item in items for zone in item.zones})
        self._offer("label", {name for item in items for name in (item.verdict.label, *item.posterior)})

    def _offer(self, name: str, values: Iterable[str]) -> None:
        box = self.lists[name]
        wanted = natsorted({*values, getattr(self._session.query, name)} - {""}, alg=ns.IGNORECASE)
        if wanted != [box.itemData(index) for index in range(1, box.count())]:
            box.model().removeRows(1, box.count() - 1)
            for value in wanted:
                box.addItem(value, value)
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)
            self._follow()
        box.setEnabled(bool(wanted))

    def _follow(self) -> None:
        query = self._session.query
        target = query.label or query.target
        order = self.lists["order"]
        order.setItemText(order.findData("posterior"), f"Likeliest {target or 'first'}")
        for name, box in self.lists.items():
            box.setCurrentIndex(box.findData(getattr(query, name)))
        self.reverse.setChecked(query.is_reversed)
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(list(TITLES).index(query.view))

    def _pair(
        self, name: str, hints: tuple[str, str], tip: str, read: Callable[[str, str], dict[str, Any]]
    ) -> list[QLineEdit]:
        fields = [QLineEdit(placeholderText=hint) for hint in hints]

        def ask() -> None:
            try:
                changes = read(*(field.text() for field in fields))
            except SettingsError as error:
                self._session.statusMessage.emit(str(error))
                return
            if any(getattr(self._session.query, key) != value for key, value in changes.items()):
                self._session.ask(**changes)

        for field in fields:
            field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            field.setMinimumWidth(40)
            field.setToolTip(tip)
            field.setAccessibleName(f"{name} {field.placeholderText()}")
            field.editingFinished.connect(ask)
            field.returnPressed.connect(self.finished)
        return fields

    @staticmethod
    def _ask_times(since: str, until: str) -> dict[str, Any]:
        return {"since": Moment.parse(since), "until": Moment.parse(until, is_end=True)}

    @staticmethod
    def _ask_sizes(least: str, most: str) -> dict[str, Any]:
        return {"size": (_number(least, 0) / 100, _number(most, math.inf) / 100)}

    @staticmethod
    def _ask_durations(least: str, most: str) -> dict[str, Any]:
        return {"duration": (_number(least, 0), _number(most, math.inf))}


def _number(text: str, otherwise: float) -> float:
    try:
        return float(text.strip(" %s").replace(",", ".") or otherwise)
    except ValueError:
        raise SettingsError(f"{text}: is not a number") from None
