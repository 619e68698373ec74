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
from twod_env.checks import whole_number

from ..evaluation.matches import MAX_GAMES
from ..loading import Loader, portable_spelling
from ..training.launch import anchored_settings
from ..training.settings import INCIDENTAL, Settings, flag_of

MAX_RUNS = 10_000
_RULES = [field.name for field in dataclasses.fields(Rules)]
_LISTS = ("opponent", "curve_against")  # Several values of these are one setting, not an axis.


@dataclasses.dataclass(frozen=True)
class Job:
    """One run, and how to evaluate it. `cell` tells it from the runs that differ in more than their seed."""

    cell: str
    folder: Path
    rules: Rules
    settings: Settings
    against: tuple[str, ...]
    games: int

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "folder": str(self.folder),
            "rules": self.rules.to_dict(),
            "settings": self.settings.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Job":
        rules, settings = Rules.from_dict(data["rules"]), Settings.from_dict(data["settings"])
        return cls(data["cell"], Path(data["folder"]), rules, settings, tuple(data["against"]), data["games"])


def _word(name: str, value: Any) -> str:
    if name == "jokers":
        value = "all" if value == JOKERS else value or "none"
    text = ("x" if name == "hidden" else "+").join(map(str, value)) if isinstance(value, tuple) else value
    return f"{name.removeprefix('num_')}={text}"


def _folder_name(rules: Rules, settings: Settings) -> str:
    """From what differs from the defaults, so that a run keeps its place when the grid grows."""
    defaults = {**vars(Rules()), **vars(Settings())}
    values = {**vars(rules), **vars(settings)}
    words = [_word(name, v) for name, v in values.items() if v != defaults[name] and name not in ("seed", *INCIDENTAL)]
    name = "_".join(words) or "defaults"
    safe = re.sub(r"[^\w=.+-]", "-", name, flags=re.ASCII)[:100]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def plan_jobs(out: Path, grid: Mapping[str, Sequence[Any]], against: Sequence[str], games: int) -> list[Job]:
    """A job for every combination of the grid's values, which are fields of Rules and Settings."""
    games = whole_number("the number of games", games, 1, MAX_GAMES)
    axes = {name: [tuple(values)] if name in _LISTS else list(values) for name, values in grid.items()}
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(f"the grid has {count:,} runs, and the limit is {MAX_RUNS:,}")
    varied = [name for name, values in axes.items() if len(values) > 1 and name != "seed"]
    for name in set(varied) & set(INCIDENTAL):
        raise InputError(f"{flag_of(name)} does not change what is learned, so it takes one value")

    jobs = {}
    opponents = tuple(dict.fromkeys(map(portable_spelling, against)))
    for combination in itertools.product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        rules = Rules.from_dict({name: chosen.pop(name) for name in _RULES if name in chosen})
        settings = anchored_settings(Settings.from_dict(chosen))
        values = {**vars(rules), **vars(settings)}
        cell = " ".join(_word(name, values[name]) for name in varied) or "all runs"
        folder = out.resolve() / _folder_name(rules, settings) / f"seed={settings.seed}"
        jobs[folder] = Job(cell, folder, rules, settings, opponents, games)
    named = [*against, *grid.get("init", ()), *(agent for name in _LISTS for agent in grid.get(name, ()))]
    for agent in filter(None, named):
        _check_agent(agent, list({job.rules for job in jobs.values()}))
    return list(jobs.values())


def _check_agent(agent: str, all_rules: list[Rules]) -> None:
    """Refuse an agent that no run could use. One that fits some runs fails the others alone."""
    loader = Loader()
    for rules in all_rules[1:]:
        try:
            loader.load(agent, rules)
            return
        except InputError:
            continue
    loader.load(agent, all_rules[0])
