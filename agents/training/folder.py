"""Writing a run folder, which one process at a time may do."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from twod_env import InputError, Rules

from ..storage.run_folder import (
    CHECKPOINTS,
    CURVE_FILE,
    CURVE_PICTURE,
    METRICS_FILE,
    POLICY_FILE,
    RUN_FILE,
    RUNS_FOLDER,
    TENSORBOARD_FOLDER,
)

_RUN_FILES = (RUN_FILE, *CHECKPOINTS, POLICY_FILE, CURVE_FILE, CURVE_PICTURE, METRICS_FILE)
_LOCK_FILE = ".lock"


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
def locked(folder: Path, patience: float = 0) -> Iterator[None]:
    """Hold the folder's lock. The system frees it when its holder dies, however that happens."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK_FILE).acquire(timeout=patience)
    except filelock.Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it, or stop it") from None
    with lock:
        for left_over in folder.glob(".*.partial"):
            left_over.unlink()
        yield
