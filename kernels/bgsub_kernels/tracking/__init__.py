"""The tracker's loops over pixels and pairs. Each file stands alone, so Numba's cache sees every change."""
