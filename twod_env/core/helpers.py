"""Lets compiled code call a plain Python function, which is then compiled only once.

Numba's own `register_jitable` compiles a function again for each width of its integer arguments, and for each set of
options that a caller has. Here a small integer is passed as an int64, and all callers share one compiled function.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.extending import lower_builtin, type_callable


def register_helper(function: Callable[..., Any], **options: Any) -> None:
    """Tell Numba how to type and to make a call of `function`. The options are those of `numba.njit`."""

    @functools.cache  # Most processes compile nothing, and never need it.
    def compiled() -> Any:
        return numba.njit(no_cpython_wrapper=True, **options)(function)

    @type_callable(function)
    def make_typer(context: Any) -> Callable[..., Any]:
        @functools.wraps(function)  # Numba reads the names of the parameters from the typer.
        def signature_of_call(*arguments: types.Type, **named_arguments: types.Type) -> Any:
            widened = tuple(_widened(argument) for argument in arguments)
            named_widened = {name: _widened(argument) for name, argument in named_arguments.items()}
            return context.resolve_function_type(numba.typeof(compiled()), widened, named_widened)

        return signature_of_call

    @lower_builtin(function, types.VarArg(types.Any))
    def generate_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        call = context.get_function(numba.typeof(compiled()), signature)
        return call(builder, arguments)


def _widened(argument: types.Type) -> types.Type:
    is_small_integer = isinstance(argument, types.Integer) and argument.bitwidth < types.int64.bitwidth
    return types.int64 if is_small_integer else argument
