"""The player node, which plays a recording as a camera."""
