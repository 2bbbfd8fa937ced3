"""Measures detection and speed."""
