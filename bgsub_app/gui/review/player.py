"""The current item's picture, and the controls that play it."""

from PySide6.QtCore import QRect, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QImage, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSlider, QWidget

from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import action, choice, column, label, row, to_qimage, tool_button
from bgsub_app.gui.widgets.icons import icon
from bgsub_app.images import Array
from bgsub_app.outputs.pictures import decoded
from bgsub_app.outputs.text import clock, zone_suffix
from bgsub_app.results.items import Item
from bgsub_app.review.frames import Medium
from bgsub_app.review.playback import Cue, Drawn, Playback, span

SPEEDS = {speed: f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)}
_NOTES: dict[Medium | None, str] = {
    "still": "There is no video or clip of this, so its boxes move over a stored picture. "
    "If the videos have moved, use File > Locate videos.",
}
_SLIDER_STEPS = 1000
_NEXT_FRAME = 1e-3  # seconds: a seek goes to the first frame at or after its time


class _Screen(QWidget):
    resized = Signal()
    clicked = Signal(object)  # with the place, in shares of the picture

    def __init__(self) -> None:
        super().__init__()
        self.picture: QImage | None = None
        self.setMinimumSize(240, 135)

    @property
    def place(self) -> QRect:
        """Where the picture lies; empty without one."""
        place = QRect()
        if self.picture:
            place.setSize(self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(self.rect().center())
        return place

    def show_picture(self, picture: QImage | None) -> None:
        self.picture = picture
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().dark())
            if self.picture:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.place, self.picture)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place, at = self.place, event.position()
        if place.contains(at.toPoint()):
            self.clicked.emit(((at.x() - place.x()) / place.width(), (at.y() - place.y()) / place.height()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()


class Player(QWidget):
    """Follows the session's current item, and goes on playing from one to the next.

    Attributes
    ----------
    time, medium
        Of the frame on show. The medium is None until the item's first frame has come.
    """

    pointed = Signal(object)
    """With the place of a click on a frame, in shares of its sides."""
    _arrived = Signal()

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session, self.time, self.is_playing = session, 0.0, False
        self.medium: Medium | None = None
        self._item: Item | None = None
        self._cue: Cue | None = None
        self._drawn: Drawn | None = None
        self._has_moved = False
        self.play = action(
            self, "Play or pause", self.toggle, "Space", picture="play", tip="Play from the best moment"
        )
        self.boxes = action(self, "Boxes", self.recue, "B")
        self.boxes.setCheckable(True)
        self.boxes.setChecked(True)
        tip = "Play all of the recording, to look for what was missed"
        self.whole = action(self, "Whole recording", lambda: self.seek(self.time), "T", tip=tip)
        self.whole.setCheckable(True)
        self.commands = [
            self.play,
            action(self, "Play from its start", self.restart, "Shift+Space"),
            action(self, "Previous frame", lambda: self._step(-1), ","),
            action(self, "Next frame", lambda: self._step(1), "."),
            action(self, "Back a second", lambda: self.seek(self.time - 1), "["),
            action(self, "Forward a second", lambda: self.seek(self.time + 1), "]"),
            action(self, "Slower", lambda: self._change_speed(-1), "-"),
            faster := action(self, "Faster", lambda: self._change_speed(1), "+"),
            self.boxes,
            self.whole,
        ]
        faster.setShortcuts([QKeySequence("+"), QKeySequence("=")])
        self.screen_area, self.note, self._clock = _Screen(), label("", "notice"), label()
        self._slider = QSlider(Qt.Orientation.Horizontal)
        self._slider.setMaximum(_SLIDER_STEPS)
        self._slider.setPageStep(_SLIDER_STEPS // 10)
        self._slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._slider.setAccessibleName("Time")
        self._slider.valueChanged.connect(self._scrub)
        self._speed = choice("Speed", SPEEDS, "Speed (- and +)")
        self._speed.setCurrentIndex(self._speed.findData(1.0))
        self._speed.currentIndexChanged.connect(self.recue)
        controls = row(
            tool_button(self.play), self._slider, self._clock, self._speed, tool_button(self.whole)
        )
        self.setLayout(layout := column(self.screen_area, self.note, controls))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(0, 1)
        self.note.hide()
        self._playback = Playback(session.frame_reader(), self._deliver, session.failed.emit)
        self._arrived.connect(self._take, Qt.ConnectionType.QueuedConnection)
        self.screen_area.resized.connect(lambda: self._cue and self.recue())
        self.screen_area.clicked.connect(lambda point: self._cue and self.medium and self.pointed.emit(point))
        session.currentChanged.connect(self._follow)
        session.committed.connect(self.recue)

    @property
    def moment(self) -> float:
        """When an edit is meant: at the frame on show, but in the middle of a doubt that plays."""
        is_looping = self._item and self._item.kind == "doubt" and self.is_playing
        return self._item.peak if self._item and is_looping else self.time

    def toggle(self) -> None:
        if self._item and not (self.is_playing or self._has_moved):
            self.time = self._first_played(self._item)
        self._set_playing(not self.is_playing)

    def restart(self) -> None:
        if self._item:
            self.time = self._span(self._item)[0]
            self._set_playing(True)

    def seek(self, time: float) -> None:
        """Pause at a time within the item."""
        if self._item:
            first, last = self._span(self._item)
            self.time = min(max(time, first), last)
            self._set_playing(False)

    def recue(self) -> None:
        """Draw again from the present time."""
        ratio, area = self.devicePixelRatioF(), self.screen_area
        room = round(ratio * area.width()), round(ratio * area.height())
        speed = self._speed.currentData() * self.is_playing
        item, with_boxes = self._item, self.boxes.isChecked()
        self._cue = Cue(item, self._span(item), self.time, speed, room, with_boxes) if item else None
        self._playback.cue(self._cue)

    def show_preview(self, preview: tuple[Array, str] | None) -> None:
        """A picture and its note, which stay until the user plays or seeks. None takes them away."""
        if preview:
            self._set_playing(False)
            self._cue = None  # so that no frame on its way replaces it
            self.screen_area.show_picture(to_qimage(preview[0]))
            self._say(preview[1])
        elif self._item and not self._cue:
            self.recue()

    def close_down(self) -> None:
        self._playback.close()

    def _follow(self) -> None:
        item, earlier = self._session.current, self._item
        if item is earlier:
            return
        self._item = item
        if not (item and earlier and item.key == earlier.key):
            stored = decoded(item.run.jpeg(item.thumbnail)) if item and item.thumbnail else None
            self.screen_area.show_picture(None if stored is None else to_qimage(stored))
            self.medium, self._has_moved = None, False
            self.time = (self._first_played(item) if self.is_playing else item.peak) if item else 0.0
            self._show_time()
        self.recue()

    def _span(self, item: Item) -> tuple[float, float]:
        facts = item.run.facts
        return (facts.start, facts.end) if self.whole.isChecked() and facts.start < facts.end else span(item)

    @staticmethod
    def _first_played(item: Item) -> float:
        return span(item)[0] if item.kind == "doubt" else item.peak

    def _set_playing(self, is_playing: bool) -> None:
        self.is_playing, self._has_moved = is_playing, True
        self.play.setIcon(icon("pause" if is_playing else "play"))
        self.recue()

    def _step(self, direction: int) -> None:
        if self._item:
            frame = 1 / self._item.run.facts.fps
            is_exact = self.medium == "still" or self.medium is None
            self.seek(
                self.time
                + (direction * frame if is_exact else _NEXT_FRAME if direction > 0 else -1.5 * frame)
            )

    def _scrub(self, value: int) -> None:
        if self._item:
            first, last = self._span(self._item)
            self.seek(first + (last - first) * value / _SLIDER_STEPS)

    def _change_speed(self, step: int) -> None:
        self._speed.setCurrentIndex(min(max(self._speed.currentIndex() + step, 0), len(SPEEDS) - 1))

    def _deliver(self, drawn: Drawn) -> None:
        """On the playback's thread. Only the newest frame waits for the window."""
        self._drawn = drawn
        self._arrived.emit()

    def _take(self) -> None:
        drawn = self._drawn
        if drawn and drawn.cue is self._cue:
            self.time, self.medium = drawn.time, drawn.medium
            self.screen_area.show_picture(to_qimage(drawn.picture))
            self._say(_NOTES.get(drawn.medium, ""))
            self._show_time()

    def _say(self, note: str) -> None:
        self.note.setText(note)
        self.note.setVisible(bool(note))

    def _show_time(self) -> None:
        if not (item := self._item):
            self._clock.clear()
            self.note.hide()
            return
        (first, last), when = self._span(item), item.run.when(self.time)
        shown = f"{when:%H:%M:%S}.{when.microsecond // 100_000}{zone_suffix(when)}" if when else ""
        self._clock.setText(shown or clock(self.time))
        if not self._slider.isSliderDown():
            with QSignalBlocker(self._slider):
                self._slider.setValue(round(_SLIDER_STEPS * (self.time - first) / (last - first)))
