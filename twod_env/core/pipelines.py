"""Two changes to Numba's compiler that shorten the wait on first use. Neither changes what a kernel computes."""

import gc
from collections.abc import Callable
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


class KernelPipeline(Compiler):
    """Numba's default pipeline, with Python's garbage collector paused.

    The compiler makes millions of objects and keeps most of them, so the collector would search them again and again.
    """

    def compile_extra(self, func: Callable[..., Any]) -> CompileResult:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if was_collecting:
                gc.enable()


class HelperPipeline(Compiler):
    """Numba's default pipeline for a function that only compiled code calls. It stops short of machine code.

    Numba optimises each function together with all that it calls, and turns the whole into machine code. So it would
    compile the engine again at every level of calls, though only the kernel's copy of a helper ever runs.
    """

    def compile_extra(self, func: Callable[..., Any]) -> CompileResult:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _HelperLibrary(JITCodeLibrary):
    """A helper's LLVM code, which its callers link. Numba calls the two methods as it finishes the library."""

    def _optimize_final_module(self) -> None:
        """Leave this to the kernel, which optimises all its helpers at once."""

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # This makes and keeps the copy for callers, before the change below.
        for function in self.get_defined_functions():
            function.linkage = "available_externally"  # LLVM makes no machine code of such a function.
        super()._finalize_specific()
