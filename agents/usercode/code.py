"""A user's code, spelled as `module:name`, `file.py:name` or `file.py:name(literal, ...)`.

Using such code takes three steps:

    code = Code.parse("mine.py:make(3)")  # runs nothing
    program = code.run()                  # runs mine.py
    value = code.value_in(program)        # calls make(3)
"""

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
from twod_env.checks import brief, did_you_mean
from twod_env.records import user_path

from ..storage.snapshots import LIVE_FILES, Files, Snapshot, files_in_use
from .blame import blaming
from .dependencies import file_and_its_imports, files_named_by
from .frozen_arguments import frozen_argument
from .neighbours import Neighbours

_IDENTIFIER = r"[^\W\d]\w*"
_MODULE = rf"{_IDENTIFIER}(?:\.{_IDENTIFIER})*"
_SPELLING = re.compile(rf"(?P<file_or_module>.*?\.py|{_MODULE}):(?P<name>{_IDENTIFIER})(?P<call>\(.*\))?", re.DOTALL)

_is_running_user_file = contextvars.ContextVar("is_running_user_file", default=False)


class Program(NamedTuple):
    """A user's file or module that has been run, with the modules that it imported from its own folder."""

    module: ModuleType
    neighbours: Neighbours


@dataclasses.dataclass(frozen=True)
class Code:
    """A parsed spelling of a user's code, such as `mine.py:make(3, deep=True)`.

    Attributes:
        file_or_module: The absolute path of a file, or the dotted name of a module.
        name: The name to look up in that file or module, such as "make".
        call: The brackets after the name as they were written, such as "(3, deep=True)". It is "" if there are none.
        arguments: The positional arguments in `call`.
        keywords: The keyword arguments in `call`.
        read_from: Where the code's files are read from, which is the disk unless the code is `frozen`.
        reads_arguments: Whether the files that the arguments name are inputs. A callback's may be logs that it writes.
    """

    file_or_module: Path | str
    name: str
    call: str
    arguments: tuple[Any, ...] = dataclasses.field(compare=False)
    keywords: dict[str, Any] = dataclasses.field(compare=False)
    read_from: Files = dataclasses.field(default=LIVE_FILES, compare=False, repr=False)
    reads_arguments: bool = dataclasses.field(default=True, compare=False, repr=False)

    @classmethod
    def parse(cls, spelling: str) -> "Code | None":
        """Parse a spelling without running anything. None if it is not a spelling of code."""
        match = _SPELLING.fullmatch(spelling)
        if match is None:
            return None
        written = match["file_or_module"]
        file_or_module = user_path(written).resolve() if written.endswith(".py") else written
        call = match["call"] or ""
        arguments, keywords = parse_arguments(call or "()")
        return cls(file_or_module, match["name"], call, arguments, keywords)

    def __str__(self) -> str:
        return f"{self.file_or_module}:{self.name}{self.call}"

    def frozen(self, snapshot: Snapshot) -> "Code":
        """This code with its files as they are in the snapshot. A file is not run for this, but a module is imported.

        Modules that only running the code reveals join the snapshot when the code is first run.
        """
        code = dataclasses.replace(self, read_from=snapshot)
        with contextlib.suppress(InputError, OSError):  # Running the code says what is wrong with it.
            code.files()
        return code

    def run(self) -> Program:
        """Run the file anew, as a new process would, or import the module. Raises `InputError` if it lacks the name."""
        neighbours = Neighbours(self._folder(), self.read_from)
        importlib.invalidate_caches()
        with neighbours.importable(), blaming(f"cannot import {self._short_name}"):
            module = self._execute(neighbours)
        if not hasattr(module, self.name):
            raise InputError(
                f"{self._short_name} has nothing called {self.name!r}.{did_you_mean(self.name, dir(module))}"
            )
        neighbours.keep_possible_imports()
        return Program(module, neighbours)

    def value_in(self, program: Program) -> Any:
        """What the name stands for in the program, or the result of calling that if the spelling has brackets."""
        with program.neighbours.importable(), blaming(f"{self._short_name}:{self.name}{self.call} failed"):
            value = getattr(program.module, self.name)
            if not self.call:
                return value
            files = self.read_from if self.reads_arguments else LIVE_FILES
            arguments = [frozen_argument(argument, files) for argument in self.arguments]
            keywords = {name: frozen_argument(argument, files) for name, argument in self.keywords.items()}
            return value(*arguments, **keywords)

    def files(self) -> list[Path]:
        """The code's own file, the files beside it that it imports, and the files that its arguments name."""
        own_file = self._own_file()
        files = [] if own_file is None else file_and_its_imports(own_file, self.read_from)
        for argument in (*self.arguments, *self.keywords.values()):
            files += files_named_by(argument, self.read_from)
        return files

    def hidden_imports(self, program: Program) -> list[Path]:
        """The user's files that running the code has imported, and that `files` cannot tell from reading its source."""
        imported = {Path(_file_of(module)) for module in program.neighbours.modules.values()}
        sources = {file for file in imported if file.suffix == ".py"}
        return sorted(sources.difference(self.files()))

    @property
    def _short_name(self) -> str:
        """The name of the module, or of the file without its folders."""
        return Path(self.file_or_module).name

    def _folder(self) -> Path:
        """The folder that the code imports its neighbours from. For a module, that is the working folder."""
        file = self.file_or_module
        if not isinstance(file, Path):
            return Path.cwd()
        if not self.read_from.is_file(file):
            raise InputError(f"there is no file {file.name} in {file.parent}")
        return file.parent

    def _execute(self, neighbours: Neighbours) -> ModuleType:
        token = _is_running_user_file.set(True)
        try:
            if isinstance(self.file_or_module, Path):
                return _run_file(self.file_or_module, neighbours)
            return importlib.import_module(self.file_or_module)
        finally:
            _is_running_user_file.reset(token)

    def _own_file(self) -> Path | None:
        """The file that holds the code. A module is imported to find out, and may have no file."""
        if isinstance(self.file_or_module, Path):
            return self.file_or_module
        file = _file_of(self.run().module)
        return Path(file) if file else None


def parse_arguments(call: str) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The positional and the keyword arguments in a text such as `(3, deep=True)`. All must be Python literals."""
    try:
        node = ast.parse(f"function{call}", mode="eval").body
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
            raise ValueError("it is not a single call")
        keywords = {}
        for keyword in node.keywords:
            if keyword.arg is None:
                raise ValueError("it unpacks a dict with **")
            keywords[keyword.arg] = ast.literal_eval(keyword.value)
        arguments = tuple(ast.literal_eval(argument) for argument in node.args)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f"the arguments {brief(call)} must be literals. Put a path in quotes, as in 'file.py:make(\"runs/a\")'"
        ) from None
    return arguments, keywords


def _run_file(path: Path, neighbours: Neighbours) -> ModuleType:
    """Run a file as a new module with a unique name. The script that is running right now is not run again."""
    main_module = sys.modules["__main__"]
    if path == Path(_file_of(main_module)).resolve():
        return main_module
    module = ModuleType(f"twod_user_{uuid.uuid4().hex}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    neighbours.modules[module.__name__] = module
    compiled = compile(neighbours.files.read(path), str(path), "exec", dont_inherit=True)
    exec(compiled, module.__dict__)
    return module


def _file_of(module: ModuleType | None) -> str:
    """The path of a module's file, or "" if it has none."""
    return getattr(module, "__file__", None) or ""


def spelling_of(user_class: Any) -> str:
    """The spelling by which another process finds a class. It works only for a class at the top level of its file."""
    name = getattr(user_class, "__name__", "")
    if not name.isidentifier():
        raise InputError(f"a class is needed here, not {brief(user_class)}")
    module_name = getattr(user_class, "__module__", "")
    file = _file_of(sys.modules.get(module_name))
    if file.endswith(".py"):
        is_in_a_package = module_name != "__main__" and sys.modules[module_name].__package__
        if not is_in_a_package:
            return f"{Path(file).resolve()}:{name}"
    spelling = f"{module_name}:{name}"
    return spelling if _SPELLING.fullmatch(spelling) else f"__main__:{name}"


def refuse_while_loading() -> None:
    """Raise `InputError` if `Code.run` is running a user's file.

    Training calls this, so that a script which defines a network and trains it does not train again whenever that
    network is loaded.
    """
    if _is_running_user_file.get():
        raise InputError('it trains when it is imported. Put that under: if __name__ == "__main__":')


def locate_file(code: Code, folder: Path) -> Code:
    """The code that a run recorded, with the path that its file has now.

    The file is looked for where it was, then in the run's `folder`, and last in the working folder.
    """
    files = files_in_use()
    located = dataclasses.replace(code, file_or_module=_present_location(code.file_or_module, folder, files))
    return located.frozen(files) if isinstance(files, Snapshot) else located


def _present_location(file_or_module: Path | str, folder: Path, files: Files) -> Path | str:
    if not isinstance(file_or_module, Path):
        return file_or_module
    name = file_or_module.name
    for path in (file_or_module, folder / name, Path(name)):
        if files.is_file(path):
            return path.resolve()
    raise InputError(f"there is no file {name} where it was. Put it in {folder} or in the working folder")
