"""A results folder, written and read."""
