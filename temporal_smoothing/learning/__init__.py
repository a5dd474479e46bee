"""Fits the metric and every other shipped weight."""
