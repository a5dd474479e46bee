"""What is remembered between frames, and where late scores go."""
