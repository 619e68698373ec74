"""Importing a user's file so that it means the same in any process, whatever was imported before it.

`sys.modules` is shared by all agents of a process, and two folders may each have a model.py.
"""

import ast
import contextlib
import hashlib
import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from twod_env import InputError

LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_FILE_MODULE = "twod_user_"
_NEVER_A_USERS = ("__main__", "twod_env", "twod_agents")
_lock = threading.RLock()  # A Dask worker loads agents on several threads.
_stamps: dict[str, object] = {}  # what each module that we brought in was made from


def is_imported_file(module: str) -> bool:
    return module.startswith(_FILE_MODULE)


def look_in(folder: Path) -> None:
    """Last, so that no file of the user's hides a library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def import_file(path: Path) -> ModuleType:
    """Anew if it, a file that it imports or a variable that they name has changed, as a new worker would see."""
    if path == Path(getattr(sys.modules["__main__"], "__file__", None) or "").resolve():
        return sys.modules["__main__"]
    name, files = _FILE_MODULE + hashlib.sha256(bytes(path)).hexdigest()[:16], with_its_imports(path)
    if name in sys.modules and _stamps.get(name) == _stamp(files):
        return sys.modules[name]
    near = {key: Path(vars(sys.modules[key]).get("__file__") or "") for key in _stamps if key in sys.modules}
    near = {key: file for key, file in near.items() if file in files[1:]}
    if any(_stamps[key] != _stamp([file]) for key, file in near.items()):
        for key in near:
            del sys.modules[key]
    look_in(path.parent)
    importlib.invalidate_caches()
    spec, before = importlib.util.spec_from_file_location(name, path), set(sys.modules)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:  # From its source, since cached bytecode can miss an edit that was made within the second.
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    for key in sys.modules.keys() - before:
        if (file := Path(getattr(sys.modules[key], "__dict__", {}).get("__file__") or "")) in files:
            _stamps[key] = _stamp([file])
    _stamps[name] = _stamp(files)
    return module


def _stamp(files: list[Path]) -> object:
    sources = b"\0".join(map(Path.read_bytes, files))
    return hash(
        (sources, frozenset(pair for pair in os.environ.items() if os.fsencode(pair[0]) in sources and pair[0] != "_"))
    )


class _Finder:
    def __init__(self, homes: dict[str, Path]) -> None:
        self._homes = homes

    def find_spec(self, name: str, *_: Any) -> Any:
        return importlib.machinery.PathFinder.find_spec(name, [str(self._homes[name])]) if name in self._homes else None


@contextlib.contextmanager
def beside(file: Path) -> Iterator[None]:
    """Set aside other folders' modules that have a namesake beside this file, and put them back afterwards."""

    def taken_out() -> dict[str, ModuleType]:
        return {key: sys.modules.pop(key) for key in [*sys.modules] if key.partition(".")[0] in clashes}

    with _lock:
        folder = file.parent
        files = [*folder.glob("*.py"), *folder.glob("*/*.py")]
        homes = {path.parent.name: folder for path in files if path.parent != folder}  # its packages
        homes = {path.stem: path.parent for path in reversed(files)} | homes
        clashes = {name: other for name, home in homes.items() if (other := _elsewhere(name, home))}
        # One in a folder below counts only against its twin, since a file must add that folder to sys.path itself.
        clashes = {
            name: other
            for name, other in clashes.items()
            if homes[name] == folder or homes[name].name == other.parent.name
        }
        for each in with_its_imports(file) if clashes else ():
            for name in clashes.keys() & _imported_late(each):
                raise InputError(
                    f"{each} imports the module {name} inside a function, where it would get {clashes[name]} and "
                    "not its own. Import it at the top of the file, or rename one of the two"
                )
        others, order, finder = taken_out(), [*sys.path], _Finder({name: homes[name] for name in clashes})
        # Each list is replaced and not edited, or another thread that is walking it would skip an entry.
        sys.meta_path = [finder, *sys.meta_path]
        try:
            yield
        finally:
            sys.meta_path = [each for each in sys.meta_path if each is not finder]
            taken_out()
            sys.modules.update(others)
            if clashes:  # The names go on meaning what they did.
                sys.path = [*dict.fromkeys([*order, *sys.path])]


def _elsewhere(name: str, folder: Path) -> Path | None:
    """The module that this name means now, if that is a user's and in another folder."""
    with contextlib.suppress(ImportError, ValueError):
        if name.isidentifier() and name not in _NEVER_A_USERS and (spec := importlib.util.find_spec(name)):
            places = [*(spec.submodule_search_locations or ())] or ([spec.origin] if spec.has_location else [])
            if places and not str(places[0]).startswith(LIBRARIES) and Path(places[0]).resolve().parent != folder:
                return Path(places[0])
    return None


def _tree(file: Path) -> ast.AST:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # It is compiled code, or importing it will say why not.
        return ast.Module([], [])


def _imported_late(file: Path) -> set[str]:
    """The top-level modules that it imports inside functions, which may run at any time."""
    names = []
    functions = (each for each in ast.walk(_tree(file)) if isinstance(each, ast.FunctionDef | ast.Lambda))
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):  # A relative one looks its own package up by name.
            names.append(file.resolve().parents[node.level - 1].name if node.level else node.module or "")
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            names += [str(each.value) for each in node.args[:1] if isinstance(each, ast.Constant)]
    return {name.partition(".")[0] for name in names}


def with_its_imports(file: Path) -> list[Path]:
    """The file, and those in its folder that it imports, directly or not."""
    files = [file]
    for each in files:
        for node in ast.walk(_tree(each)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                base = each.resolve().parents[level - 1] if (level := getattr(node, "level", 0)) else file.parent
                for alias in node.names:
                    words = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
                    for stem in (base.joinpath(*words[: count + 1]) for count in range(len(words))):
                        found = (Path(f"{stem}.py"), stem / "__init__.py")
                        files += [path for path in found if path.is_file() and path not in files]
    return files
