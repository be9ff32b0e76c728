"""The side panels, one a file."""
