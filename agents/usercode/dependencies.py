"""The files that a user's code depends on. Their digest shows whether the code has changed since a run or a result."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path

from twod_env import InputError
from twod_env.records import user_path

from ..storage.snapshots import Files


def file_and_its_imports(main_file: Path, files: Files) -> list[Path]:
    """A Python file, and all the files in or below its folder that it imports, directly or through one another.

    The imports are read from the source, since an import inside a function may not have run yet.
    """
    sources = [main_file]
    for source in sources:  # The list grows as new files are found.
        # Compiled code has no source to read. A syntax error is reported when the file is run.
        with contextlib.suppress(SyntaxError, ValueError):
            for candidate in _possible_imports(source, files.read(source), main_file.parent):
                if files.is_file(candidate) and candidate not in sources:
                    sources.append(candidate)
    return sources


def _possible_imports(file: Path, content: bytes, root: Path) -> Iterator[Path]:
    """Every path that an import statement in the file could mean. An absolute import is looked for in `root`."""
    for node in ast.walk(ast.parse(content)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _possible_files(root, alias.name)
        elif isinstance(node, ast.ImportFrom):
            leading_dots = node.level
            folder = file.resolve().parents[leading_dots - 1] if leading_dots else root
            for alias in node.names:
                dotted_name = f"{node.module}.{alias.name}" if node.module else alias.name
                yield from _possible_files(folder, dotted_name)


def _possible_files(folder: Path, dotted_name: str) -> Iterator[Path]:
    """The files that importing `a.b` from a folder could run: a.py, a/__init__.py, a/b.py and a/b/__init__.py."""
    path = folder
    for name in dotted_name.split("."):
        path = path / name
        yield Path(f"{path}.py")
        yield path / "__init__.py"


def files_named_by(argument: object, files: Files) -> list[Path]:
    """The files that an argument of a user's function may name: a file, with or without .zip, or a folder's files."""
    if not isinstance(argument, str) or not argument.strip("./"):  # "", "." and "/" would take in unrelated files.
        return []
    named: list[Path] = []
    with contextlib.suppress(OSError, InputError):  # Not every text can be a path.
        path = user_path(argument)
        zipped = user_path(f"{argument}.zip")
        named += [file for file in (path, zipped) if files.is_file(file)]
        named += files.files_in(path)
    return named
