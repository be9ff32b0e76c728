"""A folder of videos as one recording: `layout` puts its files on one time axis, and `source` plays them."""
