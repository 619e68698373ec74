"""The decorators that compile the game."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from .cache import cache_on_disk

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code never allocates, so it runs without Numba's reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_OWNERS: list[Any] = []  # Machine code lives as long as its dispatcher.


def inlined(function: F) -> F:
    """Compile a function into the kernels that call it. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def subroutine(function: F) -> F:
    """Like `inlined`, for a large function with several callers, whose copies would slow the compiler."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls. It checks nothing: validate before calling it."""
    return _compile(function, nogil=False)


def direct_kernel(function: F) -> F:
    """A kernel for the moves of a single game, where Numba's look at the argument types would cost the most.

    Its first call rebinds its name in its module to the machine code itself. So call it by that name, in that
    module, and always with the same types.
    """
    if numba.config.DISABLE_JIT:
        return function
    dispatcher: Any = kernel(function)

    def first_call(*arguments: Any) -> Any:
        compiled = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        function.__globals__[function.__name__] = compiled
        return compiled(*arguments)

    _OWNERS.append(dispatcher)
    return cast(F, first_call)


def batch_kernel(function: F) -> F:
    """A kernel that runs long enough to be worth releasing the interpreter lock."""
    return _compile(function, nogil=True)


def _compile(function: F, nogil: bool) -> F:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
    cache_on_disk(dispatcher, {"nogil": nogil, **_OPTIONS})
    return cast(F, dispatcher)
