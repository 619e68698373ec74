"""Users' code, named as `module:name`, `file.py:name` or `file.py:name(literal, ...)`."""

import ast
import contextlib
import contextvars
import dataclasses
import importlib
import re
import sys
import uuid
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from twod_env import InputError
from twod_env.checks import brief, nearest
from twod_env.records import user_path

from .blame import blaming
from .neighbours import Neighbours

_SPELLING = re.compile(r"(.*?\.py|[^\W\d]\w*(?:\.[^\W\d]\w*)*):([^\W\d]\w*)(\(.*\))?", re.DOTALL)
_running_a_file = contextvars.ContextVar("running_a_file", default=False)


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


def found_again(code: Code, folder: Path) -> Code:
    """A file that is no longer where it was is looked for in a run's `folder`, and then in the working folder."""
    if not isinstance(code.where, Path):
        return code
    for place in (code.where, folder / code.where.name, Path(code.where.name)):
        if place.is_file():
            return dataclasses.replace(code, where=place.resolve())
    raise InputError(f"there is no file {code.where.name} where it was. Put it in {folder} or in the working folder")
