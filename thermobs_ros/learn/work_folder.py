"""Where a run keeps its checkpoints."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from thermobs_ros.core.errors import InputError
from thermobs_ros.io.atomic import replacing


def claim(work: Path, recipe: Any) -> None:
    """Tie the folder to a recipe, so that no run resumes from another's checkpoints."""
    path = work / "recipe.json"
    if path.exists() and json.loads(path.read_bytes()) != asdict(recipe):
        raise InputError(f"{work} holds a run with other settings; choose another --out, or delete it")
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(asdict(recipe)))
