"""Still pictures as frames: `files` and `tiff` decode them, and `source` plays them in order."""
