"""Reaching a server: its address and options for FFmpeg, and the certificates that the user trusts."""
