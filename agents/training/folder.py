"""Writing a run folder, which one process at a time may do."""

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from twod_env import InputError, Rules
from twod_env.checks import whole_number
from twod_env.game import Agent
from twod_env.records import write_json

from ..loading import Loader
from ..runs import (
    CURVE_FILE,
    CURVE_PICTURE,
    LOOKAHEAD_CHECKPOINT,
    MODEL_FILE,
    POLICY_FILE,
    RUN_FILE,
    RUN_VERSION,
    RUNS_FOLDER,
    read_run,
    versions,
)
from .settings import FIRST_DEFAULTS, CommonSettings, settings_for

_RUN_FILES = (RUN_FILE, MODEL_FILE, LOOKAHEAD_CHECKPOINT, POLICY_FILE, CURVE_FILE, CURVE_PICTURE)


class RunBusyError(InputError):
    """Another process is writing the run."""


@dataclasses.dataclass
class Progress:
    """How far a run has come. `seconds` counts learning alone, without the curve and the checkpoints."""

    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    curve: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        whole_number("its step count", self.steps, 0)


@dataclasses.dataclass(frozen=True)
class Run:
    """What a run is to do. `met` names everyone that its weights have trained against."""

    folder: Path
    rules: Rules
    settings: CommonSettings
    met: list[str]
    loader: Loader = dataclasses.field(default_factory=Loader, compare=False)

    @classmethod
    def read(cls, folder: Path) -> "Run":
        data = read_run(folder)
        try:
            if data["version"] == 1:
                data |= {"method": "ppo", "settings": {**FIRST_DEFAULTS, **data["settings"]}}
            return cls(
                folder,
                Rules.from_dict(data["rules"]),
                settings_for(data["method"], data["settings"]),
                list(data["met"]),
            )
        except (KeyError, TypeError, InputError) as error:
            raise InputError(f"{folder / RUN_FILE} is damaged: {error}") from None

    def agent(self, spelling: str) -> Agent:
        return self.loader.load(spelling, self.rules)

    def has_checkpoint(self, name: str) -> bool:
        """A policy without its checkpoint counts too, so that resuming fails and does not start over it."""
        return (self.folder / name).exists() or (self.folder / POLICY_FILE).exists()

    def check_rules_of_checkpoint(self, rules: Rules) -> None:
        if rules != self.rules:
            raise InputError(f"the checkpoint in {self.folder} has other rules than the run ({self.rules})")

    def check_setting_of_checkpoint(self, name: str, found: object) -> None:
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
            "met": self.met,
            "settings": self.settings.to_dict(),
            "versions": versions(*self.settings.libraries),
        }

    def write(self, progress: Progress) -> None:
        state = {"finished": self.share_done(progress) >= 1, "seconds": round(progress.seconds, 1)}
        header = {"format": "twod-run", "version": RUN_VERSION, "rules": self.rules.to_dict()}
        write_json(self.folder / RUN_FILE, {**header, **state, **self.about(progress)})


def refuse_existing_run(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder")
    if any((folder / name).exists() for name in _RUN_FILES):
        raise InputError(f"{folder} already holds a run. Choose another --out, or go on with: --resume {folder}")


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
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise RunBusyError(f"{folder} is in use by another process. Wait for it, or stop it") from None
    with lock:
        for left_over in folder.glob(".*.partial"):
            left_over.unlink()
        yield
