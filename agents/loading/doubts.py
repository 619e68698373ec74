"""Warnings about trained agents that are not the finished, independent runs that a comparison takes them for."""

import json
from collections.abc import Iterable
from typing import Any

from twod_env import InputError
from twod_env.notes import warn

from ..storage.records import RunRecord
from ..storage.run_folder import read_run, run_folder_of
from .spec import FromFile, Spec


def note_doubtful_seeds(seeds: Iterable[Spec]) -> None:
    """Warn of unfinished runs and of two seeds that are the same run, and repeat the notes that each run recorded.

    Args:
        seeds: The agents of one group, which are meant to be independent training seeds of one method.
    """
    seeds = list(seeds)
    members = [member for seed in seeds for member in seed.members_or_self]
    first_name_by_recipe: dict[str, str] = {}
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
        first_name = first_name_by_recipe.setdefault(recipe, spec.name)
        is_a_seed = spec in seeds  # A member of a mixture is not.
        if is_a_seed and first_name != spec.name:
            warn(f"{first_name} and {spec.name} have the same seed and settings, so they are not two samples")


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
