"""Variational optical flow."""
