"""The facts about the current item, in words."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from bgsub_app.gui.review.cards import duration_text, labels_text
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import column, label
from bgsub_app.outputs.text import clock, counted, figure
from bgsub_app.results.items import Item

_DOUBT_HINT = ". If the numbers stay with their objects, keep it; if not, mend them."


class Details(QWidget):
    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session = session
        self.heading, self.facts, self.measures = label("", "heading"), label("", "key"), label("", "key")
        for each in (self.heading, self.facts, self.measures):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(layout := column(self.heading, self.facts, self.measures))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        self._item: Item | None = None
        self._worker = session.worker("measures")
        session.currentChanged.connect(self._follow)

    def close_down(self) -> None:
        self._worker.cancel()
        self._worker.close()

    def _follow(self) -> None:
        item = self._session.current
        heading = [item.title, item.run.name, labels_text(item)] if item else []
        self.heading.setText(_joined(heading))
        self.facts.setText(_joined(_facts(item) if item else []))
        if item is not self._item:
            self._item = item
            self.measures.setText(item.note + _DOUBT_HINT * (item.kind == "doubt") if item else "")
            self._worker.cancel()
            if item and item.kind == "track" and not item.is_unmatched:
                self._worker.submit(lambda _: [_measures(item)], self.measures.setText)


def _measures(track: Item) -> str:
    measures, parts = track.run.measure(track.run.rows_of(track, counted=track.counts)), [track.note]
    for each in measures.objects:
        parts.append(each.arena and f"arena {each.arena}")
        parts.append(
            f"{figure(each.distance)} {measures.unit} at {figure(each.mean_speed)} {measures.unit}/s"
        )
        parts.append(f"still for {duration_text(each.still_seconds)}")
        parts += [f"unseen for {duration_text(each.guessed_seconds)}"] * bool(each.guessed_seconds)
        parts += [
            f"{duration_text(zone.seconds)} in {name}" for name, zone in each.zones.items() if zone.seconds
        ]
    parts += [f"{line} {way}" for (line, way), count in measures.counts.items() if count]
    return _joined(parts)


def _joined(parts: list[str]) -> str:
    return "  ·  ".join(filter(None, parts))


def _facts(item: Item) -> list[str]:
    when = item.time_text + (f" ({clock(item.start)} in)" if item.when and item.run.facts.files else "")
    tracks = counted(len(item.tracks), "track") if item.kind == "event" else ""
    return [
        when,
        duration_text(item.duration)
        if item.chance is None
        else f"{item.chance:.0%} likely to show something",
        f"{100 * item.size:.2g} % of the frame",
        tracks,
        ", ".join(item.zones),
    ]
