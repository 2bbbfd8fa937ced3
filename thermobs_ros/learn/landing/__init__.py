"""Trains the landing-zone detector and its verifier."""
