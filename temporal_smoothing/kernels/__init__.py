"""What every numba kernel is built from: threads, vectors, and per-pixel functions."""
