"""Carries the dataclasses of `core.data` between processes, as JSON with the arrays' bytes beside it."""

import json
from array import array
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from thermobs_ros.core.candidates.patch_source import PatchSource
from thermobs_ros.msg import StageData

_Data = TypeVar("_Data")
_ALIGNMENT = 8


def pack(data: Any) -> StageData:
    arrays = array("B")  # Humble would check any other sequence byte by byte

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | PatchSource):
            value = np.asarray(value)
            place = [value.dtype.str, value.shape, len(arrays)]
            arrays.frombytes(value.tobytes() + bytes(-value.nbytes % _ALIGNMENT))
            return place
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Enum):
            return value.name
        return list(value) if isinstance(value, frozenset) else [getattr(value, one.name) for one in fields(value)]

    return StageData(fields=json.dumps(data, default=plain), arrays=arrays)


def unpack(message: StageData, kind: type[_Data]) -> _Data:
    return _built(kind, json.loads(message.fields), message.arrays)


def _built(kind: Any, value: Any, arrays: Any) -> Any:
    """The value, as the type hint `kind` says that it was."""
    if value is None or kind in (int, float, bool, str):
        return value
    if kind is np.ndarray:
        dtype, shape, offset = value
        return np.ndarray(shape, dtype, arrays, offset)
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return _built(next(part for part in parts if part is not NoneType), value, arrays)
    if origin is dict:
        return {key: _built(parts[1], one, arrays) for key, one in value.items()}
    if origin in (tuple, list, frozenset):
        return origin(_built(parts[0], one, arrays) for one in value)
    if isinstance(kind, type) and is_dataclass(kind):
        hints = _hints(kind).items()
        return kind(**{name: _built(hint, one, arrays) for (name, hint), one in zip(hints, value, strict=True)})
    return kind[value] if isinstance(value, str) else kind(value)  # an Enum, or an IntEnum


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {one.name: hints[one.name] for one in fields(kind)}
