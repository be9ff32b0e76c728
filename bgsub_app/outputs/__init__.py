"""Drawing, and writers for video."""
