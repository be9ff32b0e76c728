"""The tracker's step from one frame to the next, on the tables that `tables` describes."""
