"""This stage's settings."""

from dataclasses import dataclass

from thermobs_ros.core.declare import free, number


@dataclass
class LandingZoneParams:
    enabled: bool = free(False, "Search for people and vehicles too, as `landing_zone:=true` does.", fixed=True)
    model_dir: str = free(
        "", "Folder written by `thermobs train --landing-zone`. Empty means the shipped models.", fixed=True
    )
    every_n_frames: int = number(3, 1, 100, "The branch searches every Nth fresh frame.")
    every_s: float = number(0.1, 0.01, 100.0, "With a slow camera it searches sooner, after this long.")
    motion: bool = free(True, "Take proposals from background subtraction too.")
    min_score: float = number(0.4, 0.0, 1.0, "Score that makes a sighting a hit.")
    hits: int = number(5, 1, 8, "Hits within the last eight searched frames that confirm a track.", fixed=True)
    most_objects: int = number(100, 1, 250, "Most objects reported in one camera's video. People come first.")

    def detection_period_s(self, frame_period_s: float) -> float:
        return max(min(self.every_n_frames * frame_period_s, self.every_s), frame_period_s)
