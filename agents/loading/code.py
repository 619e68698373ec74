"""Users' code, named as `module:name`, `file.py:name` or `file.py:name(literal, ...)`."""

import ast
import contextlib
import contextvars
import dataclasses
import importlib
import os
import re
import sys
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from twod_env import InputError
from twod_env.checks import brief, nearest
from twod_env.records import user_path

from ..players.blame import LIBRARIES, blaming

_NEVER_A_NEIGHBOUR = ("__main__", "twod_env", __name__.partition(".")[0])
_lock = threading.RLock()
_SPELLING = re.compile(r"(.*?\.py|[^\W\d]\w*(?:\.[^\W\d]\w*)*):([^\W\d]\w*)(\(.*\))?", re.DOTALL)
_running_a_file = contextvars.ContextVar("running_a_file", default=False)


class Neighbours:
    """One load's own copies of the modules that its file imports from its folder, or from one that it adds.

    `sys.modules` is shared by all agents, and two folders may each have a model.py.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, [str(folder)]
        self.modules: dict[str, ModuleType] = {}
        files = [*folder.glob("*.py"), *folder.glob("*/*.py")]
        self._names = {name for file in files for name in (file.stem, file.parent.name)}

    @contextlib.contextmanager
    def importable(self) -> Iterator[None]:
        """Inside, imports work as they would in `python file.py`. Afterwards they are as they were."""
        with _lock:
            path, before = sys.path, sys.modules.copy()
            namesakes = {name for name in self._names if _home_of(name)}
            hidden = [name for name in before if name.partition(".")[0] in namesakes] if namesakes else []
            for name in hidden:
                del sys.modules[name]
            sys.modules.update(self.modules)
            sys.path, count = [*self._path, *path], len(sys.modules)
            try:
                yield
            finally:
                added = [each for each in dict.fromkeys(sys.path) if each in self._path or each not in path]
                self._path = [each for each in added if each in self._path or not str(each).startswith(LIBRARIES)]
                if len(sys.modules) != count:
                    self._adopt_new_modules(before)
                for name in (*self.modules, *hidden):
                    sys.modules.pop(name, None)
                    if name in before:
                        sys.modules[name] = before[name]
                path += [each for each in added if each not in self._path]
                sys.path = path

    def _adopt_new_modules(self, before: dict[str, ModuleType]) -> None:
        homes = {os.path.realpath(each) for each in self._path}
        for name, module in sys.modules.copy().items():
            if module is not before.get(name) and _home_of(name.partition(".")[0]) in homes:
                self.modules[name] = module
                with contextlib.suppress(OSError, TypeError):  # Bytecode misses an edit made within the second.
                    Path(getattr(module, "__cached__", "")).unlink()

    def __reduce__(self) -> tuple[Any, ...]:
        return Neighbours, (self.folder,)


def _home_of(name: str) -> str | None:
    """The folder that a top-level module was imported from, if it is a user's."""
    about = getattr(sys.modules.get(name), "__dict__", {})
    place = next(iter(about.get("__path__") or ()), None) or about.get("__file__")
    if not place or name in _NEVER_A_NEIGHBOUR or place.startswith(LIBRARIES):
        return None
    return os.path.realpath(Path(place).parent)


class Program(NamedTuple):
    """A file that has been run."""

    module: ModuleType
    neighbours: Neighbours


@dataclasses.dataclass(frozen=True)
class Code:
    """A name in a file or a module, and the arguments that it is called with if `call` has any brackets."""

    where: Path | str
    name: str
    call: str
    arguments: tuple[Any, ...] = dataclasses.field(compare=False)
    keywords: dict[str, Any] = dataclasses.field(compare=False)

    @classmethod
    def parse(cls, spelling: str) -> "Code | None":
        """None unless it spells code. Nothing in it is run."""
        if (match := _SPELLING.fullmatch(spelling)) is None:
            return None
        where, name, call = match.groups("")
        return cls(user_path(where).resolve() if where.endswith(".py") else where, name, call, *literals(call or "()"))

    def __str__(self) -> str:
        return f"{self.where}:{self.name}{self.call}"

    def run(self) -> Program:
        """Run the file anew, as a new process would."""
        where = self.where
        if isinstance(where, Path) and not where.is_file():
            raise InputError(f"there is no file {where.name} in {where.parent}")
        neighbours = Neighbours(where.parent if isinstance(where, Path) else Path.cwd())
        importlib.invalidate_caches()
        with neighbours.importable(), blaming(f"cannot import {Path(where).name}"):
            token = _running_a_file.set(True)
            try:
                module = _run_file(where, neighbours) if isinstance(where, Path) else importlib.import_module(where)
            finally:
                _running_a_file.reset(token)
        if not hasattr(module, self.name):
            raise InputError(f"{Path(where).name} has nothing called {self.name!r}.{nearest(self.name, dir(module))}")
        return Program(module, neighbours)

    def value_in(self, program: Program) -> Any:
        """What the name stands for, or what calling that returns."""
        with program.neighbours.importable(), blaming(f"{Path(self.where).name}:{self.name}{self.call} failed"):
            found = getattr(program.module, self.name)
            return found(*self.arguments, **self.keywords) if self.call else found

    def files(self) -> list[Path]:
        """The code's own file, those beside it that it imports, and those that its arguments name."""
        own = self.where if isinstance(self.where, Path) else getattr(self.run().module, "__file__", None)
        files = _with_its_imports(Path(own)) if own else []
        for value in (*self.arguments, *self.keywords.values()):
            with contextlib.suppress(OSError, InputError):  # Not every text is a path.
                if isinstance(value, str) and value.strip("./"):
                    files += [each for each in (user_path(value), user_path(f"{value}.zip")) if each.is_file()]
                    files += sorted(each for each in user_path(value).glob("*") if each.is_file())
        return files


def literals(call: str) -> tuple[tuple[Any, ...], dict[str, Any]]:
    try:
        node: Any = ast.parse(f"_{call}", mode="eval").body
        if not isinstance(node.func, ast.Name) or not all(each.arg for each in node.keywords):
            raise ValueError
        keywords = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
        return tuple(map(ast.literal_eval, node.args)), keywords
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        raise InputError(
            f"the arguments {brief(call)} must be literals. Put a path in quotes, as in 'file.py:make(\"runs/a\")'"
        ) from None


def _run_file(path: Path, neighbours: Neighbours) -> ModuleType:
    main = sys.modules["__main__"]
    if path == Path(getattr(main, "__file__", None) or "").resolve():  # It is running now.
        return main
    module = ModuleType(f"twod_user_{uuid.uuid4().hex}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = neighbours.modules[module.__name__] = module
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module


def _with_its_imports(file: Path) -> list[Path]:
    """By reading them, since an import inside a function may not have run yet."""
    files = [file]
    for each in files:
        with contextlib.suppress(SyntaxError, ValueError):  # It is compiled code, or running it will say why not.
            for node in ast.walk(ast.parse(each.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    base = each.resolve().parents[level - 1] if (level := getattr(node, "level", 0)) else file.parent
                    for alias in node.names:
                        words = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
                        for stem in (base.joinpath(*words[: count + 1]) for count in range(len(words))):
                            found = (Path(f"{stem}.py"), stem / "__init__.py")
                            files += [path for path in found if path.is_file() and path not in files]
    return files


def spelling_of(kind: Any) -> str:
    """How another process would name this class. Only one at the top of a file or a module can be found by it."""
    name, module = getattr(kind, "__name__", ""), getattr(kind, "__module__", "")
    if not name.isidentifier():
        raise InputError(f"a class is needed here, not {brief(kind)}")
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    if file.endswith(".py") and (module == "__main__" or not sys.modules[module].__package__):
        return f"{Path(file).resolve()}:{name}"
    return f"{module if _SPELLING.fullmatch(f'{module}:{name}') else '__main__'}:{name}"


def refuse_while_loading() -> None:
    """A script that defines a network and trains it must not train again when that network is loaded."""
    if _running_a_file.get():
        raise InputError('it trains when it is imported. Put that under: if __name__ == "__main__":')
