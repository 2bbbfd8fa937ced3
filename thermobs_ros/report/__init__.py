"""Turns the output of a run into a page and a table."""
