"""Which flow and stereo to trust on a moving platform: the study of Morales et al."""
