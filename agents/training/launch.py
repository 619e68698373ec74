"""Starting and resuming runs. What can be checked is checked before anything is written."""

import dataclasses
import importlib.util
import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, need_extra
from twod_env.game import Agent
from twod_env.records import PathLike, user_path

from ..loading.specs import Loader, is_code, own_names, portable_spelling, shipped_name, starts_of
from ..players.capabilities import weights_of
from ..players.code import anchored, names_code, parts_of, refuse_while_importing, spelling_of
from ..storage.migrations import upgraded_run, was_a_default
from ..storage.run_folder import RUN_FILE, read_run
from .folder import Progress, Run, fresh_folder, locked, refuse_existing_run, undone_if_nothing_is_learned
from .options import AGENT_SETTINGS, CHANGEABLE, CODE_SETTINGS, CommonSettings, flag_of
from .settings import DEFAULT_METHOD, settings_for
from .stopping import Stopper, catching_signals


@dataclasses.dataclass(frozen=True)
class TrainResult:
    """Where a run is and how far it came.

    Attributes:
        folder: The run's folder.
        steps: Those learned so far.
        seconds: Of learning alone, without the curve and the checkpoints.
        finished: It reached its steps or minutes.
        stopped_by: The signal that ended it early, if one did. A callback that returns False counts as SIGINT.
        agent: As it was saved, for `evaluate` and the like. It needs no `trust_code`.
    """

    folder: Path
    steps: int
    seconds: float
    finished: bool
    stopped_by: int | None = None
    agent: Agent | None = dataclasses.field(default=None, compare=False, repr=False)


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
        learner: A subclass of `PPO`, or what `--learner` takes.
        callback: Gets a flat dict of numbers after each update. If it returns False, the run saves and stops. The
            dict has `steps` and `seconds`, at a point of the curve `win_share/OPPONENT` and `gap`, and the numbers
            that the method's settings list.
        trust_code: Let a run that is named as `init` or as an opponent import its own network.

    Raises:
        InputError: The settings do not fit the rules, `out` holds a run, your code fails, or training diverges.
    """
    settings = settings or settings_for(DEFAULT_METHOD, {})
    if not isinstance(settings, CommonSettings):
        raise InputError(f"settings must be those of a method, such as Settings(), not {brief(settings)}")
    code = {"network": network, "learner": learner, "callback": callback}
    spellings, objects = _spelled({name: value for name, value in code.items() if value is not None})
    settings = settings_for(settings.method, vars(settings) | spellings)
    return start(plan(rules, settings, spellings, Loader(trust_code), objects), out, progress)


def start(run: Run, out: PathLike | None, progress: bool) -> TrainResult:
    refuse_while_importing()
    is_new = out is None or not user_path(out).exists()
    run = dataclasses.replace(run, folder=fresh_folder(run.rules, run.settings.seed) if out is None else user_path(out))
    refuse_existing_run(run.folder)
    with catching_signals() as stopper, locked(run.folder):
        refuse_existing_run(run.folder)  # Another process may have been quicker.
        with undone_if_nothing_is_learned(run.folder, is_new):
            run.write(Progress())
            return _go(run, progress, stopper)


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
        InputError: The run is damaged or in use, another setting would change, or its code is not trusted.
    """
    refuse_while_importing()
    run = saved_run(user_path(folder))
    if "steps" in changes:
        changes.setdefault("minutes", 0)
    changes, objects = _spelled(changes)
    settings = anchored_settings(settings_for(run.settings.method, vars(run.settings) | changes))
    for name, was in vars(anchored_settings(run.settings)).items():
        flag, now = flag_of(name), getattr(settings, name)
        if name not in CHANGEABLE and name in changes and _wherever_it_is(name, now) != _wherever_it_is(name, was):
            raise InputError(f"{folder} was started with {flag} {was!r}, which cannot change. Drop {flag}")
    # Judged as they will be loaded, since resolving a path can turn it into the name of code.
    if not trust_code and (
        untrusted := {name: code for name, code in code_in(settings).items() if name not in changes}
    ):
        again = " ".join(f"{flag_of(name)} {code}" for name, code in untrusted.items())
        raise InputError(f"{folder} uses Python code. To run it, add --trust-code (trust_code=True), or: {again}")
    run = dataclasses.replace(run, settings=settings.settled(run.rules), loader=Loader(trust_code), objects=objects)
    _check(run)
    with catching_signals() as stopper, locked(run.folder):
        return _go(run, progress, stopper)


def saved_run(folder: Path) -> Run:
    record = read_run(folder)
    try:
        record = upgraded_run(record)
        settings = settings_for(record["method"], record["settings"])
        return Run(folder, Rules.from_dict(record["rules"]), settings, list(record["met"]), starts=starts_of(record))
    except (KeyError, TypeError, InputError) as error:
        raise InputError(f"{folder / RUN_FILE} is damaged: {error}") from None


def code_in(settings: CommonSettings) -> dict[str, str]:
    """The settings that name Python code, each as its flag would take it."""
    fields = vars(settings)
    found = {name: " ".join(fields[name]) for name in AGENT_SETTINGS if any(map(is_code, fields.get(name, ())))}
    return found | {name: fields[name] for name in CODE_SETTINGS if names_code(fields.get(name, ""))}


def _spelled(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings as a run records them, and the objects among them. A callback object belongs to one call alone."""
    objects = {name: given[name] for name in CODE_SETTINGS if not isinstance(given.get(name, ""), str)}
    return {**given, **{name: "" if name == "callback" else spelling_of(objects[name]) for name in objects}}, objects


def _wherever_it_is(name: str, value: Any) -> Any:
    """A class may move to another file."""
    return parts_of(value)[1:] if name in CODE_SETTINGS and names_code(value) else value


def plan(
    rules: Rules | None,
    settings: CommonSettings,
    given: Collection[str] = (),
    loader: Loader | None = None,
    objects: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Run:
    """The run that these arguments describe, checked, and as yet without a folder.

    `given` names the settings that the user spelled out, since one that repeats its default cannot be told otherwise.
    `changes` are fields of the rules.
    """
    loader, was_sized = loader or Loader(), "num_players" in changes or (rules or Rules()).num_players != 2
    rules = loader.rules_for(rules, settings.agents_met, **changes)
    rules = rules_among(settings, rules, was_sized)
    spelled = anchored_settings(settings)
    met, starts = own_names(spelled.whom_it_meets(), settings.tables(rules)), []
    if settings.init:
        first = None if is_code(settings.init) else loader.load(settings.init, rules)
        shape = settings.shape_of(first)
        for name, value in shape.items():
            chosen = getattr(spelled, name)
            is_default = chosen == getattr(type(settings), name) or was_a_default(settings.method, name, chosen)
            if chosen != value and (name in given or not is_default):
                raise InputError(f"--init brings its own network, with --{name} {value}. Drop --{name}")
        settings = settings.changed(**shape)
        met = list(dict.fromkeys([*map(str, weights_of(first).training.get("met", ["unknown"])), *met]))
        starts = [*own_names([spelled.init], [rules]), *map(shipped_name, starts_of(weights_of(first).training))]
    run = Run(Path(), rules, settings.settled(rules), met, loader, dict(objects or {}), starts)
    _check(run)
    return dataclasses.replace(run, settings=anchored_settings(run.settings))


def rules_among(settings: CommonSettings, rules: Rules, was_sized: bool) -> Rules:
    """A run's own table, at which its curve is measured: the one that the user sized, or else its smallest."""
    if rules in (tables := settings.tables(rules)):
        return rules
    if was_sized:
        raise InputError(f"{rules.num_players} players are not among the --table-sizes. Drop one of the two")
    return tables[0]


def anchored_settings(settings: CommonSettings) -> CommonSettings:
    """The same settings, with agents and code named so that they are found from any working folder."""
    fields = dict(vars(settings))
    for name in fields.keys() & AGENT_SETTINGS:
        fields[name] = tuple(map(portable_spelling, fields[name]))
    for name in fields.keys() & CODE_SETTINGS:
        fields[name] = anchored(fields[name]) if names_code(fields[name]) else fields[name]
    if fields.get("init"):
        fields["init"] = portable_spelling(fields["init"])
    return settings.from_dict(fields)


def _check(run: Run) -> None:
    settings = run.settings
    for module in (*settings.libraries, "tensorboard", "matplotlib"):
        if importlib.util.find_spec(module) is None:
            need_extra("train", module)
    for rules in settings.tables(run.rules):
        for agent in getattr(settings, "opponent", ()):
            run.agent(agent, rules)
        settings.check(rules)
    for agent in settings.curve_against:
        run.agent(agent)
    check_code(run)


def check_code(run: Run) -> None:
    """Import the user's code, and refuse what cannot serve."""
    if (callback := run.code("callback")) is not None:
        try:
            inspect.signature(callback).bind({})
        except TypeError:
            named = run.settings.callback or brief(callback)
            raise InputError(f"the callback {named} must be a function of one argument, a dict of numbers") from None
        except ValueError:  # Compiled code need not tell its signature.
            pass
    if any(run.code(name) is not None for name in CODE_SETTINGS if name != "callback"):
        _method_of(run).check_code(run)


def _method_of(run: Run) -> Any:
    """Imported only now, since it may bring torch."""
    return importlib.import_module(f".{run.settings.method}.learner", __package__)


def _go(run: Run, show: bool, stopper: Stopper) -> TrainResult:
    from .loop import learn

    done, agent = learn(run, _method_of(run).open_learner, show, stopper)
    finished, agent.name = run.share_done(done) >= 1, str(run.folder)
    return TrainResult(run.folder, done.steps, done.seconds, finished, None if finished else stopper.caught, agent)
