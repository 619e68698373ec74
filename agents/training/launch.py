"""Starting and resuming runs. One process at a time writes a run's folder, and only once the run has been planned."""

import dataclasses
from collections.abc import Callable
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief
from twod_env.game import checked_rules
from twod_env.notes import warn
from twod_env.records import PathLike, user_path

from ..output.signals import Signals, catching_signals, delaying_signals
from ..usercode.code import refuse_while_loading
from .common_settings import CommonSettings
from .folders import locked, new_run_folder, refuse_existing_run, undone_if_nothing_is_learned
from .given import Given
from .loop import TrainResult, learn
from .planning import plan_run
from .resolver import Resolver
from .resuming import plan_resumed_run
from .run import Run
from .setting_fields import options_of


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
    """Train a new agent.

    Ctrl-C, SIGTERM and SIGHUP save a checkpoint and then stop the program: Ctrl-C by `KeyboardInterrupt`, and the other
    two by `SystemExit`. If the program has its own handler for the signal, that handler is called instead.

    Args:
        rules: By default the rules that `settings.init` or the opponents were trained on, else `Rules()`.
        settings: A `Settings` for our PPO, an `Sb3Settings` or a `LookaheadSettings`. The class chooses the method of
            training. By default `Settings()`.
        out: The run's folder. By default a new one in ./runs.
        progress: Print the learning curve, and show a bar on a terminal.
        network: A class of `torch.nn.Module`, or what `--network` takes. The class is called with the rules, and
            maps batch x features to two or three tensors. `logits` is batch x actions, unmasked. `values` is
            batch x seats, from the observer on: logits of the win shares, or rewards if `gamma` is below 1, or
            hundreds of points with `reward="points"`. The optional `luck` is batch x seats x 27: what each outcome
            of a throw would add to `values`, for the 21 rolls from 1-1, 1-2 to 6-6 and then the 6 rerolls.
            In a run with a `history`, a class that has a parameter of that name is also called with it.
        learner: A subclass of `PPO`, or what `--learner` takes. `settings` may be of its `settings_class`.
        callback: Gets a flat dict of numbers after each update. If it returns False, the run saves and stops. The
            dict has `steps` and `seconds`, at a point of the curve `win_share/OPPONENT`, `gap` and the ends of the
            gap's 95% interval, `gap_low` and `gap_high`, and the numbers that the method's settings list.
        trust_code: Let a run that is named as `init` or as an opponent import its own network.

    Raises:
        InputError: The settings do not fit the rules, `out` holds a run, your code fails, or training diverges.
    """
    if not isinstance(settings, CommonSettings | None):
        raise InputError(f"settings must be those of a method, such as Settings(), not {brief(settings)}")
    values: dict[str, Any] = {}
    if settings is not None:
        values["method"] = settings.method
        values |= settings.field_values()
    if rules is not None:
        values |= dataclasses.asdict(checked_rules(rules))
    values |= _without_unset({"network": network, "learner": learner, "callback": callback})
    refuse_while_loading()
    given = Given.from_values(values)
    if settings is not None:
        given = _without_idle_defaults(given, settings)
    run = plan_run(given, Resolver(trust_code))
    with delaying_signals() as signals:
        result = _start(run, out, signals, progress)
        _note_if_stopped(result)
    return result


def resume(folder: PathLike, *, progress: bool = True, trust_code: bool = False, **changes: Any) -> TrainResult:
    """Go on from a run's last checkpoint, with its optimiser and schedule and new dice.

    A signal saves the run and then stops the program, as in `train`.

    Args:
        folder: The run's folder.
        progress: Print the learning curve, and show a bar on a terminal.
        trust_code: Let the folder choose what is imported. Without it, a `network`, `learner`, `callback` or agent
            that is Python code must be given again.
        **changes: A new total of `steps` or `minutes`, or new values of `device`, `threads`, `checkpoint_seconds`,
            `keep_every`, `curve_every`, `curve_games` and `callback`. If the run's callback was given as an object,
            give it again, or drop it with `callback=None`.

    Raises:
        InputError: The run is damaged or in use, another setting would change, the total is below what is done, or
            its code is not trusted. Or its network, learner or opponent has changed, and is not given again. Or
            its callback was an object, and is neither given again nor dropped.
    """
    refuse_while_loading()
    if "callback" in changes and changes["callback"] is None:
        changes["callback"] = ""  # Empty text unsets a setting.
    given = Given.from_values(_without_unset(changes))
    run = plan_resumed_run(user_path(folder), given, Resolver(trust_code))
    with delaying_signals() as signals, locked(run.folder):
        result = learn(run, signals, progress)
        _note_if_stopped(result)
    return result


def _without_unset(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _without_idle_defaults(given: Given, settings: CommonSettings) -> Given:
    """Leave out the idle settings whose values are only the defaults of a user's class, and so were not asked for."""
    options = options_of(type(settings))
    defaulted = []
    for name, value in settings.field_values().items():
        if value is not None and options[name].may_be_unset and value == options[name].default:
            defaulted.append(name)
    if not defaulted:
        return given
    idle = settings.changed(**given.settings).idle_settings()  # A network that was given apart may make some idle.
    dropped = idle.keys() & defaulted
    asked_for = {name: value for name, value in given.settings.items() if name not in dropped}
    return dataclasses.replace(given, settings=asked_for)


def _note_if_stopped(result: TrainResult) -> None:
    if result.stopped_by is not None:
        warn(f"{result.folder} was stopped and saved at step {result.steps:,}. To go on with it, use resume()")


def start_run(run: Run, out: PathLike | None, *, show_progress: bool = True) -> TrainResult:
    """Train a planned run from its beginning, in the folder `out` or else in a new one in ./runs.

    A signal saves the run and returns, so the caller must look at the result's `stopped_by`.
    """
    with catching_signals() as signals:
        return _start(run, out, signals, show_progress)


def _start(run: Run, out: PathLike | None, signals: Signals, show_progress: bool) -> TrainResult:
    if out is None:
        folder = new_run_folder(run.rules, run.settings.seed)
        is_new_folder = True
    else:
        folder = user_path(out)
        is_new_folder = not folder.exists()
    refuse_existing_run(folder)
    with locked(folder):
        refuse_existing_run(folder)  # Another process may have been quicker.
        with undone_if_nothing_is_learned(folder, is_new_folder):
            return learn(dataclasses.replace(run, folder=folder), signals, show_progress)


def continue_run(run: Run, *, show_progress: bool = True, wait_seconds: float = 0) -> TrainResult:
    """Train a planned run from its last checkpoint. Wait up to `wait_seconds` for another process to leave it."""
    with locked(run.folder, wait_seconds), catching_signals() as signals:
        return learn(run, signals, show_progress)
