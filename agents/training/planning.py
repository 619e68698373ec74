"""From what a user gave to the run that it describes. `train`, `resume` and sweeps all take this one step."""

import dataclasses
import importlib
import importlib.util
import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining, one_of
from twod_env.extras import need_extra
from twod_env.game import Agent

from ..loading.specs import FromCode, FromFile, Mixed, Spec, load, parse, rules_for
from ..storage.records import Progress, RunRecord, without_folders
from ..storage.run_folder import RUN_FILE, read_run
from ..usercode.code import Code, Program, found_again, spelling_of
from .options import AGENT_SETTINGS, CODE_SETTINGS, INCIDENTAL, CommonSettings, flag_of, options_of
from .run import Run, spellings_in
from .settings import DEFAULT_METHOD, METHODS, refuse_other_methods

RULE_NAMES = tuple(vars(Rules()))


class Planner:
    """Resolves runs. `given` is by the names of `method`, the fields of `Rules` and the settings, and omits the unset.

    A network, a learner and a callback may be given as objects.
    """

    def __init__(self, trust_code: bool = False) -> None:
        self._trust_code, self._specs, self._programs = trust_code, dict[str, Spec](), dict[object, Program]()

    def settings_class(self, method: str, learner: Any) -> type[CommonSettings]:
        """The method's, or that of the user's learner, whose file this runs."""
        kind = METHODS[one_of("method", method, METHODS)]
        if not learner or "learner" not in options_of(kind):
            return kind
        need_extra("train", "pytorch_optimizer")
        from .ppo.algorithm import PPO

        run = Run(Path(), Rules(), kind(), self._specs, programs=self._programs, objects={"learner": learner})
        if isinstance(learner, str):
            run = dataclasses.replace(run, settings=self._with_specs(kind.from_dict({"learner": learner})), objects={})
        if not (isinstance(found := run.code("learner"), type) and issubclass(found, PPO)):
            raise InputError(f"the learner {parse(learner).name} must be a subclass of twod_agents.training.PPO")
        own = found.settings_class
        with explaining(f"the settings_class of {found.__name__}"), run.imports_of("learner")():
            if not (isinstance(own, type) and issubclass(own, kind) and "__dataclass_fields__" in vars(own)):
                raise InputError("it must be a subclass of Settings, under @dataclass(frozen=True, kw_only=True)")
            for name in options_of(own).keys() & {*RULE_NAMES, "task", *dir(kind)} - options_of(kind).keys():
                raise InputError(f"the name {name} is taken. Choose another")
        return own

    def new(self, given: Mapping[str, Any], usual: Mapping[str, Any] | None = None, strict: bool = True) -> Run:
        """A run that is as yet without a folder. `usual` replaces our defaults, but not those of a user's learner.

        A setting that could do nothing is refused, or without `strict` left unset.
        """
        method, changes, fields, objects = _split(given, DEFAULT_METHOD)
        kind, ours = self.settings_class(method, given.get("learner")), METHODS[method]
        refuse_other_methods([method], fields.keys() - options_of(kind).keys())
        unless_set = {
            name: value
            for name, value in (usual or {}).items()
            if value not in (None, "") and getattr(kind, name, None) == getattr(ours, name, None)
        }
        defaults = {name: value for name, value in unless_set.items() if getattr(kind, name, None) is not None}
        settings = self._with_specs(kind.from_dict(defaults | fields))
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
            training = agent.training if agent else {}
            met, notes = [*map(str, training.get("met", ["unknown"]))], training.get("notes", [])
            starts = [start.own_name(rules), *starts_of(training, rules)]
        for name, reason in settings.idle().items():
            if strict and fields.get(name) is not None:
                raise InputError(f"{flag_of(name)} can do nothing, since {reason}. Drop it")
        run = Run(Path(), rules, settings.settled(rules, unless_set), self._specs, met, starts, [*notes])
        return _checked(dataclasses.replace(run, objects=objects, programs=self._programs), run.named("init"))

    def resumed(self, folder: Path, given: Mapping[str, Any]) -> Run:
        record, given = read_run(folder), {name: value for name, value in given.items() if value is not None}
        method, changes, fields, objects = _split(given, record.method)
        if method != record.method:
            raise InputError(f"{folder} is a run of --method {record.method}, which cannot change. Drop --method")
        moved = self._code_of(record, folder, given)
        kind = self.settings_class(method, given.get("learner", moved.get("learner")))
        rules, before = settings_in(record, folder, kind)
        if Rules.from_dict(vars(rules) | changes) != rules:
            raise InputError(f"{folder} is a run of {rules}, which cannot change. Drop the rule flags")
        refuse_other_methods([method], fields.keys() - options_of(kind).keys())
        total = dict.fromkeys(["steps", "minutes"]) if fields.get("steps") or fields.get("minutes") else {}
        settings = self._with_specs(kind.from_dict(vars(before) | moved | total | fields))
        for name in fields.keys() - {"steps", "minutes", *INCIDENTAL}:
            if _wherever_it_is(name, getattr(settings, name)) != _wherever_it_is(name, was := getattr(before, name)):
                flag = flag_of(name)
                raise InputError(f"{folder} was started with {flag} {was!r}, which cannot change. Drop {flag}")
        for name, done in (("steps", record.steps), ("minutes", record.seconds / 60)):
            if (wanted := getattr(settings, name)) not in (None, getattr(before, name)) and wanted < done:
                raise InputError(f"--{name} is the run's total, and {folder} has done {done:,g} already. Give more")

        run = Run(
            folder, rules, settings, self._specs, record.met, record.starts, record.notes, record.inputs, {*given}
        )
        run = _checked(dataclasses.replace(run, objects=objects, programs=self._programs), [])
        for name in ("network", "learner", "opponent"):
            for was, now in zip(spellings_in(before, name), spellings_in(settings, name), strict=True):
                if was in record.inputs and record.inputs[was] != run.inputs.get(now, record.inputs[was]):
                    if name not in given:
                        again = f"To go on with it as it is now, name it again with {flag_of(name)}"
                        raise InputError(f"{now} has changed since {folder} began with it. {again}")
                    run.notes.append(f"its {name} {without_folders(now)} was changed at step {record.steps:,}")
        if record.unsaved_callback and "callback" not in given and not run.record(Progress(record.steps)).finished:
            lost = f"it went on from step {record.steps:,} without its callback {record.unsaved_callback}"
            run.notes.append(f"{lost}, which was given as an object and not again")
        return run

    def _code_of(self, record: RunRecord, folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that name code and are not given again, with each file where it is now. That needs trust."""
        with explaining(f"{folder / RUN_FILE} is damaged"):
            kind = self.settings_class(record.method, None)
            named = {name: record.settings[name] for name in options_of(kind) if name in record.settings}
            run = Run(folder, Rules(), self._with_specs(kind.from_dict(named)), self._specs)
        names = [name for name in code_in(run) if name not in given]
        if names and not self._trust_code:
            again = " ".join(f"{flag_of(name)} {' '.join(map(str, run.named(name)))}" for name in names)
            raise InputError(f"{folder} uses Python code. To run it, add --trust-code (trust_code=True), or: {again}")
        found: dict[str, Any] = {}
        for name in names:
            specs = [str(_found_again(spec, folder)) for spec in run.named(name)]
            found[name] = specs if name in AGENT_SETTINGS else specs[0]
        return found

    def _with_specs(self, settings: CommonSettings) -> CommonSettings:
        """The same settings, with each agent and each piece of code spelled as its spec is."""
        changes: dict[str, Any] = {}
        for name in ("init", *AGENT_SETTINGS, *CODE_SETTINGS):
            specs = [self._specs.get(each) or parse(each, self._trust_code) for each in spellings_in(settings, name)]
            spelled = [str(self._specs.setdefault(str(spec), spec)) for spec in specs]
            changes |= {name: spelled if name in AGENT_SETTINGS else spelled[0]} if spelled else {}
        return settings.changed(**changes)


def _found_again(spec: Spec, folder: Path) -> Spec:
    if isinstance(spec, Mixed):
        return dataclasses.replace(spec, members=tuple(_found_again(member, folder) for member in spec.members))
    return dataclasses.replace(spec, code=found_again(spec.code, folder)) if isinstance(spec, FromCode) else spec


def settings_in(record: RunRecord, folder: Path, kind: type[CommonSettings]) -> tuple[Rules, CommonSettings]:
    with explaining(f"{folder / RUN_FILE} is damaged"):
        rules = Rules.from_dict(record.rules)
        return rules, kind.from_dict(record.settings).settled(rules)


def code_in(run: Run) -> list[str]:
    """The settings that name Python code."""
    names = (*AGENT_SETTINGS, *CODE_SETTINGS)
    return [name for name in names if any(spec.has(FromCode) for spec in run.named(name))]


def starts_of(training: Mapping[str, Any], rules: Rules, seen: tuple[str, ...] = ()) -> Iterator[str]:
    """Every agent that these weights descend from. One that is named by its whole path is asked for its own starts."""
    for name in map(str, training.get("starts") or ()):
        spec = parse(name) if Path(name).is_absolute() else None
        yield spec.own_name(rules) if spec else name
        if isinstance(spec, FromFile) and name not in seen:
            try:
                further = spec.trained.training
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
            met += [part.own_name(rules) for part in spec.parts]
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
        run.module("rehearsal").rehearse(run)
