"""The runs of a sweep, and where each one lives."""

import dataclasses
import hashlib
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import JOKERS, InputError, Rules
from twod_env.checks import check_format, explaining, whole_number
from twod_env.records import read_json, write_json

from ...evaluation.play.runner import MAX_GAMES
from ...loading.specs import Loader, portable_spelling
from ...players.code import names_code, parts_of
from ...storage.migrations import upgraded_defaults
from ...storage.run_folder import RUN_FILE
from ...training.folder import Run
from ...training.launch import anchored_settings, check_code, rules_among
from ...training.options import AGENT_SETTINGS, CODE_SETTINGS, INCIDENTAL, CommonSettings, Unchosen, flag_of
from ...training.settings import DEFAULT_METHOD, METHODS, refuse_other_methods, settings_for

MAX_RUNS = 10_000
_RULES = [field.name for field in dataclasses.fields(Rules)]
_DEFAULTS_FILE, _DEFAULTS_VERSION = "defaults.json", 2
# The order of the words in a folder's name, which saved sweeps depend on. Any other setting comes after these.
_NAME_ORDER = (
    *("method", *_RULES, "steps", "minutes", "opponent", "init", "learn_from", "pool_share", "pool_size"),
    *("pool_every", "reward", "hidden", "activation", "envs", "rollout_steps", "batch_size", "epochs"),
    *("learning_rate", "gamma", "gae_lambda", "advantage_floor", "clip_range", "entropy", "final_entropy"),
    *("value_weight", "max_grad_norm", "curve_against"),
)


@dataclasses.dataclass(frozen=True)
class Job:
    """One run, and how to evaluate it. `cell` tells it from the runs that differ in more than their seed."""

    cell: str
    folder: Path
    rules: Rules
    settings: CommonSettings
    against: tuple[str, ...]
    games: int
    trust_code: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "folder": str(self.folder),
            "rules": self.rules.to_dict(),
            "method": self.settings.method,
            "settings": self.settings.chosen(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Job":
        rules, settings = Rules.from_dict(data["rules"]), settings_for(data["method"], data["settings"])
        return cls(
            data["cell"],
            Path(data["folder"]),
            rules,
            settings,
            tuple(data["against"]),
            data["games"],
            data["trust_code"],
        )


def _word(name: str, value: Any) -> str:
    if name == "jokers":
        value = "all" if value == JOKERS else value or "none"
    if name in CODE_SETTINGS and names_code(value):  # Its folder would push the name of the class out of sight.
        where = Path(parts_of(value)[0])
        value = value.replace(str(where), where.name, 1) + "-" + hashlib.sha256(bytes(where)).hexdigest()[:4]
    text = ("x" if name == "hidden" else "+").join(map(str, value)) if isinstance(value, tuple) else value
    return f"{name.removeprefix('num_')}={text}"


def defaults_of(out: Path) -> dict[str, CommonSettings]:
    """Each method's default settings as they were when this sweep began, so that a later release goes on with them."""
    kept = upgraded_defaults(None) if any(out.glob(f"*/seed=*/{RUN_FILE}")) else {}
    with explaining(f"cannot read {out / _DEFAULTS_FILE}"):
        if (out / _DEFAULTS_FILE).exists():
            kept = upgraded_defaults(check_format(read_json(out / _DEFAULTS_FILE), "sweep-defaults", _DEFAULTS_VERSION))
        return {method: settings_for(method, kept.get(method, {})) for method in METHODS}


def keep_defaults(out: Path) -> None:
    kept = {method: settings.chosen() for method, settings in defaults_of(out).items()}
    write_json(out / _DEFAULTS_FILE, {"format": "twod-sweep-defaults", "version": _DEFAULTS_VERSION, **kept})


def _values(rules: Rules, settings: CommonSettings) -> dict[str, Any]:
    return {"method": settings.method, **vars(rules), **vars(settings)}


def _folder_name(rules: Rules, settings: CommonSettings, usual: CommonSettings) -> str:
    """From what differs from the defaults, so that a run keeps its place when the grid grows."""
    defaults, values = (
        _values(Rules(), usual.settled(rules)) | {"method": DEFAULT_METHOD},
        _values(rules, settings.settled(rules)),
    )
    for name in [name for name, value in vars(settings).items() if isinstance(value, Unchosen)]:
        defaults[name] = values[name]
    changed = {name for name, value in values.items() if value != defaults[name]} - {"seed", *INCIDENTAL}
    order = dict.fromkeys([*_NAME_ORDER, *sorted(changed)])
    name = "_".join(_word(name, values[name]) for name in order if name in changed) or "defaults"
    safe = re.sub(r"[^\w=.+-]", "-", name, flags=re.ASCII)[:100]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def plan_jobs(
    out: Path, grid: Mapping[str, Sequence[Any]], against: Sequence[str], games: int, trust_code: bool = False
) -> list[Job]:
    """A job for every combination of the grid's values, which are `method` and fields of Rules and the settings.

    A setting that one of several methods lacks is an axis for the others alone.
    """
    refuse_other_methods(grid.get("method", [DEFAULT_METHOD]), grid)
    games = whole_number("the number of games", games, 1, MAX_GAMES)
    axes = {name: [tuple(values)] if name in AGENT_SETTINGS else list(values) for name, values in grid.items()}
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(f"the grid has {count:,} runs, and the limit is {MAX_RUNS:,}")
    varied = [name for name, values in axes.items() if len(values) > 1 and name != "seed"]
    for name in set(varied) & set(INCIDENTAL):
        raise InputError(f"{flag_of(name)} does not change what is learned, so it takes one value")

    jobs, defaults = {}, defaults_of(out)
    opponents = tuple(dict.fromkeys(map(portable_spelling, against)))
    for combination in itertools.product(*axes.values()):
        chosen: dict[str, Any] = dict(zip(axes, combination, strict=True))
        fields = {name: chosen.pop(name) for name in _RULES if name in chosen}
        usual = defaults[chosen.pop("method", DEFAULT_METHOD)]
        settings = anchored_settings(
            usual.from_dict({name: chosen.get(name, value) for name, value in vars(usual).items()})
        )
        rules = rules_among(settings, Rules.from_dict(fields), "num_players" in fields)
        values = _values(rules, settings)
        cell = " ".join(_word(name, values[name]) for name in varied if name in values) or "all runs"
        folder = out.resolve() / _folder_name(rules, settings, usual) / f"seed={settings.seed}"
        jobs[folder] = Job(cell, folder, rules, settings, opponents, games, trust_code)
    named = [*against, *grid.get("init", ()), *(agent for name in AGENT_SETTINGS for agent in grid.get(name, ()))]
    for agent in filter(None, named):
        _check_agent(agent, list({job.rules for job in jobs.values()}), trust_code)
    # The first run that has each piece of the user's code tries it, so that a slip does not fail every run in turn.
    code = {tuple(getattr(job.settings, name, "") for name in CODE_SETTINGS): job for job in reversed(jobs.values())}
    for job in code.values():
        check_code(Run(job.folder, job.rules, job.settings, []))
    return list(jobs.values())


def _check_agent(agent: str, all_rules: list[Rules], trust_code: bool) -> None:
    """Refuse an agent that no run could use. One that fits some runs fails the others alone."""
    loader = Loader(trust_code)
    for rules in all_rules[1:]:
        try:
            loader.load(agent, rules)
            return
        except InputError:
            continue
    loader.load(agent, all_rules[0])
