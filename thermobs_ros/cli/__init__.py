"""The `thermobs` command."""
