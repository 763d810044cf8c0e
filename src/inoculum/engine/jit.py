"""How every loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from inoculum.common.work import compiling

F = TypeVar("F", bound=Callable[..., Any])

# Fused multiply-adds and reordered sums, but NaN and infinity keep their meaning: statuses rely on it.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        compiling.append("kernel")

    def on_end(self, _: Any) -> None:
        compiling.pop()


event.register("numba:compile", _Compiling())


def _cached(function: F, **options: Any) -> F:
    """numba caches beside the source, or else in the user's cache folder. With neither, each run compiles."""
    compiled = numba.njit(nogil=True, **options, **_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(F, compiled)


def kernel(function: F) -> F:
    """A loop that Python calls. It is cached on disk and frees the GIL, so threads run it side by side."""
    return _cached(function)


def frugal_kernel(function: F) -> F:
    """A kernel that allocates nothing, for one that other kernels call in their inner loops."""
    return _cached(function, _nrt=False)


def routine(function: F) -> F:
    """A part of a kernel. It may not allocate or return arrays, and so counts no references."""
    return cast(F, numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """A routine that is small or hot enough to be merged into each caller."""
    return cast(F, numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
