"""Output files that appear whole or not at all."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from thermobs_ros.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file to write")
    if path.exists() and not path.is_file():  # a pipe or a device has nothing to lose, and must not be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def refuse_overwriting(inputs: Sequence[Path | None], outputs: Sequence[Path | None]) -> None:
    """Raise if an output is one of the inputs, a part of one, or another output."""
    taken = {path.resolve() for path in inputs if path}
    for output in filter(None, outputs):
        resolved = output.resolve()
        is_own_kind = resolved.suffix in (".jsonl", ".mp4")  # no folder or bag is made of these
        if resolved in taken or (resolved.parent in taken and resolved.exists() and not is_own_kind):
            raise InputError(f"{output} is also an input or another output; choose another name")
        taken.add(resolved)
