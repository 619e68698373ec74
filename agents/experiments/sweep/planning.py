"""Planning a sweep: from a grid of values to one job for each cell and seed.

An axis is a name with its values, such as `hidden`. A cell is one value of each axis other than `seed`.
"""

import collections
import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import whole_number

from ...loading.load import load
from ...loading.spec import Spec
from ...matches.match import MAX_GAMES
from ...solver.solvable import check_solvable, is_solvable
from ...storage.records import SweepDefaultsRecord
from ...storage.snapshots import Snapshot
from ...training.common_settings import AGENT_LIST_SETTINGS, INCIDENTAL_SETTINGS
from ...training.given import RULE_NAMES, Given
from ...training.methods import DEFAULT_METHOD, refuse_settings_of_other_methods
from ...training.own_learner import settings_class_for
from ...training.planning import plan_run
from ...training.resolver import Resolver
from ...training.run import Run
from ...training.setting_fields import flag_of, options_of
from ...training.user_code import CodeLoader
from ..task_runs import refuse_banned_history, with_task
from .defaults import defaults_of_sweep
from .folders import RunFolders
from .job import Job
from .naming import axis_values, cell_label, folder_name
from .reuse import recipe_of

MAX_RUNS = 10_000

Axes = Mapping[str, Sequence[Any]]


@dataclasses.dataclass(frozen=True)
class Cell:
    """A planned run that has no seed yet, with the label of its row and a name for its seeds' folder."""

    label: str
    folder_name: str
    run: Run


def plan_jobs(
    out: Path,
    grid: Axes,
    against: Sequence[str],
    games: int,
    *,
    exact: bool = False,
    exploit: bool = False,
    resolver: Resolver | None = None,
) -> list[Job]:
    """Plan a job for every combination of the grid's values, and refuse a sweep that could not be done.

    A setting that has no effect in some runs, such as those of another method, is an axis for the other runs alone.

    Args:
        out: The sweep's folder. Nothing is written.
        grid: The values of `seed`, and of any of `method`, `task`, the fields of `Rules` and the settings.
        against: The agents that each trained agent plays.
        games: The number of games against each of these agents.
        exact: Compute the exact exploitability of each run whose rules can be solved.
        exploit: Measure what a local best response takes from each run.
        resolver: Parses the spellings of agents and code. It freezes them all if its code loader has a snapshot. By
            default it does so, and does not trust a run's own code.
    """
    resolver = resolver or Resolver(code_loader=CodeLoader(Snapshot()))
    refuse_settings_of_other_methods(grid.get("method", [DEFAULT_METHOD]), grid)
    games = whole_number("the number of games", games, 1, MAX_GAMES)
    axes = _axes_of(grid)
    seeds = list(dict.fromkeys(axes.pop("seed")))

    cells = _plan_cells(axes, defaults_of_sweep(out), resolver)
    _refuse_idle_axes(axes, [cell.run for cell in cells])
    all_rules = list(dict.fromkeys(cell.run.rules for cell in cells))
    if exact and not any(is_solvable(rules) for rules in all_rules):
        check_solvable(all_rules[0])  # This raises the error that says why not.
    opponents = _checked_opponents(against, all_rules, resolver)

    run_folders = RunFolders(out)
    jobs = []
    for cell in cells:
        is_exact = exact and is_solvable(cell.run.rules)
        for seed, folder in run_folders.assign(cell.run, cell.folder_name, seeds).items():
            run = _run_of_seed(cell, seed, folder)
            jobs.append(Job(cell.label, run, opponents, games, exact=is_exact, exploit=exploit))
    return jobs


def _axes_of(grid: Axes) -> dict[str, Sequence[Any]]:
    """Give the values of each axis, and refuse a grid that is too large."""
    axes: dict[str, Sequence[Any]] = {}
    for name, values in grid.items():
        # `--opponent odds random` gives one value, which is both agents, and not a run against each.
        axes[name] = [tuple(values)] if name in AGENT_LIST_SETTINGS else values
    run_count = math.prod(len(values) for values in axes.values())
    if run_count > MAX_RUNS:
        raise InputError(f"the grid has {run_count:,} runs, and the limit is {MAX_RUNS:,}")
    return axes


def _plan_cells(axes: Axes, defaults: SweepDefaultsRecord, resolver: Resolver) -> list[Cell]:
    """Plan each combination of the axes. Combinations that differ only in an idle setting make one cell."""
    varied_axes = [name for name, values in axes.items() if len(values) > 1]
    for name in varied_axes:
        if name in INCIDENTAL_SETTINGS:
            raise InputError(f"{flag_of(name)} does not change what is learned, so it takes one value")

    cells = {}
    for combination in itertools.product(*axes.values()):
        values = dict(zip(axes, combination, strict=True))
        cell = _plan_cell(values, varied_axes, defaults, resolver)
        cells[cell.label, recipe_of(cell.run.rules, cell.run.settings)] = cell
    return _with_distinct_labels(cells.values())


def _with_distinct_labels(cells: Iterable[Cell]) -> list[Cell]:
    """Number a cell whose label reads like an earlier one's, since a row of the table takes all runs of one label."""
    label_counts: collections.Counter[str] = collections.Counter()
    distinct = []
    for cell in cells:
        label_counts[cell.label] += 1
        count = label_counts[cell.label]
        distinct.append(cell if count == 1 else dataclasses.replace(cell, label=f"{cell.label} ({count})"))
    return distinct


def _plan_cell(
    values: Mapping[str, Any], varied_axes: Sequence[str], defaults: SweepDefaultsRecord, resolver: Resolver
) -> Cell:
    """Plan the run of one combination, as `twod train` would, but without the axes of other methods and learners."""
    method = values.get("method", DEFAULT_METHOD)
    settings_class = settings_class_for(method, values.get("learner"), resolver.code_loader)
    known_names = {"method", *RULE_NAMES, *options_of(settings_class)}
    given = Given.from_values({name: value for name, value in values.items() if name in known_names})

    task = values.get("task")
    if task is not None:
        given = with_task(given, task, method, resolver)
    method_defaults = defaults.methods[method]
    run = plan_run(given, resolver, sweep_defaults=method_defaults, sweep_cases=defaults.cases[method], allow_idle=True)
    if task is not None:
        refuse_banned_history(run)
    return Cell(cell_label(run, given, task, varied_axes), folder_name(run, given, method_defaults), run)


def _refuse_idle_axes(axis_names: Iterable[str], runs: Sequence[Run]) -> None:
    """Refuse an axis that has no effect in any of the runs that have such a setting."""
    for name in axis_names:
        reasons = [run.settings.idle_settings().get(name) for run in runs if name in axis_values(run)]
        if reasons and all(reasons):
            raise InputError(f"{flag_of(name)} can do nothing, since {reasons[0]}. Drop it")


def _checked_opponents(against: Sequence[str], all_rules: Sequence[Rules], resolver: Resolver) -> tuple[Spec, ...]:
    """Give the agents to evaluate against, each once, and refuse one that no run could play.

    An agent that fits the rules of only some runs is allowed. The other runs then fail by themselves.
    """
    specs: dict[str, Spec] = {}
    for spelling in against:
        spec = resolver.agent_spec(spelling)
        specs.setdefault(str(spec), spec)
    for spec in specs.values():
        if not any(_can_play(spec, rules) for rules in all_rules[1:]):
            load(spec, all_rules[0])  # If this fails too, its error is the one that the user sees.
    return tuple(specs.values())


def _can_play(spec: Spec, rules: Rules) -> bool:
    try:
        load(spec, rules)
    except InputError:
        return False
    return True


def _run_of_seed(cell: Cell, seed: int, folder: Path) -> Run:
    return dataclasses.replace(
        cell.run,
        folder=folder,
        settings=cell.run.settings.changed(seed=seed),
        user_code=cell.run.user_code.unloaded(),  # The worker runs the user's frozen files itself.
    )
