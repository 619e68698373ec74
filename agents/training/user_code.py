"""A user's own network, learner and callback, as a run holds them."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..loading.spec import FromCode
from ..storage.snapshots import Snapshot
from ..usercode.code import Code, Program
from ..usercode.neighbours import ImportScope


class CodeLoader:
    """Parses spellings such as `mine.py:Net` and runs the files that they name, each at most once.

    So a network and a learner from one file share that file's globals, as they would in a script.

    Attributes:
        snapshot: The snapshot in which a command that runs jobs freezes its inputs. Other commands have none.
    """

    def __init__(self, snapshot: Snapshot | None = None) -> None:
        self.snapshot = snapshot
        self._specs: dict[str, FromCode] = {}
        self._programs: dict[Path | str, Program] = {}
        self._values: dict[Code, Any] = {}

    def parse(self, spelling: str) -> FromCode | None:
        """Give the spec of the code that `spelling` names, or None if it names no code. This runs no file."""
        if spelling not in self._specs:
            code = Code.parse(spelling)
            if code is None:
                return None
            spec = FromCode(spelling, code)
            if self.snapshot is not None:
                spec = spec.frozen(self.snapshot)
            self._specs[spelling] = self._specs.setdefault(str(code), spec)
        return self._specs[spelling]

    def load(self, code: Code) -> Any:
        """Give the class or function that `code` names, and run its file if that has not been done."""
        if code.file_or_module not in self._programs:
            self._programs[code.file_or_module] = code.run()
        if code not in self._values:
            self._values[code] = code.value_in(self._programs[code.file_or_module])
        return self._values[code]

    def hidden_imports(self, code: Code) -> list[Path]:
        """Give the files that running `code` has imported, although no import statement beside its file names them."""
        program = self._programs.get(code.file_or_module)
        return [] if program is None else code.hidden_imports(program)

    def import_scope(self, code: Code) -> ImportScope:
        """Give the scope in which `code` finds the modules beside its file. Code that we did not run needs none."""
        if code.file_or_module not in self._programs:
            return contextlib.nullcontext
        return self._programs[code.file_or_module].neighbours.importable


@dataclasses.dataclass(frozen=True)
class CodeSetting:
    """The user's code for one setting. If the user gave none, both `spec` and `given_object` are None.

    Attributes:
        spec: Where the code is found. A callback that was given as an object has no spec.
        given_object: The class or function, if the user passed it to `train` or `resume` as an object.
        loader: Runs the code's file when the code is first needed.
    """

    spec: FromCode | None
    given_object: object
    loader: CodeLoader

    def load(self) -> Any:
        """Give the user's class or function, or None if there is none."""
        if self.given_object is not None or self.spec is None:
            return self.given_object
        return self.loader.load(self.spec.code)

    def import_scope(self) -> ImportScope:
        """Give a function that makes a context in which the code can import the modules beside its file."""
        if self.spec is None:
            return contextlib.nullcontext
        self.load()
        return self.loader.import_scope(self.spec.code)


@dataclasses.dataclass(frozen=True)
class UserCode:
    """The three places at which a run can take a user's own code."""

    network: CodeSetting
    learner: CodeSetting
    callback: CodeSetting

    @contextlib.contextmanager
    def importable(self) -> Iterator[None]:
        """Load all the code, and let it import the modules beside its files while the context lasts."""
        with contextlib.ExitStack() as stack:
            for code in (self.network, self.learner, self.callback):
                scope = code.import_scope()
                stack.enter_context(scope())
            yield

    def unloaded(self) -> "UserCode":
        """Give a copy that will run the files anew, and that can be sent to another process."""
        loader = CodeLoader()
        return UserCode(
            network=CodeSetting(self.network.spec, None, loader),
            learner=CodeSetting(self.learner.spec, None, loader),
            callback=CodeSetting(self.callback.spec, None, loader),
        )
