"""The subtractor and its stages."""
