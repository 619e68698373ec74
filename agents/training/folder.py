"""Writing a run folder, which one process at a time may do."""

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock

from twod_env import InputError, Rules
from twod_env.checks import whole_number
from twod_env.game import Agent
from twod_env.records import write_json

from ..loading.specs import Loader
from ..players.code import import_class, names_code
from ..storage.migrations import change_of_learner
from ..storage.run_folder import (
    CHECKPOINTS,
    CURVE_FILE,
    CURVE_PICTURE,
    POLICY_FILE,
    RUN_FILE,
    RUN_VERSION,
    RUNS_FOLDER,
    TENSORBOARD_FOLDER,
    versions,
)
from .options import CommonSettings

_RUN_FILES = (RUN_FILE, *CHECKPOINTS, POLICY_FILE, CURVE_FILE, CURVE_PICTURE)
_LOCK_FILE = ".lock"


class RunBusyError(InputError):
    """Another process is writing the run."""


@dataclasses.dataclass
class Progress:
    """How far a run has come.

    Attributes:
        seconds: Of learning alone, without the curve and the checkpoints.
        earlier_steps: Those of its steps that a learner took which has since been replaced.
    """

    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    curve: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    earlier_steps: int = 0

    def __post_init__(self) -> None:
        whole_number("its step count", self.steps, 0)


@dataclasses.dataclass(frozen=True)
class Run:
    """What a run is to do.

    Attributes:
        met: Everyone that its weights have trained against.
        objects: The user's code that was given as itself or has been imported, under the name of its setting.
        starts: Every agent that its weights descend from by `--init`.
    """

    folder: Path
    rules: Rules
    settings: CommonSettings
    met: list[str]
    loader: Loader = dataclasses.field(default_factory=Loader, compare=False)
    objects: dict[str, Any] = dataclasses.field(default_factory=dict, compare=False)
    starts: Sequence[str] = ()

    def agent(self, spelling: str, rules: Rules | None = None) -> Agent:
        """A fixed agent to meet."""
        return self.loader.load(spelling, rules or self.rules, sample=bool(getattr(self.settings, "sample", False)))

    def code(self, name: str) -> Any:
        """The user's own network, learner or callback, or None."""
        if name not in self.objects and names_code(spelling := getattr(self.settings, name, "")):
            self.objects[name] = import_class(spelling)
        return self.objects.get(name)

    def has_checkpoint(self, name: str) -> bool:
        """A policy without its checkpoint counts too, so that resuming fails and does not start over it."""
        return (self.folder / name).exists() or (self.folder / POLICY_FILE).exists()

    def check_checkpoint(self, rules: Rules, shape: Mapping[str, Any]) -> None:
        """Refuse a checkpoint that was made with other rules or settings than the run has now."""
        if rules != self.rules:
            raise InputError(f"the checkpoint in {self.folder} has other rules than the run ({self.rules})")
        for name, found in shape.items():
            if found != (wanted := getattr(self.settings, name)):
                raise InputError(f"the checkpoint has {name} {found}, but {RUN_FILE} says {wanted}. Change that back")

    def share_done(self, progress: Progress) -> float:
        minutes = self.settings.minutes
        return min(1.0, progress.seconds / (60 * minutes) if minutes else progress.steps / self.settings.steps)

    def about(self, progress: Progress) -> dict[str, Any]:
        """The record that goes into both the policy and run.json."""
        return {
            "method": self.settings.method,
            "steps": progress.steps,
            "earlier_steps": progress.earlier_steps,
            "met": self.met,
            "starts": list(self.starts),
            "settings": self.settings.to_dict(),
            "versions": versions(*self.settings.libraries.values()),
        }

    def write(self, progress: Progress) -> None:
        state: dict[str, Any] = {"finished": self.share_done(progress) >= 1, "seconds": round(progress.seconds, 1)}
        state["notes"] = (
            [change_of_learner(progress.earlier_steps)] if 0 < progress.earlier_steps < progress.steps else []
        )
        header = {"format": "twod-run", "version": RUN_VERSION, "rules": self.rules.to_dict()}
        write_json(self.folder / RUN_FILE, {**header, **state, **self.about(progress)})


def refuse_existing_run(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder")
    if any((folder / name).exists() for name in _RUN_FILES):
        raise InputError(f"{folder} already holds a run. Choose another --out, or go on with: --resume {folder}")


@contextlib.contextmanager
def undone_if_nothing_is_learned(folder: Path, is_new: bool) -> Iterator[None]:
    """Take back a run that a user's mistake ends before its first checkpoint, so that the command can be run again."""
    logs = folder / TENSORBOARD_FOLDER
    theirs = set(logs.glob("*"))
    try:
        yield
    except InputError:
        if not any((folder / name).exists() for name in CHECKPOINTS):
            with contextlib.suppress(OSError):  # Whatever else is in the folder stays, and the folder with it.
                for file in (*(folder / name for name in _RUN_FILES), *set(logs.glob("*")) - theirs):
                    file.unlink(missing_ok=True)
                if logs.exists():
                    logs.rmdir()
                if is_new:
                    (folder / _LOCK_FILE).unlink()
                    folder.rmdir()
        raise


def fresh_folder(rules: Rules, seed: int) -> Path:
    """Make a folder in ./runs that nobody else has."""
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{rules.num_players}p-seed{seed}"
    RUNS_FOLDER.mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        folder = RUNS_FOLDER / (stem if attempt == 1 else f"{stem}-{attempt}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. The system frees it when its holder dies, however that happens."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK_FILE).acquire(timeout=0)
    except filelock.Timeout:
        raise RunBusyError(f"{folder} is in use by another process. Wait for it, or stop it") from None
    with lock:
        for left_over in folder.glob(".*.partial"):
            left_over.unlink()
        yield
