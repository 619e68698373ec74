"""How the game is compiled: its decorators, and a disk cache that cannot go stale."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code never allocates, so it runs without Numba's reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent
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
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in memory.
        dispatcher._cache = _SourceTiedCache(function)
    return cast(F, dispatcher)


@functools.cache
def _digest(package: Path) -> bytes:
    """Hash every file whose functions or constants can end up in compiled code."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if path.name == "rules.py" or b"compiler import" in source:
            digest.update(source)
    return digest.digest()


class _SourceTiedCache(FunctionCache):
    """Numba's own cache watches one file, and would keep running old callees from the others."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        package = Path(function.__code__.co_filename).parents[function.__module__.count(".") - 1]
        checked = "checked." if numba.config.BOUNDSCHECK else ""
        self._cache_file = IndexDataCacheFile(
            cache_path=self.cache_path,
            # An entry imports its module by name, and `agents` and `twod_agents` share their files.
            filename_base=f"{checked}{function.__module__}.{self._impl.filename_base}",
            source_stamp=(_digest(_PACKAGE), _digest(package)),
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first load its whole compiler, half a second that cached code with no allocations never needs.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    @contextlib.contextmanager
    def _guard_against_spurious_io_errors(self) -> Iterator[None]:
        with contextlib.suppress(OSError):  # A full disk costs a compile, not the program.
            yield
