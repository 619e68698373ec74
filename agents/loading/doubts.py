"""Warnings about trained agents that are not the finished, independent runs that a comparison takes them for."""

import json
from collections.abc import Iterable
from typing import Any

from twod_env import InputError
from twod_env.notes import warn

from ..storage.records import RunRecord
from ..storage.run_folder import read_run, run_folder_of
from ..storage.snapshots import reading_from
from .spec import FromFile, Spec


def note_doubtful_seeds(seeds: Iterable[Spec]) -> None:
    """Warn of unfinished runs, and of seeds that are the same run or do not compare. Repeat each run's own notes.

    Args:
        seeds: The agents of one group, which are meant to be independent training seeds of one method.
    """
    seeds = list(seeds)
    members = [member for seed in seeds for member in seed.members_or_self]
    first_by_recipe: dict[str, FromFile] = {}
    for spec in members:
        if not isinstance(spec, FromFile):
            continue
        agent = spec.ready_made
        steps = agent.training.get("steps")
        settings = agent.training.get("settings")
        if not isinstance(steps, int) or not isinstance(settings, dict):  # None of our runs wrote this file.
            continue

        for note in agent.training.get("notes", ()):
            warn(f"{spec.name}: {note}")
        _warn_if_unfinished(spec, steps, settings)

        recipe = json.dumps([settings, str(agent.rules)])  # The seed is among the settings.
        first = first_by_recipe.setdefault(recipe, spec)
        is_a_seed = spec in seeds  # A member of a mixture is not.
        if is_a_seed and first.name != spec.name and not _learned_otherwise(first, spec):
            warn(f"{first.name} and {spec.name} have the same seed and settings, so they are not two samples")
    _warn_of_unlike_revisions([seed for seed in seeds if isinstance(seed, FromFile)])


def _learned_otherwise(first: FromFile, second: FromFile) -> bool:
    """Whether two runs record other inputs or revisions. Their agents' own files name an input only without folders."""
    first_run = _run_of(first)
    second_run = _run_of(second)
    if first_run is None or second_run is None:
        return False
    same_inputs = set(first_run.inputs.values()) == set(second_run.inputs.values())
    return not same_inputs or first_run.revisions != second_run.revisions


def _warn_of_unlike_revisions(seeds: Iterable[FromFile]) -> None:
    """Warn if the seeds of one method were trained by releases in which that method learns otherwise."""
    first_by_method: dict[str, tuple[str, list[int]]] = {}
    for spec in seeds:
        run = _run_of(spec)
        if run is None:
            continue
        first_name, first_revisions = first_by_method.setdefault(run.method, (spec.name, run.revisions))
        if run.revisions != first_revisions:
            warn(f"{first_name} and {spec.name} were trained by releases whose {run.method} learns otherwise")


def _warn_if_unfinished(spec: FromFile, steps: int, settings: dict[str, Any]) -> None:
    """Warn if the agent's run ended early. The `steps` and `settings` are what the agent's own file records."""
    run = _run_of(spec)
    if run is not None and run.stopped_early:
        warn(f"{spec.name} is from a run that its callback stopped at step {run.steps:,}")
        return
    is_finished = _seems_finished(steps, settings) if run is None else run.finished
    if not is_finished:
        warn(f"{spec.name} is from a run that did not finish: it was saved at step {steps:,}")


def _run_of(spec: FromFile) -> RunRecord | None:
    """The record of the run that wrote the agent's file. None if the file has left its run, or the record is bad."""
    with reading_from(spec.read_from):
        folder = run_folder_of(spec.file)
        if folder is None:
            return None
        try:
            return read_run(folder)
        except InputError:
            return None


def _seems_finished(steps: int, settings: dict[str, Any]) -> bool:
    """Whether a run took all its steps. A run that was limited by time gets the benefit of the doubt."""
    planned_steps = settings.get("steps")
    if settings.get("minutes") or not isinstance(planned_steps, int):
        return True
    return steps >= planned_steps
