"""Notes on trained agents that are not the independent, finished runs that they seem."""

import contextlib
import json
from collections.abc import Iterable

from twod_env import InputError
from twod_env.notes import warn

from ..storage.run_folder import read_run, run_folder_of
from .specs import FromFile, Spec


def note_doubtful_seeds(seeds: Iterable[Spec]) -> None:
    """Note what a run says of itself, a run that did not finish, and seeds of one group that are the same run."""
    runs: dict[str, str] = {}
    specs = [*seeds]
    for spec in (part for each in specs for part in each.parts if isinstance(part, FromFile)):
        training = spec.trained.training
        steps, settings = training.get("steps"), training.get("settings")
        if not (isinstance(steps, int) and isinstance(settings, dict)):
            continue
        for note in training.get("notes", ()):
            warn(f"{spec.name}: {note}")
        planned = settings.get("steps")
        finished = bool(settings.get("minutes")) or not isinstance(planned, int) or steps >= planned
        run = None
        with contextlib.suppress(InputError):  # The run's own record knows better, if it can be read.
            run = read_run(folder) if (folder := run_folder_of(spec.file)) else None
        if run and run.stopped_early:
            warn(f"{spec.name} is from a run that its callback stopped at step {run.steps:,}")
        elif not (run.finished if run else finished):
            warn(f"{spec.name} is from a run that did not finish: it was saved at step {steps:,}")
        other = runs.setdefault(json.dumps([settings, str(spec.trained.rules)]), spec.name)
        if spec in specs and other != spec.name:
            warn(f"{other} and {spec.name} have the same seed and settings, so they are not two samples")
