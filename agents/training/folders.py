"""Making, locking and taking back the folder of a run."""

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
    KEPT_FOLDER,
    METRICS_FILE,
    POLICY_FILE,
    RUN_FILE,
    RUNS_FOLDER,
    TENSORBOARD_FOLDER,
)

_RUN_FILES = (RUN_FILE, *CHECKPOINTS, POLICY_FILE, CURVE_FILE, CURVE_PICTURE, METRICS_FILE)
_LOCK_FILE = ".lock"
_LOG_FILES = "events.out.tfevents.*"  # This is how TensorBoard names its files.
_SCRATCH_SUFFIX = f".{'[0-9a-f]' * 8}.partial"  # `replacing` writes NAME as .NAME.1a2b3c4d.partial first.


def new_run_folder(rules: Rules, seed: int) -> Path:
    """Make a folder in ./runs that no other run has, even one that starts in the same second."""
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{rules.num_players}p-seed{seed}"
    RUNS_FOLDER.mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        folder = RUNS_FOLDER / (stem if attempt == 1 else f"{stem}-{attempt}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def refuse_existing_run(folder: Path) -> None:
    """Refuse to start a run where a file is, or where any file of another run is."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder")
    has_kept_agents = any((folder / KEPT_FOLDER).glob("[0-9]*.safetensors"))
    if has_kept_agents or any((folder / name).exists() for name in _RUN_FILES):
        raise InputError(f"{folder} already holds a run. Choose another --out, or go on with: --resume {folder}")


@contextlib.contextmanager
def locked(folder: Path, wait_seconds: float = 0) -> Iterator[None]:
    """Hold the folder's lock, and delete the run's files that a killed process left half-written.

    The system frees the lock when its holder dies, however that happens.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK_FILE).acquire(timeout=wait_seconds)
    except filelock.Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it, or stop it") from None
    with lock:
        for name in _RUN_FILES:
            for half_written in folder.glob(f".{name}{_SCRATCH_SUFFIX}"):
                half_written.unlink()
        yield


@contextlib.contextmanager
def undone_if_nothing_is_learned(folder: Path, is_new_folder: bool) -> Iterator[None]:
    """Take back a run that a user's mistake ends before its first checkpoint, so that the command can be run again."""
    log_folder = folder / TENSORBOARD_FOLDER
    earlier_paths = set(log_folder.glob(_LOG_FILES))
    if log_folder.exists():
        earlier_paths.add(log_folder)
    try:
        yield
    except InputError:
        has_checkpoint = any((folder / name).exists() for name in CHECKPOINTS)
        if not has_checkpoint:
            with contextlib.suppress(OSError):  # Whatever else is in the folder stays, and the folder with it.
                _delete_run(folder, earlier_paths, is_new_folder)
        raise


def _delete_run(folder: Path, paths_to_keep: set[Path], is_new_folder: bool) -> None:
    for name in _RUN_FILES:
        (folder / name).unlink(missing_ok=True)
    log_folder = folder / TENSORBOARD_FOLDER
    for log in set(log_folder.glob(_LOG_FILES)) - paths_to_keep:
        log.unlink(missing_ok=True)
    if log_folder.exists() and log_folder not in paths_to_keep:
        log_folder.rmdir()
    if is_new_folder:
        (folder / _LOCK_FILE).unlink()
        folder.rmdir()
