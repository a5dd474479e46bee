"""Frames, the optical flow between them, chains of flow, warping and scene cuts."""
