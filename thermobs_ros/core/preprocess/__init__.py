"""Dead pixels, stripes and blur."""
