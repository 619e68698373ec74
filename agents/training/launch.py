"""Starting and resuming runs. Everything is checked before anything is written, and before torch is loaded."""

import contextlib
import dataclasses
import importlib.util
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from twod_env import Rules
from twod_env.checks import fits_in_memory, need_extra, whole_number
from twod_env.envs.slots import checked_batch_size
from twod_env.files import PathLike, user_path
from twod_env.observation import observation_size

from ..loading import is_code, load, load_policy, portable_spelling, rules_for
from ..policy import check_players, hidden_widths
from ..runs import MODEL_FILE, POLICY_FILE
from .checkpoint import Progress, load_checkpoint
from .folder import Run, fresh_folder, locked, refuse_existing_run
from .opponents import whom_it_meets
from .settings import CHANGEABLE, Settings, flag_of

_AGENT_SETTINGS = ("opponent", "curve_against")


@dataclasses.dataclass(frozen=True)
class TrainResult:
    """Where a run is and how far it came. `stopped_by` is the signal that ended it early, if one did."""

    folder: Path
    steps: int
    seconds: float
    finished: bool
    stopped_by: int | None = None


def train(
    rules: Rules | None = None,
    settings: Settings | None = None,
    out: PathLike | None = None,
    *,
    progress: bool = True,
) -> TrainResult:
    """Train a new agent into the folder `out`, by default a new one in ./runs.

    Ctrl-C and SIGTERM save a checkpoint and return. `rules` default to those that `settings.init` or
    the opponents were trained on, else to `Rules()`.
    """
    run = plan(rules, settings or Settings(), Path() if out is None else user_path(out))
    if out is None:
        run = dataclasses.replace(run, folder=fresh_folder(run.rules, run.settings.seed))
    refuse_existing_run(run.folder)
    with _catching_signals() as caught, locked(run.folder):
        refuse_existing_run(run.folder)  # Another process may have been quicker.
        run.write(Progress())
        return _go(run, progress, caught)


def resume(folder: PathLike, *, progress: bool = True, **changes: Any) -> TrainResult:
    """Go on from a run's last checkpoint.

    `changes` may set a new total of `steps` or `minutes`, `device`, `threads`, `checkpoint_seconds`,
    `curve_every` and `curve_games`. Agents that are Python code must be named again, as they were at
    the start: a run folder never gets to choose what is imported.
    """
    run = Run.read(user_path(folder))
    if "steps" in changes:
        changes.setdefault("minutes", 0)
    settings = anchored_settings(Settings.from_dict({**vars(run.settings), **changes}))
    for name, was in vars(anchored_settings(run.settings)).items():
        flag = flag_of(name)
        if name not in CHANGEABLE and name in changes and getattr(settings, name) != was:
            raise ValueError(f"{folder} was started with {flag} {was!r}, which cannot change. Drop {flag}")
        # Judged as they will be loaded, since resolving a path can turn it into the name of code.
        if name in _AGENT_SETTINGS and name not in changes and any(map(is_code, agents := getattr(settings, name))):
            raise ValueError(f"{folder} uses Python code as an agent. To run it, add: {flag} {' '.join(agents)}")
    run = dataclasses.replace(run, settings=settings)
    _check(run)
    with _catching_signals() as caught, locked(run.folder):
        return _go(run, progress, caught)


def plan(rules: Rules | None, settings: Settings, folder: Path) -> Run:
    """The run that these arguments describe, checked."""
    rules = rules_for(rules, settings.agents_met)
    met = whom_it_meets(anchored_settings(settings))
    if settings.init:
        start = load_policy(settings.init)
        check_players(settings.init, start, rules)
        shape = {"hidden": tuple(hidden_widths(start.actor)), "activation": start.activation}
        for name, value in shape.items():
            if getattr(settings, name) not in (value, getattr(Settings, name)):
                raise ValueError(f"--init brings its own network, with --{name} {value}. Drop --{name}")
        settings = Settings.from_dict({**vars(settings), **shape})
        met = list(dict.fromkeys([*map(str, start.training.get("met", ["unknown"])), *met]))
    _check(Run(folder, rules, settings, met))
    return Run(folder, rules, anchored_settings(settings), met)


def anchored_settings(settings: Settings) -> Settings:
    """The same settings, with agents named so that they are found from any working folder."""
    agents: dict[str, Any] = {name: tuple(map(portable_spelling, getattr(settings, name))) for name in _AGENT_SETTINGS}
    return dataclasses.replace(settings, init=settings.init and portable_spelling(settings.init), **agents)


def _check(run: Run) -> None:
    settings, players = run.settings, run.rules.num_players
    for module in ("sb3_contrib", "tensorboard", "matplotlib"):
        if importlib.util.find_spec(module) is None:
            need_extra("train", module)
    for agent in (*settings.opponent, *settings.curve_against):
        load(agent, run.rules)
    checked_batch_size(settings.envs, run.rules)
    steps = settings.envs * (settings.rollout_steps + players)
    activations = 32 * min(steps, settings.batch_size) * sum(settings.hidden)
    fits_in_memory(f"a rollout of {steps:,} steps", steps * (12 * observation_size(players) + 200) + activations)
    if settings.device not in ("cpu", "auto"):
        try:
            need_extra("train", "torch").zeros(1, device=settings.device).item()
        except Exception as error:  # Each backend has its own way to be absent.
            raise ValueError(f"cannot use the device {settings.device!r}: {str(error).splitlines()[0]}") from None


@contextlib.contextmanager
def _catching_signals() -> Iterator[Callable[[], int | None]]:
    """Give a function that tells which signal, if any, has asked us to stop."""
    caught: list[int] = []
    before = {}
    if threading.current_thread() is threading.main_thread():
        before = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: caught[0] if caught else None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _go(run: Run, show: bool, caught: Callable[[], int | None]) -> TrainResult:
    checkpoint = None
    if (run.folder / MODEL_FILE).exists() or (run.folder / POLICY_FILE).exists():
        checkpoint = load_checkpoint(run.folder / MODEL_FILE)
        if checkpoint.policy.rules != run.rules:
            raise ValueError(f"the checkpoint in {run.folder} has other rules than the run ({run.rules})")
        whole_number("the checkpoint's step count", checkpoint.progress.steps, 0)
    from .loop import learn

    done = learn(run, checkpoint, show, lambda: caught() is not None)
    finished = run.share_done(done) >= 1
    return TrainResult(run.folder, done.steps, done.seconds, finished, None if finished else caught())
