"""Bags, video files and folders, read and written as streams."""
