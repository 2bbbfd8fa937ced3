"""Configuration files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.params import Config
from thermobs_ros.io.yaml_file import read_mapping

_PACKAGE_DIR = Path(__file__).parent.parent
# Inside the package once installed, and beside it in a checkout.
CONFIG_DIR = _PACKAGE_DIR / "config" if (_PACKAGE_DIR / "config").is_dir() else _PACKAGE_DIR.parent / "config"
_SHIPPED = ("default", "paper")


def load_config(name: str | None) -> Config:
    """The defaults, changed by a file's settings. `paper` and `default` name the shipped files."""
    config = Config()
    if not name:
        return config
    path = Path(name).expanduser()
    if not path.exists() and name.removesuffix(".yaml") in _SHIPPED:
        path = CONFIG_DIR / path.with_suffix(".yaml")
    settings = dict(_flattened(read_mapping(path, "configuration")))
    try:
        config.update(settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if config.classifier.model_dir:  # relative to the file, so that it means the same from any folder
        config.classifier.model_dir = str(path.parent / Path(config.classifier.model_dir).expanduser())
    return config


def _flattened(sections: dict[Any, Any]) -> Iterator[tuple[str, object]]:
    for section, settings in sections.items():
        if isinstance(settings, dict):
            yield from ((f"{section}.{key}", value) for key, value in settings.items())
        elif settings is not None or section not in vars(Config()):  # a section may have all its lines commented out
            yield str(section), settings
