"""The steps by which `scores.py` reads a classifier's output."""
