from dataclasses import replace

import numpy as np
import pytest
from flights import SHORT, frames_of, read_lines, thermobs, true_azimuths

from thermobs_ros.sim.flight import Mast


def run_rig(flights, folder):
    """The records of `thermobs run` for a rig with one camera for each flight."""
    cameras = []
    for name, flight in flights.items():
        np.save(folder / f"{name}.npy", frames_of(flight))
        cameras.append(f"{name}: {{source: {name}.npy, hfov: 40, mount: {{yaw: {flight.mount_yaw_deg}}}}}")
    (folder / "rig.yaml").write_text(f"cameras: {{{', '.join(cameras)}}}")
    assert thermobs("run", "--rig", folder / "rig.yaml", "--out", folder / "out.jsonl") == 0
    return read_lines(folder / "out.jsonl")


def pair(flight):
    return {
        "left": replace(flight, mount_yaw_deg=-15),
        "right": replace(flight, mount_yaw_deg=15, size_px=(400, 300), seed=1),
    }


def test_masts_in_the_overlap_are_one_obstacle_each_and_one_degree_apart_stay_two(tmp_path):
    flights = pair(replace(SHORT, masts=(Mast(0, 300, 45, 0.8, 4), Mast(1, 300, 45, 0.8, 4))))
    left, right = (sorted(one["obstacles"], key=lambda seen: seen["id"]) for one in run_rig(flights, tmp_path)[-2:])
    assert [one["id"] for one in left] == [one["id"] for one in right]
    assert sorted(one["azimuth_deg"] for one in left) == pytest.approx(true_azimuths(flights["left"]), abs=0.2)


def test_mast_keeps_its_id_from_one_camera_to_the_next(tmp_path):
    flight = replace(SHORT, masts=(Mast(12, 300, 45, 0.8, 4),), frames=100, turn_deg_s=7)
    seen = [(one["camera"], mast["id"]) for one in run_rig(pair(flight), tmp_path) for mast in one["obstacles"]]
    assert (seen[0][0], seen[-1][0]) == ("right", "left")
    assert len({number for _, number in seen}) == 1


def test_one_camera_ending_is_degraded(tmp_path):
    flights = pair(SHORT)
    last = run_rig(flights | {"left": replace(flights["left"], frames=20)}, tmp_path)[-1]
    assert (last["status"], last["reasons"]) == ("degraded", ["no_frames", "camera_lost"])
