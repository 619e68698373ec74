"""Users' own agents: importing them, and checking what they answer."""

import contextlib
import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, Rules
from twod_env.actions import checked_actions, first_illegal
from twod_env.agent import Agent
from twod_env.checks import brief, nearest
from twod_env.files import user_path


class CustomAgent(Agent):
    """Wraps an object with `act` or `choose`, a class that makes one from the rules, or a function."""

    def __init__(self, name: str, source: Any, rules: Rules, spelling: str | None = None) -> None:
        self.name, self._rules, self._spelling = name, rules, spelling
        with _blaming(f"the agent {name} could not be made from the rules"):
            self._inner: Any = source(rules) if isinstance(source, type) else source
        if not (hasattr(self._inner, "act") or hasattr(self._inner, "choose") or callable(self._inner)):
            raise ValueError(f"{name} is no agent: it has neither act(games) nor choose(game), and is no function")

    def act(self, games: Games) -> NDArray[np.int64]:
        with _blaming(f"the agent {self.name} failed"):
            if hasattr(self._inner, "act"):
                answer = self._inner.act(games)
            elif hasattr(self._inner, "choose"):
                answer = [self._inner.choose(game) for game in games]
            else:
                answer = self._inner(games.observations(), games.action_masks())
        try:
            actions = checked_actions(answer, len(games), games.rules)
            index = first_illegal(games._states["legal"].copy(), actions)
            if index >= 0:
                games[index].play(actions[index])  # Raises, and says why.
        except ValueError as error:
            raise ValueError(f"the agent {self.name} gave a bad answer: {error}") from None
        return actions

    def __reduce_ex__(self, protocol: Any) -> Any:
        # Another process may not find the module by its name, so it imports the agent afresh.
        if self._spelling is not None:
            return import_agent, (self._spelling, self._rules, self.name)
        return super().__reduce_ex__(protocol)

    def __copy__(self) -> "CustomAgent":
        return self


@contextlib.contextmanager
def _blaming(what: str) -> Iterator[None]:
    """Turn an error in a user's code into one line that says where it was."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if f.filename != __file__ and "importlib" not in f.filename]
        place = f" at {Path(theirs[0].filename).name}:{theirs[0].lineno}" if theirs else ""
        raise ValueError(f"{what}{place}: {type(error).__name__}: {error}") from error


def names_code(spelling: str) -> bool:
    """Whether this is `module:name` or `file.py:name`."""
    where, _, name = spelling.rpartition(":")
    is_module = all(part.isidentifier() for part in where.split("."))
    return name.isidentifier() and (where.endswith(".py") or is_module)


def anchored(spelling: str) -> str:
    """The same code, named so that it is found from any folder if it is a file."""
    where, _, name = spelling.rpartition(":")
    return f"{user_path(where).resolve()}:{name}" if where.endswith(".py") else spelling


def import_agent(spelling: str, rules: Rules, name: str) -> CustomAgent:
    where, _, attribute = spelling.rpartition(":")
    if where.endswith(".py") and not user_path(where).is_file():
        raise ValueError(f"cannot load {spelling}: there is no file {where}")
    with _blaming(f"cannot import {where}"):
        module = _import_file(user_path(where).resolve()) if where.endswith(".py") else _import_module(where)
    if not hasattr(module, attribute):
        raise ValueError(f"{where} has nothing called {brief(attribute)}.{nearest(attribute, dir(module))}")
    return CustomAgent(name, getattr(module, attribute), rules, anchored(spelling))


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import_module(name: str) -> ModuleType:
    _look_in(Path.cwd())  # As `python evaluate.py` would, but the installed command does not.
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    name = f"twod_user_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:16]}"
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
