"""Stored results as one gallery: filtering, deciding, teaching and exporting, without Qt."""

from bgsub_app.review.discovery import holds_results

__all__ = ["holds_results"]
