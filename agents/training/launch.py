"""Starting and resuming runs. Everything is checked before anything is written, and before torch is loaded."""

import dataclasses
import importlib.util
import itertools
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any, cast

from twod_env import InputError, Rules
from twod_env.checks import explaining, fits_in_memory, need_extra
from twod_env.core import STATE, observation_size
from twod_env.envs import checked_batch_size
from twod_env.records import PathLike, user_path

from ..loading import Loader, is_code, portable_spelling
from ..lookahead.features import table_rows
from ..lookahead.network import most_jokers
from ..players.capabilities import check_searchable
from ..players.weights import MAX_CHECKPOINT_BYTES, hidden_widths
from .folder import Progress, Run, fresh_folder, locked, refuse_existing_run
from .settings import AGENT_SETTINGS, CHANGEABLE, CommonSettings, LookaheadSettings, Settings, flag_of, whom_it_meets
from .stopping import Stopper, catching_signals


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
    settings: CommonSettings | None = None,
    out: PathLike | None = None,
    *,
    progress: bool = True,
) -> TrainResult:
    """Train a new agent into the folder `out`, by default a new one in ./runs.

    `settings` choose the method: `Settings` for PPO, the default, or `LookaheadSettings`.
    Ctrl-C, SIGTERM and SIGHUP save a checkpoint and return. `rules` default to those that `settings.init` or
    the opponents were trained on, else to `Rules()`.
    """
    return start(plan(rules, settings or Settings()), out, progress)


def start(run: Run, out: PathLike | None, progress: bool) -> TrainResult:
    run = dataclasses.replace(run, folder=fresh_folder(run.rules, run.settings.seed) if out is None else user_path(out))
    refuse_existing_run(run.folder)
    with catching_signals() as stopper, locked(run.folder):
        refuse_existing_run(run.folder)  # Another process may have been quicker.
        run.write(Progress())
        return _go(run, progress, stopper)


def resume(folder: PathLike, *, progress: bool = True, **changes: Any) -> TrainResult:
    """Go on from a run's last checkpoint.

    `changes` may set a new total of `steps` or `minutes`, `device`, `threads`, `checkpoint_seconds`,
    `keep_every`, `curve_every` and `curve_games`. Agents that are Python code must be named again, as they were at
    the start: a run folder never gets to choose what is imported.
    """
    run = Run.read(user_path(folder))
    if "steps" in changes:
        changes.setdefault("minutes", 0)
    settings = anchored_settings(run.settings.from_dict({**vars(run.settings), **changes}))
    for name, was in vars(anchored_settings(run.settings)).items():
        flag = flag_of(name)
        if name not in CHANGEABLE and name in changes and getattr(settings, name) != was:
            raise InputError(f"{folder} was started with {flag} {was!r}, which cannot change. Drop {flag}")
        # Judged as they will be loaded, since resolving a path can turn it into the name of code.
        if name in AGENT_SETTINGS and name not in changes and any(map(is_code, agents := getattr(settings, name))):
            raise InputError(f"{folder} uses Python code as an agent. To run it, add: {flag} {' '.join(agents)}")
    run = dataclasses.replace(run, settings=settings)
    _check(run)
    with catching_signals() as stopper, locked(run.folder):
        return _go(run, progress, stopper)


def plan(rules: Rules | None, settings: CommonSettings, given: Collection[str] = (), **changes: Any) -> Run:
    """The run that these arguments describe, checked, and as yet without a folder.

    `given` names the settings that the user spelled out, since one that repeats its default cannot be told otherwise.
    """
    loader = Loader()
    rules = loader.rules_for(rules, settings.agents_met, **changes)
    met = whom_it_meets(anchored_settings(settings))
    if settings.init:
        shape, training = _starting_point(loader, settings, rules)
        for name, value in shape.items():
            chosen = getattr(settings, name)
            if chosen != value and (name in given or chosen != getattr(type(settings), name)):
                raise InputError(f"--init brings its own network, with --{name} {value}. Drop --{name}")
        settings = settings.from_dict({**vars(settings), **shape})
        met = list(dict.fromkeys([*map(str, training.get("met", ["unknown"])), *met]))
    _check(Run(Path(), rules, settings, met, loader))
    return Run(Path(), rules, anchored_settings(settings), met, loader)


def _starting_point(loader: Loader, settings: CommonSettings, rules: Rules) -> tuple[dict[str, Any], dict[str, Any]]:
    """The shape of the network that `--init` names, and its record of training."""
    part, kind = ("policy", "policy") if isinstance(settings, Settings) else ("network", "look-ahead agent")
    first = None if is_code(settings.init) else getattr(loader.load(settings.init, rules), part, None)
    if first is None:
        raise InputError(f"{settings.init} is not a trained {kind}")
    if isinstance(settings, Settings):
        if not first.critic:
            raise InputError(f"{settings.init} has no critic, so PPO cannot start from it")
        return {"hidden": tuple(hidden_widths(first.actor)), "activation": first.activation}, first.training
    return {"hidden": tuple(hidden_widths(first.layers))}, first.training


def anchored_settings(settings: CommonSettings) -> CommonSettings:
    """The same settings, with agents named so that they are found from any working folder."""
    fields = dict(vars(settings))
    for name in fields.keys() & AGENT_SETTINGS:
        fields[name] = tuple(map(portable_spelling, fields[name]))
    if fields.get("init"):
        fields["init"] = portable_spelling(fields["init"])
    return settings.from_dict(fields)


def _check(run: Run) -> None:
    settings = run.settings
    for module in (*["sb3_contrib"] * isinstance(settings, Settings), "tensorboard", "matplotlib"):
        if importlib.util.find_spec(module) is None:
            need_extra("train", module)
    for name in AGENT_SETTINGS:
        for agent in getattr(settings, name, ()):
            run.agent(agent)
    if isinstance(settings, LookaheadSettings):
        with explaining("use --method ppo, not lookahead"):
            check_searchable(run.rules)
        _check_lookahead(settings, run.rules.num_players)
    else:
        _check_ppo(run, cast(Settings, settings))


def _check_resumable(numbers: int, flags: str) -> None:
    if 4 * numbers > 0.99 * MAX_CHECKPOINT_BYTES:
        size = f"{4 * numbers / 1e9:.1f} GB"
        raise InputError(
            f"its checkpoint would take {size}, and none above the limit of 1 GB can be resumed. Lower {flags}"
        )


def _check_lookahead(settings: LookaheadSettings, players: int) -> None:
    if settings.jokers_ahead > most_jokers(players):
        raise InputError(f"with {players} players --jokers-ahead is at most {most_jokers(players)}")
    weights = sum(math.prod(pair) for pair in itertools.pairwise([2 * table_rows(players), *settings.hidden]))
    _check_resumable(3 * weights, "--hidden")  # Adam keeps two more numbers for each.
    work = 32 * weights + settings.batch_size * (12 * sum(settings.hidden) + 2000)
    fits_in_memory("this run", settings.memory * (STATE.itemsize + 4 * players) + work)


def _check_ppo(run: Run, settings: Settings) -> None:
    players = run.rules.num_players
    checked_batch_size(settings.envs, run.rules)
    widths = [observation_size(players), *settings.hidden, run.rules.num_actions]
    weights = 2 * sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(widths))
    updates = math.inf if settings.minutes else settings.steps / (settings.envs * settings.rollout_steps)
    pool = math.ceil(min(settings.pool_size, updates / settings.pool_every)) if settings.pool_share else 0
    _check_resumable((4 + pool) * weights, "--hidden" + " or --pool-size" * bool(pool))  # torch's, Adam's two, and ours
    steps = settings.envs * (settings.rollout_steps + players)
    activations = 32 * min(steps, settings.batch_size) * sum(settings.hidden)
    fits_in_memory(f"a rollout of {steps:,} steps", steps * (12 * observation_size(players) + 200) + activations)
    if settings.device not in ("cpu", "auto"):
        try:
            need_extra("train", "torch").zeros(1, device=settings.device).item()
        except Exception as error:  # Each backend has its own way to be absent.
            raise InputError(f"cannot use the device {settings.device!r}: {str(error).splitlines()[0]}") from None


def _go(run: Run, show: bool, stopper: Stopper) -> TrainResult:
    from .loop import learn

    # Only now, since PPO's brings torch.
    with importlib.import_module(f".{run.settings.method}.learner", __package__).open_learner(run) as learner:
        done = learn(run, learner, show, stopper)
    finished = run.share_done(done) >= 1
    return TrainResult(run.folder, done.steps, done.seconds, finished, None if finished else stopper.caught)
