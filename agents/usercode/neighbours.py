"""The modules that a user's file imports from beside itself, kept apart for each load."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from .blame import LIBRARIES

_NEVER_A_NEIGHBOUR = ("__main__", "twod_env", __name__.partition(".")[0])
_lock = threading.RLock()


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


ImportScope = Callable[[], contextlib.AbstractContextManager[Any]]  # that a user's code is called in
