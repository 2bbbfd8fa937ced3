"""The landing-zone branch: people and vehicles, still or moving."""
