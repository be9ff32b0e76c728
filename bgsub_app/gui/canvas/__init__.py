"""The picture on the screen, with its zoom, panes and captions."""
