"""Trains the patch classifier and its gate."""
