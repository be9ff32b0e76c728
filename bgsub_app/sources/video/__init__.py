"""Recorded video: packets (`demuxer`), frames (`decoder`), places to start from (`index`), the source (`file`)."""
