"""Live video: `camera` and `stream` each make one connection, and `source` keeps one going."""
