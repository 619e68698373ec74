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
from twod_env.records import write_json

from ...loading.specs import Spec, load, parse
from ...matches.match import MAX_GAMES
from ...solver.solvable import check_solvable, is_solvable
from ...storage.migrations import FIRST_DEFAULTS
from ...storage.records import SweepDefaultsRecord, read_record
from ...storage.run_folder import RUN_FILE
from ...training.options import AGENT_SETTINGS, CODE_SETTINGS, INCIDENTAL, flag_of, options_of
from ...training.planning import RULE_NAMES, Planner
from ...training.run import Run
from ...training.settings import DEFAULT_METHOD, METHODS, refuse_other_methods
from ...usercode.code import Code
from ..suite.tasks import check_run, with_task

MAX_RUNS = 10_000
_DEFAULTS_FILE = "defaults.json"
# The order of the words in a folder's name, which saved sweeps depend on. Any other setting comes after these.
_NAME_ORDER = (
    *("method", *RULE_NAMES, "steps", "minutes", "opponent", "init", "learn_from", "pool_share", "pool_size"),
    *("pool_every", "reward", "hidden", "activation", "envs", "rollout_steps", "batch_size", "epochs"),
    *("learning_rate", "gamma", "gae_lambda", "advantage_floor", "clip_range", "entropy", "final_entropy"),
    *("value_weight", "max_grad_norm", "curve_against"),
)
Defaults = dict[str, dict[str, Any]]  # by method


@dataclasses.dataclass(frozen=True)
class Job:
    """One run, and how to evaluate it. `cell` tells it from the runs that differ in more than their seed."""

    cell: str
    run: Run
    against: tuple[Spec, ...]
    games: int
    exact: bool
    exploit: bool


def defaults_of(out: Path) -> Defaults:
    """Each method's defaults as they were when this sweep began, less those that depend on the rules."""
    kept: Defaults = {"ppo": FIRST_DEFAULTS} if any(out.glob(f"*/seed=*/{RUN_FILE}")) else {}
    if (out / _DEFAULTS_FILE).exists():
        kept = read_record(out / _DEFAULTS_FILE, SweepDefaultsRecord).methods
    return {name: {**vars(kind()), **kind.usual, **kept.get(name, {})} for name, kind in METHODS.items()}


def keep_defaults(out: Path) -> None:
    write_json(out / _DEFAULTS_FILE, SweepDefaultsRecord(methods=defaults_of(out)).to_dict())


def plan_jobs(
    out: Path,
    grid: Mapping[str, Sequence[Any]],
    against: Sequence[str],
    games: int,
    exact: bool = False,
    trust_code: bool = False,
    exploit: bool = False,
) -> list[Job]:
    """A job for every combination of the grid's values, which are `method`, `task`, rules and settings.

    A setting that can do nothing in some runs, as in those of another method, is an axis for the others alone.
    """
    refuse_other_methods(grid.get("method", [DEFAULT_METHOD]), grid)
    games = whole_number("the number of games", games, 1, MAX_GAMES)
    axes = {name: [tuple(values)] if name in AGENT_SETTINGS else list(values) for name, values in grid.items()}
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(f"the grid has {count:,} runs, and the limit is {MAX_RUNS:,}")
    seeds = axes.pop("seed")
    varied = [name for name, values in axes.items() if len(values) > 1]
    for name in set(varied) & set(INCIDENTAL):
        raise InputError(f"{flag_of(name)} does not change what is learned, so it takes one value")

    cells, planner, defaults = dict[tuple[str, str], Run](), Planner(trust_code), defaults_of(out)
    for combination in itertools.product(*axes.values()):
        chosen: dict[str, Any] = dict(zip(axes, combination, strict=True))
        method = chosen.get("method", DEFAULT_METHOD)
        known = {"method", "task", *RULE_NAMES, *options_of(planner.settings_class(method, chosen.get("learner")))}
        given = with_task({name: value for name, value in chosen.items() if name in known}, method)
        run = planner.new(given, defaults[method], strict=False)
        if "task" in chosen:
            check_run(run)
        values = _values(run) | {name: given[name] for name in ("init", *CODE_SETTINGS) if given.get(name)}
        values |= {name: "default" for name in given if given[name] == "" and not values.get(name)}
        values["task"] = chosen.get("task")
        cell = " ".join(_word(name, values[name]) for name in varied if values.get(name) is not None)
        cells[cell or "all runs", _folder_name(run, given, defaults[method])] = run
    runs = list(cells.values())
    for name in axes:
        reasons = [run.settings.idle().get(name) for run in runs if name in _values(run)]
        if reasons and all(reasons):
            raise InputError(f"{flag_of(name)} can do nothing, since {reasons[0]}. Drop it")
    if exact and not any(is_solvable(run.rules) for run in runs):
        check_solvable(runs[0].rules)
    opponents = {str(spec): spec for spec in (parse(each, trust_code) for each in against)}
    for spec in opponents.values():
        _check_opponent(spec, list({run.rules for run in runs}))

    jobs = []
    for ((cell, name), run), seed in itertools.product(cells.items(), dict.fromkeys(seeds)):
        folder, settings = out.resolve() / name / f"seed={seed}", run.settings.changed(seed=seed)
        seeded = dataclasses.replace(run, folder=folder, settings=settings, objects={}, programs={})
        jobs.append(Job(cell, seeded, (*opponents.values(),), games, exact and is_solvable(run.rules), exploit))
    return jobs


def _values(run: Run) -> dict[str, Any]:
    return {"method": run.settings.method, **vars(run.rules), **vars(run.settings)}


def _word(name: str, value: Any) -> str:
    if name == "jokers":
        value = "all" if value == JOKERS else value or "none"
    text = ("x" if name == "hidden" else "+").join(map(str, value)) if isinstance(value, tuple) else value
    return f"{name.removeprefix('num_')}={text}"


def _folder_name(run: Run, given: Mapping[str, Any], usual: Mapping[str, Any]) -> str:
    """From what was given and differs from the defaults, so that a run keeps its place when the grid grows."""
    kind, values = type(run.settings), _values(run)
    ours = METHODS[kind.method]
    plain = kind.from_dict({k: v for k, v in usual.items() if getattr(kind, k) == getattr(ours, k)}).settled(run.rules)
    defaults = {"method": DEFAULT_METHOD, **vars(Rules()), **kind.usual, **plain.usual_under(run.rules)}
    defaults |= {name: value for name, value in vars(plain).items() if value is not None}
    named = {*RULE_NAMES, *given, *([] if run.settings.init else ["network"])} - set(INCIDENTAL)
    changed = {name for name in named if values.get(name) not in (None, defaults.get(name))}
    order = dict.fromkeys([*_NAME_ORDER, *sorted(changed)])
    for name in CODE_SETTINGS:
        if code := Code.parse(values.get(name) or ""):  # Its folder would push its class out of sight.
            where = Path(code.where)
            values[name] = f"{where.name}:{code.name}{code.call}-{hashlib.sha256(bytes(where)).hexdigest()[:4]}"
    name = "_".join(_word(name, values[name]) for name in order if name in changed) or "defaults"
    safe = re.sub(r"[^\w=.+-]", "-", name, flags=re.ASCII)[:100]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _check_opponent(spec: Spec, all_rules: list[Rules]) -> None:
    """Refuse an agent that no run could play. One that fits some runs fails the others alone."""
    for rules in all_rules[1:]:
        try:
            load(spec, rules)
            return
        except InputError:
            continue
    load(spec, all_rules[0])
