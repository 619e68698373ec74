"""Starting and resuming runs. One process at a time writes a folder, and only once all else is checked."""

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock

from twod_env import InputError, Rules
from twod_env.checks import brief
from twod_env.game import checked_rules
from twod_env.records import PathLike, user_path

from ..output.signals import catching_signals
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
from ..usercode.code import refuse_while_loading
from .loop import TrainResult, learn
from .options import CommonSettings
from .planning import Planner
from .run import Run

_RUN_FILES = (RUN_FILE, *CHECKPOINTS, POLICY_FILE, CURVE_FILE, CURVE_PICTURE, METRICS_FILE)
_LOCK_FILE = ".lock"


def train(
    rules: Rules | None = None,
    settings: CommonSettings | None = None,
    out: PathLike | None = None,
    *,
    progress: bool = True,
    network: type | str | None = None,
    learner: type | str | None = None,
    callback: Callable[[dict[str, float]], object] | str | None = None,
    trust_code: bool = False,
) -> TrainResult:
    """Train a new agent. Ctrl-C, SIGTERM and SIGHUP save a checkpoint and return.

    Args:
        rules: By default those that `settings.init` or the opponents were trained on, else `Rules()`.
        settings: Their class chooses the method. By default `Settings()`.
        out: The run's folder. By default a new one in ./runs.
        progress: Print the learning curve, and show a bar on a terminal.
        network: A class of `torch.nn.Module`, or what `--network` takes. The class is called with the rules, and
            maps batch x features to two or three tensors. `logits` is batch x actions, unmasked. `values` is
            batch x seats, from the observer on: logits of the win shares, or rewards if `gamma` is below 1, or
            hundreds of points with `reward="points"`. The optional `luck` is batch x seats x 27: what each outcome
            of a throw would add to `values`, for the 21 rolls from 1-1, 1-2 to 6-6 and then the 6 rerolls.
        learner: A subclass of `PPO`, or what `--learner` takes. `settings` may be of its `settings_class`.
        callback: Gets a flat dict of numbers after each update. If it returns False, the run saves and stops. The
            dict has `steps` and `seconds`, at a point of the curve `win_share/OPPONENT` and `gap`, and the numbers
            that the method's settings list.
        trust_code: Let a run that is named as `init` or as an opponent import its own network.

    Raises:
        InputError: The settings do not fit the rules, `out` holds a run, your code fails, or training diverges.
    """
    if not isinstance(settings, CommonSettings | None):
        raise InputError(f"settings must be those of a method, such as Settings(), not {brief(settings)}")
    given = {"method": settings.method, **vars(settings)} if settings else {}
    given |= {} if rules is None else vars(checked_rules(rules))
    code = {"network": network, "learner": learner, "callback": callback}
    given |= {name: value for name, value in code.items() if value is not None}
    refuse_while_loading()
    return start(Planner(trust_code).new(given), out, progress)


def start(run: Run, out: PathLike | None, progress: bool = True) -> TrainResult:
    is_new = out is None or not user_path(out).exists()
    run = dataclasses.replace(run, folder=fresh_folder(run.rules, run.settings.seed) if out is None else user_path(out))
    refuse_existing_run(run.folder)
    with catching_signals() as signals, locked(run.folder):
        refuse_existing_run(run.folder)  # Another process may have been quicker.
        with undone_if_nothing_is_learned(run.folder, is_new):
            return learn(run, progress, signals)


def resume(folder: PathLike, *, progress: bool = True, trust_code: bool = False, **changes: Any) -> TrainResult:
    """Go on from a run's last checkpoint, with its optimiser and schedule and new dice.

    Args:
        folder: The run's folder.
        progress: Print the learning curve, and show a bar on a terminal.
        trust_code: Let the folder choose what is imported. Without it, a `network`, `learner`, `callback` or agent
            that is Python code must be given again.
        **changes: A new total of `steps` or `minutes`, or new values of `device`, `threads`, `checkpoint_seconds`,
            `keep_every`, `curve_every`, `curve_games` and `callback`.

    Raises:
        InputError: The run is damaged or in use, another setting would change, the total is below what is done, or
            its code is not trusted. Or its network, learner or opponent has changed, and is not given again.
    """
    refuse_while_loading()
    return go_on(Planner(trust_code).resumed(user_path(folder), changes), progress)


def go_on(run: Run, progress: bool = True, patience: float = 0) -> TrainResult:
    """`patience` is the seconds to wait for another process to let go of the folder."""
    with locked(run.folder, patience), catching_signals() as signals:
        return learn(run, progress, signals)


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
