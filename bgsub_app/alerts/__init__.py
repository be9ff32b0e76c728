"""Telling other programs that an event has started or ended, or that a camera has gone or returned."""

from bgsub_app.alerts.alert import Alert
from bgsub_app.alerts.receivers import Receivers

__all__ = ["Alert", "Receivers"]
