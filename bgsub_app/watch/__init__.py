"""Several live sources at once, for weeks. `config` reads the cameras file, and `watcher` runs it."""
