"""A folder of videos as one recording: `layout` places its files, `seams` finds cuts, and `source` plays."""
