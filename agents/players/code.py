"""Users' code, named as `module:name`, `file.py:name` or `file.py:name(literal, ...)`."""

import ast
import contextlib
import contextvars
import importlib
import importlib.util
import inspect
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from twod_env import InputError, core
from twod_env.checks import brief, nearest
from twod_env.records import user_path

from .imports import LIBRARIES, beside, import_file, look_in, with_its_imports

_SPELLING = re.compile(
    r"(?P<where>.*?\.py|[^\W\d]\w*(?:\.[^\W\d]\w*)*):(?P<name>[^\W\d]\w*)(?P<call>\(.*\))?", re.DOTALL
)
# The starts of the paths of frames that are not a user's: ours, and Python's own plumbing.
_OURS = (*(f"{Path(file).parents[1]}{os.sep}" for file in (__file__, core.__file__)), contextlib.__file__, "<frozen")
_OURS += (str(Path(importlib.__file__).parent),)
_importing = contextvars.ContextVar("importing", default=False)


class AgentError(InputError):
    """A user's code failed, or gave a bad answer."""


def names_code(spelling: str) -> bool:
    return _SPELLING.fullmatch(spelling) is not None


def parts_of(spelling: str) -> tuple[str, str, str]:
    """The module or file, the name in it, and the call's brackets or nothing."""
    match = _SPELLING.fullmatch(spelling)
    assert match is not None
    return match["where"], match["name"], match["call"] or ""


def arguments_of(call: str) -> tuple[list[Any], dict[str, Any]]:
    """The values in a call's brackets. Nothing in them is run."""
    try:
        node: Any = ast.parse(f"_{call}", mode="eval").body
        if not isinstance(node.func, ast.Name) or not all(each.arg for each in node.keywords):
            raise ValueError
        return [*map(ast.literal_eval, node.args)], {each.arg: ast.literal_eval(each.value) for each in node.keywords}
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        raise InputError(
            f"the arguments {brief(call)} must be literals. Put a path in quotes, as in 'file.py:make(\"runs/a\")'"
        ) from None


def anchored(spelling: str) -> str:
    """The same code, named so that it is found from any folder if it is a file."""
    where, name, call = parts_of(spelling)
    return f"{user_path(where).resolve()}:{name}{call}" if where.endswith(".py") else spelling


def import_class(spelling: str) -> Any:
    """`import_code`, for a part of a run, whose file must not start training as it is imported."""
    token = _importing.set(True)
    try:
        return import_code(spelling)
    finally:
        _importing.reset(token)


def import_code(spelling: str) -> Any:
    """What the spelling names, or what calling that returns."""
    with own_modules(spelling):
        found, call = find_code(spelling), parts_of(spelling)[2]
        arguments, keywords = arguments_of(call or "()")
        with blaming(f"{spelling} failed"):
            return found(*arguments, **keywords) if call else found


def own_modules(spelling: str) -> contextlib.AbstractContextManager[None]:
    """While a file's code is imported and made into an agent, the modules beside it are the ones of their names."""
    where = parts_of(spelling)[0]
    is_file = where.endswith(".py") and user_path(where).is_file()
    return beside(user_path(where).resolve()) if is_file else contextlib.nullcontext()


def find_code(spelling: str) -> Any:
    where, name, call = parts_of(spelling)
    arguments_of(call or "()")
    if where.endswith(".py") and not user_path(where).is_file():
        raise InputError(f"cannot load {spelling}: there is no file {where}")
    with own_modules(spelling), blaming(f"cannot import {where}"):
        module = import_file(user_path(where).resolve()) if where.endswith(".py") else _import_module(where)
    if not hasattr(module, name):
        raise InputError(f"{where} has nothing called {brief(name)}.{nearest(name, dir(module))}")
    return getattr(module, name)


def files_behind(spelling: str) -> list[Path]:
    """The code's own file, those beside it that it imports, and those that its arguments name."""
    where, _, call = parts_of(spelling)
    with blaming(f"cannot import {where}"):
        own = user_path(where) if where.endswith(".py") else getattr(_import_module(where), "__file__", None)
    files = with_its_imports(Path(own)) if own else []
    arguments, keywords = arguments_of(call or "()")
    for value in (*arguments, *keywords.values()):
        with contextlib.suppress(OSError, InputError):  # Not every text is a path.
            if isinstance(value, str) and value.strip("./"):
                files += [each for each in (user_path(value), user_path(f"{value}.zip")) if each.is_file()]
                files += sorted(each for each in user_path(value).glob("*") if each.is_file())
    return files


@contextlib.contextmanager
def blaming(what: str, passing: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turn an error in a user's code into one line that says where it was. Those in `passing` go on as they are."""
    try:
        yield
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except passing:
        raise
    except BaseException as error:  # SystemExit too, or an agent could end a command as if all were well.
        frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(_OURS)]
        theirs = [f for f in frames if not f.filename.startswith(LIBRARIES)][-1:] or frames[:1]
        place = f" at {Path(theirs[0].filename).name}:{theirs[0].lineno}" if theirs else ""
        raise AgentError(f"{what}{place}: {type(error).__name__}: {error}") from error


def place_of(function: Any) -> str:
    """Where a user's function begins, as " at file.py:12". Nothing if it is ours, or has no source."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or code.co_filename.startswith(_OURS):
        return ""
    return f" at {Path(code.co_filename).name}:{code.co_firstlineno}"


def spelling_of(thing: Any) -> str:
    """How another process would name this class. Only one at the top of a file or a module can be found by it."""
    name, module = getattr(thing, "__name__", ""), sys.modules.get(getattr(thing, "__module__", ""))
    if not name.isidentifier():
        raise InputError(f"a class is needed here, not {brief(thing)}")
    file = getattr(module, "__file__", None) or ""
    if file.endswith(".py") and (thing.__module__ == "__main__" or not getattr(module, "__package__", None)):
        return f"{Path(file).resolve()}:{name}"
    return f"{thing.__module__ if names_code(f'{thing.__module__}:{name}') else '__main__'}:{name}"


def refuse_while_importing() -> None:
    """For training, since a script that defines a network and trains it must not train again when that is loaded."""
    if _importing.get():
        raise InputError('it trains when it is imported. Put that under: if __name__ == "__main__":')


def _import_module(name: str) -> ModuleType:
    look_in(Path.cwd())  # As `python evaluate.py` would, but the installed command does not.
    return importlib.import_module(name)
