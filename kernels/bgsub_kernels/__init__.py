"""Numba kernels: arrays in, arrays out, one model or stage a file."""
