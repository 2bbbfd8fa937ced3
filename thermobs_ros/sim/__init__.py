"""Simulated thermal scenes with exact ground truth."""
