"""Choosing the folder of each run: the folder of an earlier run that is the same, or else a new one.

Earlier runs are recognised by their run.json, whatever their folders are called.
"""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from twod_env import InputError
from twod_env.notes import warn

from ...storage.records import RunRecord
from ...storage.revisions import PRESENT_REVISIONS
from ...storage.run_folder import RUN_FILE, read_run
from ...training.common_settings import CommonSettings
from ...training.resuming import read_saved_plan
from ...training.run import Run
from .reuse import Recipe, has_ended, recipe_of


class _EarlierRun(NamedTuple):
    folder: Path
    record: RunRecord
    settings: CommonSettings


RunsBySeed = dict[int, _EarlierRun]


class RunFolders:
    """Hands out the folders of one sweep. Two cells with the same recipe get the same folders."""

    def __init__(self, out: Path) -> None:
        self._out = out
        run_folders = sorted(file.parent for file in out.glob(f"*/seed=*/{RUN_FILE}"))
        self._records = _readable_records(run_folders)
        # Some file systems take two names for one if they differ only in their case.
        self._taken_names = {folder.parent.name.casefold() for folder in run_folders}
        self._earlier_runs: dict[type[CommonSettings], dict[Recipe, list[_EarlierRun]]] = {}
        self._assigned: dict[Recipe, dict[int, Path]] = {}

    def assign(self, run: Run, name: str, seeds: Sequence[int]) -> dict[int, Path]:
        """Give the folder of each seed of a cell's run. If the cell needs a new folder, that gets this `name`."""
        recipe = recipe_of(run.rules, run.settings)
        if recipe not in self._assigned:
            self._assigned[recipe] = self._choose_folders(run, name, seeds)
        return self._assigned[recipe]

    def _choose_folders(self, run: Run, name: str, seeds: Sequence[int]) -> dict[int, Path]:
        same_runs = self._runs_like(run)
        reused = _alike_runs(same_runs, seeds, PRESENT_REVISIONS[run.settings.method])
        for earlier in same_runs:
            if earlier.settings.seed in seeds and earlier.settings.seed not in reused:
                warn(
                    f"{earlier.folder} was trained by an earlier release, which learns otherwise. "
                    "It stays as it is, and its seed is trained anew, so that all seeds of a row learn in the same way"
                )

        folders = {seed: earlier.folder for seed, earlier in reused.items()}
        new_seeds = [seed for seed in seeds if seed not in folders]
        if new_seeds:
            cell_folder = _folder_with_room(reused, new_seeds) or self._new_folder(name)
            folders |= {seed: cell_folder / f"seed={seed}" for seed in new_seeds}
        return {seed: folders[seed] for seed in seeds}

    def _runs_like(self, run: Run) -> list[_EarlierRun]:
        """Give the earlier runs of any seed that have this run's recipe, but none that another callback cut short."""
        settings_class = type(run.settings)
        if settings_class not in self._earlier_runs:
            self._earlier_runs[settings_class] = _runs_by_recipe(self._records, settings_class)
        candidates = self._earlier_runs[settings_class].get(recipe_of(run.rules, run.settings), [])
        return [
            earlier
            for earlier in candidates
            if not earlier.record.stopped_early or earlier.settings.callback == run.settings.callback
        ]

    def _new_folder(self, name: str) -> Path:
        """Give a folder for a cell's seeds that holds no run, and that no other cell has been given."""
        numbered_names = (f"{name}-{number}" for number in itertools.count(2))
        candidates = itertools.chain([name], numbered_names)
        free_name = next(candidate for candidate in candidates if candidate.casefold() not in self._taken_names)
        self._taken_names.add(free_name.casefold())
        return self._out / free_name


def _readable_records(folders: Sequence[Path]) -> dict[Path, RunRecord]:
    records = {}
    for folder in folders:
        try:
            records[folder] = read_run(folder)
        except InputError as error:
            warn(f"{error}. That run stays as it is, and is not used")
    return records


def _runs_by_recipe(
    records: Mapping[Path, RunRecord], settings_class: type[CommonSettings]
) -> dict[Recipe, list[_EarlierRun]]:
    """Sort the runs whose settings are of this class by their recipes."""
    runs: dict[Recipe, list[_EarlierRun]] = {}
    for folder, record in records.items():
        if record.method != settings_class.method:
            continue
        try:
            saved = read_saved_plan(record, folder, settings_class)
        except InputError:  # It has the settings of another learner.
            continue
        recipe = recipe_of(saved.rules, saved.settings)
        runs.setdefault(recipe, []).append(_EarlierRun(folder, record, saved.settings))
    return runs


def _alike_runs(runs: Sequence[_EarlierRun], seeds: Sequence[int], present_revision: int) -> RunsBySeed:
    """Choose among a cell's earlier runs, so that one revision of the method will have trained all of the row's seeds.

    The runs of the present revision are chosen, unless they lack a seed and an earlier revision has finished every
    seed. A lone seed is averaged with no other, so any run will do for it.
    """
    by_revisions: dict[tuple[int, ...], RunsBySeed] = {}
    for run in runs:
        by_revisions.setdefault(tuple(run.record.revisions), {}).setdefault(run.settings.seed, run)
    present_runs = by_revisions.get((present_revision,), {})
    if all(seed in present_runs for seed in seeds):
        return present_runs
    for revisions in sorted(by_revisions, reverse=True):
        by_seed = by_revisions[revisions]
        if not all(seed in by_seed for seed in seeds):
            continue
        have_ended = all(has_ended(by_seed[seed].record, by_seed[seed].folder) for seed in seeds)
        if len(seeds) == 1 or (have_ended and len(revisions) == 1):
            return by_seed
    return present_runs


def _folder_with_room(runs: RunsBySeed, new_seeds: Sequence[int]) -> Path | None:
    """Give a folder that holds some of a cell's runs, and no run in the place of a new seed. None if there is none."""
    for folder in dict.fromkeys(run.folder.parent for run in runs.values()):
        if not any((folder / f"seed={seed}" / RUN_FILE).exists() for seed in new_seeds):
            return folder
    return None
