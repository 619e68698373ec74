"""Users' code, named as `module:name`, `file.py:name` or `file.py:name(literal, ...)`."""

import ast
import contextlib
import contextvars
import hashlib
import importlib
import importlib.util
import inspect
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from twod_env import InputError, core
from twod_env.checks import brief, nearest
from twod_env.records import user_path

_SPELLING = re.compile(
    r"(?P<where>.*?\.py|[^\W\d]\w*(?:\.[^\W\d]\w*)*):(?P<name>[^\W\d]\w*)(?P<call>\(.*\))?", re.DOTALL
)
_FILE_MODULE = "twod_user_"
# The starts of the paths of frames that are not a user's: ours with Python's own plumbing, and then all libraries.
_OURS = (*(f"{Path(file).parents[1]}{os.sep}" for file in (__file__, core.__file__)), contextlib.__file__, "<frozen")
_OURS += (str(Path(importlib.__file__).parent),)
_LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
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
    found, call = find_code(spelling), parts_of(spelling)[2]
    arguments, keywords = arguments_of(call or "()")
    with blaming(f"{spelling} failed"):
        return found(*arguments, **keywords) if call else found


def find_code(spelling: str) -> Any:
    where, name, call = parts_of(spelling)
    arguments_of(call or "()")
    if where.endswith(".py") and not user_path(where).is_file():
        raise InputError(f"cannot load {spelling}: there is no file {where}")
    with blaming(f"cannot import {where}"):
        module = _import_file(user_path(where).resolve()) if where.endswith(".py") else _import_module(where)
    if not hasattr(module, name):
        raise InputError(f"{where} has nothing called {brief(name)}.{nearest(name, dir(module))}")
    return getattr(module, name)


def files_behind(spelling: str) -> list[Path]:
    """The code's own file, those beside it that it imports, and those that its arguments name."""
    where, _, call = parts_of(spelling)
    with blaming(f"cannot import {where}"):
        own = user_path(where) if where.endswith(".py") else getattr(_import_module(where), "__file__", None)
    files = [Path(own)] if own else []
    for file in files:
        files += [each for each in _imported_by(file, files[0].parent) if each not in files]
    arguments, keywords = arguments_of(call or "()")
    for value in (*arguments, *keywords.values()):
        with contextlib.suppress(OSError, InputError):  # Not every text is a path.
            if isinstance(value, str) and value.strip("./"):
                files += [each for each in (user_path(value), user_path(f"{value}.zip")) if each.is_file()]
                files += sorted(each for each in user_path(value).glob("*") if each.is_file())
    return files


def _imported_by(file: Path, root: Path) -> list[Path]:
    found: list[Path] = []
    with contextlib.suppress(SyntaxError, ValueError):  # It is compiled code, or importing it will say why not.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                base = file.resolve().parents[level - 1] if (level := getattr(node, "level", 0)) else root
                for alias in node.names:
                    words = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
                    stems = [base.joinpath(*words[: count + 1]) for count in range(len(words))]
                    found += [each for stem in stems for each in (Path(f"{stem}.py"), stem / "__init__.py")]
    return [each for each in found if each.is_file()]


@contextlib.contextmanager
def blaming(what: str, passing: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turn an error in a user's code into one line that says where it was. Those in `passing` go on as they are."""
    try:
        yield
    except passing:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(_OURS)]
        theirs = [f for f in frames if not f.filename.startswith(_LIBRARIES)][-1:] or frames[:1]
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


def is_imported_file(module: str) -> bool:
    return module.startswith(_FILE_MODULE)


def refuse_while_importing() -> None:
    """For training, since a script that defines a network and trains it must not train again when that is loaded."""
    if _importing.get():
        raise InputError('it trains when it is imported. Put that under: if __name__ == "__main__":')


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import_module(name: str) -> ModuleType:
    _look_in(Path.cwd())  # As `python evaluate.py` would, but the installed command does not.
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    if path == Path(getattr(sys.modules["__main__"], "__file__", None) or "").resolve():
        return sys.modules["__main__"]
    name = f"{_FILE_MODULE}{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:16]}"
    if name not in sys.modules:
        _look_in(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
