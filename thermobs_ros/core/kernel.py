"""How per-pixel code is compiled."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba
import numba.extending

_Function = TypeVar("_Function", bound=Callable[..., object])
_compiled = partial(numba.njit, cache=True, fastmath=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: _Function) -> _Function:
    """Compile with numba and cache the result on disk.

    Kernels see only finite numbers, so fast math is safe. Inner loops index row slices from 0:
    an index that might be negative stops numba from vectorising.
    """
    return cast(_Function, _compiled(_nrt=True)(function))


def inner_kernel(function: _Function) -> _Function:
    """A kernel that neither makes nor returns an array, and does not compile if it tries.

    It keeps no count of references, which in a short loop over rows costs more than the arithmetic.
    """
    return cast(_Function, _compiled(_nrt=False)(function))


def inlined(function: _Function) -> _Function:
    """Plain Python that kernels may call too. A process that calls no kernel then never starts the compiler."""
    return cast(_Function, numba.extending.register_jitable(function))
