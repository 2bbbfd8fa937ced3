"""Figures as they are printed: with their counts, and with their uncertainty."""

_Z_95 = 1.96


def share(count: int, total: int) -> str:
    return f"{count}/{total}" + (f" = {100 * count / total:.1f}%" if total else "")


def false_track_rate(tracks: float, seconds: float) -> str:
    """With Byar's approximation to the exact 95% Poisson interval."""
    hours = seconds / 3600
    low = tracks * (1 - 1 / (9 * tracks) - _Z_95 / (3 * tracks**0.5)) ** 3 if tracks else 0.0
    high = (tracks + 1) * (1 - 1 / (9 * (tracks + 1)) + _Z_95 / (3 * (tracks + 1) ** 0.5)) ** 3
    interval = f"95%: {low / hours:.1f} to {high / hours:.1f}"
    return f"{tracks:.0f} in {seconds / 60:.1f} min = {tracks / hours:.1f} an hour ({interval})"
