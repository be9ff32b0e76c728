"""Classifying small pictures, and tracks by their crops. It needs NumPy and OpenCV alone."""
