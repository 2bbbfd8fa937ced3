import subprocess
from pathlib import Path

import numpy as np
import pytest
from flights import assert_finds_the_masts, frames_of, run

from thermobs_ros.inference.models import CLASSIFIER_FILE, GATE_FILE

FORMAT_1 = "cc8d60b"


def test_model_folder_of_the_first_release_still_finds_the_masts(tmp_path):
    for name in (CLASSIFIER_FILE, GATE_FILE):
        words = ["git", "show", f"{FORMAT_1}:thermobs_ros/models/{name}"]
        shown = subprocess.run(words, cwd=Path(__file__).parent, capture_output=True, check=False)
        if shown.returncode:
            pytest.skip("this copy has no git history")
        (tmp_path / name).write_bytes(shown.stdout)
    (config := tmp_path / "settings.yaml").write_text(f"classifier: {{model_dir: {tmp_path}}}")
    np.save(tmp_path / "flight.npy", frames_of())
    assert_finds_the_masts(run(tmp_path / "flight.npy", tmp_path, "--config", config, "--hfov", 40)[-1])
