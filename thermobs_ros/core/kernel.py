"""How per-pixel code is compiled. numba takes 25 MB, so a process imports it only once it calls a kernel."""

import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., object])
_OPTIONS = {"cache": True, "fastmath": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_to_inline: list[Callable[..., object]] = []
_registering = threading.Lock()


class _Kernel:
    def __init__(self, function: Callable[..., object], makes_arrays: bool) -> None:
        self._function, self._makes_arrays = function, makes_arrays
        update_wrapper(self, function)

    def __call__(self, *arguments: object) -> object:
        return self._compiled(*arguments)

    @property
    def _numba_type_(self) -> object:
        """By which other kernels can call it."""
        return self._compiled._numba_type_

    @cached_property
    def _compiled(self) -> Any:
        import numba.extending

        with _registering:
            while _to_inline:
                numba.extending.register_jitable(_to_inline.pop())
        return numba.njit(_nrt=self._makes_arrays, **_OPTIONS)(self._function)


def kernel(function: _Function) -> _Function:
    """Compile with numba and cache the result on disk.

    Kernels see only finite numbers, so fast math is safe. Inner loops index row slices from 0:
    an index that might be negative stops numba from vectorising.
    """
    return cast(_Function, _Kernel(function, makes_arrays=True))


def inner_kernel(function: _Function) -> _Function:
    """A kernel that neither makes nor returns an array, and does not compile if it tries.

    It keeps no count of references, which in a short loop over rows costs more than the arithmetic.
    """
    return cast(_Function, _Kernel(function, makes_arrays=False))


def inlined(function: _Function) -> _Function:
    """Plain Python that kernels may call too."""
    _to_inline.append(function)
    return function
