"""Other settings, B, beside the main ones, A, on the same frames."""

from bgsub_app.gui.form import SettingsForm, keys_in
from bgsub_app.gui.session import Session
from bgsub_app.gui.sidebar import Panel
from bgsub_app.gui.widgets import STRETCH, button, check_box, column, label, row
from bgsub_app.player import View


class ComparePanel(Panel):
    name, tip = "compare", "Run two settings side by side on the same frames"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.switch = check_box("Compare with other settings", self.tip, self._switch)
        self.errors = check_box(
            "Show errors", "Mark the mask against this source's ground truth", self._show_errors
        )
        self.adopt = button("Keep B", "Make B the main settings, and stop comparing", self._adopt)
        keys = [key for key in keys_in("Decision", "Background", "Speed") if key != "warm_start"]
        self.form = SettingsForm(keys)
        hint = label("A has the main settings. B is the same, except for what you change here.", "hint")
        self.setLayout(column(self.switch, row(self.errors, STRETCH, self.adopt), hint, self.form, STRETCH))
        self.form.edited.connect(self._edit)
        session.wished.connect(self._show)
        session.viewed.connect(self._follow)

    def _switch(self, on: bool) -> None:
        other = "gaussian" if self._session.settings.model == "mixture" else "mixture"
        self._session.compare({"model": other} if on else None)

    def _show_errors(self, on: bool) -> None:
        self._session.restyle(views=("errors",) if on else ("overlay",))

    def _adopt(self) -> None:
        changes, self._session.rival_changes = self._session.rival_changes, None
        self._session.tune(**changes or {})

    def _edit(self, key: str, value: object) -> None:
        changes = (self._session.rival_changes or {}) | {key: value}
        if value == getattr(self._session.settings, key):
            del changes[key]
        self._session.compare(changes)

    def _show(self) -> None:
        wishes = self._session.wishes
        self.switch.setChecked(wishes.rival is not None)
        self.errors.setChecked("errors" in wishes.look.views)
        self.adopt.setEnabled(wishes.rival is not None)
        self.form.setEnabled(wishes.rival is not None)
        self.form.show_settings(wishes.rival or wishes.settings, usual=wishes.settings)

    def _follow(self, view: View) -> None:
        self.errors.setEnabled(view.has_truth or self.errors.isChecked())
