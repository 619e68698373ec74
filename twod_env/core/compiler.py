"""The decorators that compile the game with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

from .cache import KernelCache
from .helpers import register_helper
from .pipelines import HelperPipeline, KernelPipeline

F = TypeVar("F", bound=Callable[..., Any])

IS_COMPILED = not numba.config.DISABLE_JIT
# By default Numba also compiles an entry for C into every function, with a second copy of the function's body.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: F) -> F:
    """Compile a function into the kernels that call it. Called from Python, it stays plain Python."""
    register_helper(function, forceinline=True, pipeline_class=HelperPipeline, **_OPTIONS)
    return function


def subroutine(function: F) -> F:
    """Like `inlined`, for a large function with several callers, whose copies would slow the compiler."""
    # Left unset, `forceinline` would be inherited from an inlined caller.
    register_helper(function, forceinline=False, pipeline_class=HelperPipeline, **_OPTIONS)
    return function


def kernel(function: F) -> F:
    """Compile a function that Python calls. It checks nothing: validate before calling it."""
    return _compile(function, nogil=False)


def batch_kernel(function: F) -> F:
    """A kernel that runs long enough to be worth releasing the interpreter lock."""
    return _compile(function, nogil=True)


@intrinsic
def pointer_to(_context: Any, address: Any) -> Any:
    """Turn an integer address into the pointer that `numba.carray` takes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())

    return numba.types.voidptr(address), generate


@inlined
def borrowed(array: Any) -> Any:
    """A view of a C-contiguous array that the caller holds. Numba counts no references to it, so it is free to pass."""
    return numba.carray(pointer_to(array.ctypes.data), array.shape, array.dtype) if IS_COMPILED else array


def _compile(function: F, nogil: bool) -> F:
    dispatcher = numba.njit(nogil=nogil, pipeline_class=KernelPipeline, **_OPTIONS)(function)
    if IS_COMPILED:
        dispatcher._cache = KernelCache(function)  # noqa: SLF001 (Numba has no public way to choose a cache)
    return cast(F, dispatcher)
