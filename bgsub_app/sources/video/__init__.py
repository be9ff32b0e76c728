"""Recorded video. From the bottom up: clock, demuxer, decoder, index, reader, and the source in `file`."""
