"""Stereo matching of rectified pairs. Disparity is that of the left image, in pixels."""
