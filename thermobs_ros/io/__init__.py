"""Reads and writes what users bring and keep."""
