"""The default filter: it decides for each pixel how far to trust history."""
