"""From what a user gave to the run that it describes. `train`, `resume` and sweeps all take this one step."""

import dataclasses
import importlib
import importlib.util
import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining, need_extra
from twod_env.game import Agent

from ..loading.checkpoints import found_again
from ..loading.code import Code, spelling_of
from ..loading.specs import Checkpoint, FromCode, Spec, load, parse, rules_for
from ..players.capabilities import training_of
from ..storage.records import RunRecord, without_folders
from ..storage.run_folder import RUN_FILE, read_run
from .options import AGENT_SETTINGS, CODE_SETTINGS, INCIDENTAL, CommonSettings, flag_of
from .run import Run, spellings_in
from .settings import DEFAULT_METHOD, settings_for

RULE_NAMES = tuple(vars(Rules()))


class Planner:
    """Resolves runs. `given` is by the names of `method`, the fields of `Rules` and the settings, and omits the unset.

    A network, a learner and a callback may be given as objects.
    """

    def __init__(self, trust_code: bool = False) -> None:
        self._trust_code, self._specs = trust_code, dict[str, Spec]()

    def new(self, given: Mapping[str, Any], usual: Mapping[str, Any] | None = None, strict: bool = True) -> Run:
        """A run that is as yet without a folder. `usual` replaces our defaults.

        A setting that could do nothing is refused, or without `strict` left unset.
        """
        method, changes, fields, objects = _split(given, DEFAULT_METHOD)
        unless_set = {name: value for name, value in (usual or {}).items() if value not in (None, "")}
        always_set = [name for name, value in vars(settings_for(method, {})).items() if value is not None]
        defaults = {name: unless_set[name] for name in always_set if name in unless_set}
        settings = self._with_specs(settings_for(method, defaults | fields))
        run = Run(Path(), Rules(), settings, self._specs, objects=objects)
        rules = rules_for(run.named("init", "opponent"), **changes)
        if rules not in (tables := settings.tables(rules)):
            if "num_players" in changes:
                raise InputError(f"{rules.num_players} players are not among the --table-sizes. Drop one of the two")
            rules = tables[0]
        met, starts, notes = [], [], []
        for start in run.named("init"):
            agent = None if isinstance(start, FromCode) else load(start, rules)
            settings = self._with_specs(_shaped_by(agent, settings))
            training = training_of(agent)
            met, notes = [*map(str, training.get("met", ["unknown"]))], training.get("notes", [])
            starts = [start.own_name(rules), *starts_of(training, rules)]
        for name, reason in settings.idle().items():
            if strict and fields.get(name) is not None:
                raise InputError(f"{flag_of(name)} can do nothing, since {reason}. Drop it")
        run = Run(Path(), rules, settings.settled(rules, unless_set), self._specs, met, starts, notes, objects=objects)
        return _checked(run, run.named("init"))

    def resumed(self, folder: Path, given: Mapping[str, Any]) -> Run:
        record, given = read_run(folder), {name: value for name, value in given.items() if value is not None}
        rules, before = settings_in(record, folder)
        method, changes, fields, objects = _split(given, before.method)
        if method != before.method:
            raise InputError(f"{folder} is a run of --method {before.method}, which cannot change. Drop --method")
        if Rules.from_dict(vars(rules) | changes) != rules:
            raise InputError(f"{folder} is a run of {rules}, which cannot change. Drop the rule flags")
        total = dict.fromkeys(["steps", "minutes"]) if fields.get("steps") or fields.get("minutes") else {}
        settings = self._with_specs(settings_for(method, vars(before) | total | fields))
        for name in fields.keys() - {"steps", "minutes", *INCIDENTAL}:
            if _wherever_it_is(name, getattr(settings, name)) != _wherever_it_is(name, was := getattr(before, name)):
                flag = flag_of(name)
                raise InputError(f"{folder} was started with {flag} {was!r}, which cannot change. Drop {flag}")
        for name, done in (("steps", record.steps), ("minutes", record.seconds / 60)):
            if (wanted := getattr(settings, name)) not in (None, getattr(before, name)) and wanted < done:
                raise InputError(f"--{name} is the run's total, and {folder} has done {done:,g} already. Give more")

        run = Run(folder, rules, settings, self._specs, record.met, record.starts, [*record.notes], record.inputs)
        self._refuse_untrusted(run, given)
        for name in CODE_SETTINGS:
            for spec in run.named(name) if name not in given else ():
                assert isinstance(spec, FromCode)
                settings = self._with_specs(settings.changed(**{name: str(found_again(spec.code, folder))}))
        run = _checked(dataclasses.replace(run, settings=settings, objects=objects), [])
        notes = [*run.notes]
        for name in ("network", "learner", "opponent"):
            for was, now in zip(spellings_in(before, name), spellings_in(settings, name), strict=True):
                if was in record.inputs and record.inputs[was] != run.inputs.get(now, record.inputs[was]):
                    if name not in given:
                        again = f"To go on with it as it is now, name it again with {flag_of(name)}"
                        raise InputError(f"{now} has changed since {folder} began with it. {again}")
                    notes.append(f"its {name} {without_folders(now)} was changed at step {record.steps:,}")
        return dataclasses.replace(run, notes=notes)

    def _refuse_untrusted(self, run: Run, given: Mapping[str, Any]) -> None:
        untrusted = [name for name in code_in(run) if name not in given]
        if untrusted and not self._trust_code:
            again = " ".join(f"{flag_of(name)} {' '.join(map(str, run.named(name)))}" for name in untrusted)
            raise InputError(
                f"{run.folder} uses Python code. To run it, add --trust-code (trust_code=True), or: {again}"
            )

    def _with_specs(self, settings: CommonSettings) -> CommonSettings:
        """The same settings, with each agent and each piece of code spelled as its spec is."""
        changes: dict[str, Any] = {}
        for name in ("init", *AGENT_SETTINGS, *CODE_SETTINGS):
            specs = [self._specs.get(each) or parse(each, self._trust_code) for each in spellings_in(settings, name)]
            spelled = [str(self._specs.setdefault(str(spec), spec)) for spec in specs]
            changes |= {name: spelled if name in AGENT_SETTINGS else spelled[0]} if spelled else {}
        return settings.changed(**changes)


def settings_in(record: RunRecord, folder: Path) -> tuple[Rules, CommonSettings]:
    with explaining(f"{folder / RUN_FILE} is damaged"):
        rules = Rules.from_dict(record.rules)
        return rules, settings_for(record.method, record.settings).settled(rules)


def code_in(run: Run) -> list[str]:
    """The settings that name Python code."""
    names = (*AGENT_SETTINGS, *CODE_SETTINGS)
    return [name for name in names if any(isinstance(spec, FromCode) for spec in run.named(name))]


def starts_of(training: Mapping[str, Any], rules: Rules, seen: tuple[str, ...] = ()) -> Iterator[str]:
    """Every agent that these weights descend from. One that is named by its whole path is asked for its own starts."""
    for name in map(str, training.get("starts") or ()):
        spec = parse(name) if Path(name).is_absolute() else None
        yield spec.own_name(rules) if spec else name
        if isinstance(spec, Checkpoint) and name not in seen:
            try:
                further = training_of(spec.trained)
            except (InputError, ImportError, OSError):
                continue
            yield from starts_of(further, rules, (*seen, name))


def _split(given: Mapping[str, Any], method: str) -> tuple[str, dict[str, Any], dict[str, Any], dict[str, Any]]:
    """The method, the rules, the settings as a run records them, and the objects among those."""
    fields = dict(given)
    changes = {name: fields.pop(name) for name in RULE_NAMES if name in fields}
    objects = {name: fields[name] for name in CODE_SETTINGS if not isinstance(fields.get(name), str | None)}
    # A callback that is an object belongs to one call alone.
    fields |= {name: "" if name == "callback" else spelling_of(thing) for name, thing in objects.items()}
    return fields.pop("method", method), changes, fields, objects


def _shaped_by(start: Agent | None, settings: CommonSettings) -> CommonSettings:
    shape = settings.shape_of(start)
    for name, value in shape.items():
        chosen = getattr(settings, name)
        if chosen is not None and _wherever_it_is(name, chosen) != _wherever_it_is(name, value):
            raise InputError(f"--init brings its own network, with --{name} {value}. Drop --{name}")
    return settings.changed(**{name: getattr(settings, name) or value for name, value in shape.items()})


def _wherever_it_is(name: str, value: Any) -> Any:
    """A file may move to another folder, and a class to another file."""
    if name in CODE_SETTINGS and value and (code := Code.parse(value)):
        return code.name, code.call
    return without_folders(value)


def _checked(run: Run, starts: list[Spec]) -> Run:
    """Load all that the run needs and refuse what cannot serve. Record whom it meets, and what it takes in."""
    settings = run.settings
    for module in (name.replace("-", "_") for name in (*settings.libraries, "tensorboard", "matplotlib")):
        if importlib.util.find_spec(module) is None:
            need_extra("train", module)
    met = [*run.met, *settings.whom_it_meets()]
    for rules in settings.tables(run.rules):
        for spec in run.named("opponent"):
            run.agent(str(spec), rules)
            met.append(spec.own_name(rules))
        settings.check(rules)
    for spelling in settings.curve_against:
        run.agent(spelling)
    files = [spec for name in ("network", "learner") for spec in run.named(name) if _has_files(spec, run, name)]
    _check_code(run)
    inputs = {str(spec): spec.digest() for spec in (*starts, *run.named(*AGENT_SETTINGS), *files)}
    return dataclasses.replace(run, met=[*dict.fromkeys(met)], inputs={**run.inputs, **inputs})


def _has_files(spec: Any, run: Run, name: str) -> bool:
    """A class that is given as itself may be from a notebook."""
    return name not in run.objects or isinstance(spec.code.where, Path)


def _check_code(run: Run) -> None:
    if (callback := run.code("callback")) is not None:
        try:
            inspect.signature(callback).bind({})
        except TypeError:
            named = run.settings.callback or brief(callback)
            raise InputError(f"the callback {named} must be a function of one argument, a dict of numbers") from None
        except ValueError:  # Compiled code need not tell its signature.
            pass
    if any(run.code(name) is not None for name in ("network", "learner")):
        with run.imports_of("network")():
            run.method().check_code(run)
