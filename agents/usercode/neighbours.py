"""Keeping apart the modules that users' files import from their own folders.

Say that a/agent.py and b/agent.py play each other, and each does `import model` to get the model.py beside it. Python
has one `sys.modules` for both, so the second would get the first's model. So each load keeps its own modules, which we
call its neighbours, and they are in `sys.modules` only while that load's code is being called.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from ..storage.snapshots import LIVE_FILES, Files, Snapshot
from .blame import LIBRARY_FOLDERS
from .frozen_imports import OUR_PACKAGES, importing_from

# A function that gives the context in which a user's code must be called, such as `Neighbours.importable`.
ImportScope = Callable[[], contextlib.AbstractContextManager[Any]]

_NEVER_A_NEIGHBOUR = ("__main__", *OUR_PACKAGES)
_import_lock = threading.RLock()  # All threads share `sys.modules` and `sys.path`.


class Neighbours:
    """The modules that one load of a user's file has imported from its folder, or from a folder it put on `sys.path`.

    Attributes:
        folder: The folder of the user's file.
        files: Where the neighbours' sources are read from.
        modules: The neighbours that have been imported so far, by name.
    """

    def __init__(self, folder: Path, files: Files = LIVE_FILES) -> None:
        self.folder = folder
        self.files = files
        self.modules: dict[str, ModuleType] = {}
        self._search_path = [str(folder)]  # what this load has at the front of `sys.path`
        self._importable_names: set[str] = set()  # the names that a neighbour could have
        for file in [*folder.glob("*.py"), *folder.glob("*/*.py")]:
            self._importable_names.update((file.stem, file.parent.name))

    @contextlib.contextmanager
    def importable(self) -> Iterator[None]:
        """Inside this context, imports work as they would under `python file.py`. Afterwards they are as before."""
        with _import_lock, importing_from(self.files):
            outer_path = sys.path
            outer_modules = sys.modules.copy()
            hidden_names = self._hide_namesakes(outer_modules)
            sys.modules.update(self.modules)
            sys.path = [*self._search_path, *outer_path]
            module_count = len(sys.modules)
            try:
                yield
            finally:
                added_library_folders = self._adopt_new_folders(outer_path)
                if len(sys.modules) != module_count:  # This runs for every move, and the search is slow.
                    self._adopt_new_modules(outer_modules)
                _restore_modules([*self.modules, *hidden_names], outer_modules)
                outer_path += added_library_folders  # A library that added them stays imported, and still needs them.
                sys.path = outer_path

    def keep_possible_imports(self) -> None:
        """Put into the snapshot, if there is one, the sources in this load's folders, which it may yet import."""
        if not isinstance(self.files, Snapshot):
            return
        for folder in self._search_path:
            for source in Path(folder).glob("*.py"):
                self.files.keep(source)

    def _hide_namesakes(self, outer_modules: dict[str, ModuleType]) -> list[str]:
        """Take the caller's own modules that share a name with a neighbour out of `sys.modules`. Gives their names."""
        namesakes = {name for name in self._importable_names if _user_folder_of(name)}
        if not namesakes:
            return []
        hidden_names = [name for name in outer_modules if _top_level(name) in namesakes]
        for name in hidden_names:
            del sys.modules[name]
        return hidden_names

    def _adopt_new_folders(self, outer_path: list[str]) -> list[str]:
        """Keep the user's folders that are on `sys.path` for the next call. Gives the new folders of libraries."""
        search_path = []
        library_folders = []
        for folder in dict.fromkeys(sys.path):  # each folder once, in order
            if folder in self._search_path:
                search_path.append(folder)
            elif folder in outer_path:
                continue
            elif str(folder).startswith(LIBRARY_FOLDERS):
                library_folders.append(folder)
            else:
                search_path.append(folder)
        self._search_path = search_path
        return library_folders

    def _adopt_new_modules(self, outer_modules: dict[str, ModuleType]) -> None:
        """Keep the modules that have been imported from this load's folders."""
        own_folders = {os.path.realpath(folder) for folder in self._search_path}
        for name, module in sys.modules.copy().items():
            is_new = module is not outer_modules.get(name)
            if is_new and _user_folder_of(_top_level(name)) in own_folders:
                self.modules[name] = module
                _delete_bytecode(module)

    def __reduce__(self) -> tuple[Any, ...]:
        """Modules cannot be pickled, so another process starts with none and imports its own."""
        return Neighbours, (self.folder, self.files)


def _top_level(module_name: str) -> str:
    return module_name.partition(".")[0]


def _restore_modules(names: Iterable[str], outer_modules: dict[str, ModuleType]) -> None:
    """Give these names the modules that they had before, or none if they had none."""
    for name in names:
        sys.modules.pop(name, None)
        if name in outer_modules:
            sys.modules[name] = outer_modules[name]


def _delete_bytecode(module: ModuleType) -> None:
    """Make the next load read the source. Python's check of bytecode misses an edit made within the same second."""
    with contextlib.suppress(OSError, TypeError):
        Path(getattr(module, "__cached__", "")).unlink()


def _user_folder_of(name: str) -> str | None:
    """The folder that a top-level module was imported from. None if it is not imported, or is ours or a library's."""
    attributes = getattr(sys.modules.get(name), "__dict__", None)  # Asking a lazy module itself would import it.
    if not attributes or name in _NEVER_A_NEIGHBOUR:
        return None
    package_folders = attributes.get("__path__") or ()
    location = next(iter(package_folders), None) or attributes.get("__file__")
    if not location or location.startswith(LIBRARY_FOLDERS):
        return None
    return os.path.realpath(Path(location).parent)
