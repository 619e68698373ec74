"""From a user's entries to the trials that the benchmark will run."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from twod_env import InputError
from twod_env.records import PathLike, user_path

from ...loading.doubts import note_doubtful_seeds
from ...loading.entries import Entry, read_entries
from ...loading.parsing import parse
from ...loading.seeds import SeedCheckpoints, distinct_seeds, last_checkpoint, nothing_matches, seeds_of
from ...loading.spec import FromCode
from ...storage.snapshots import Snapshot
from .tasks import SUITES, Task
from .trial import Trial


@dataclasses.dataclass(frozen=True)
class Request:
    """What the user asked of every entry. The last three fields are the arguments of `benchmark` with these names.

    Attributes:
        suite: The suite's number.
        tasks: The tasks that were chosen from the suite.
        games: How many games to play, by the name of each chosen task that plays any.
    """

    suite: int
    tasks: Sequence[Task]
    games: dict[str, int]
    illegal: str
    cache: PathLike | None
    trust_code: bool


@dataclasses.dataclass(frozen=True)
class Cell:
    """One label on one task, which is one cell of the benchmark's table.

    Attributes:
        entry: The entry that has this label.
        trials: A trial for each checkpoint of each training seed. It is empty if nothing matches for this task.
    """

    label: str
    entry: Entry
    task: Task
    trials: Sequence[Trial]


def plan_cells(entries: Iterable[object], request: Request) -> list[Cell]:
    """A cell for each entry and each chosen task. Raises `InputError` for an entry that no task could load.

    All files of the entries are frozen here, so every task scores the same version of an agent.
    """
    snapshot = Snapshot()
    cells = []
    for label, entry in _by_label(read_entries(entries)).items():
        for task, seeds in _seeds_by_task(entry, request, snapshot).items():
            note_doubtful_seeds([last_checkpoint(series) for series in seeds.values()])
            cells.append(Cell(label, entry, task, _trials_of(label, task, seeds, request)))
    return cells


def _by_label(entries: Sequence[Entry]) -> dict[str, Entry]:
    labelled: dict[str, Entry] = {}
    for entry in entries:
        label = _label_of(entry)
        if label in labelled:
            raise InputError(f"two entries are called {label}. Give each a label of its own, as in LABEL={label}")
        labelled[label] = entry
    return labelled


def _label_of(entry: Entry) -> str:
    """The entry's label. An entry that has none is a single agent, and goes by that agent's name."""
    if entry.label:
        return entry.label
    agent = entry.members[0]
    return agent if isinstance(agent, str) else parse(agent).name


def _seeds_by_task(entry: Entry, request: Request, snapshot: Snapshot) -> dict[Task, dict[str, SeedCheckpoints]]:
    """For each chosen task, the entry's training seeds by their names."""
    by_task: dict[Task, list[SeedCheckpoints]] = {task: [] for task in request.tasks}
    for member in entry.members:
        # A pattern that matches for any task of the suite is no mistake, even if that task was not chosen.
        matches = {name: seeds_of(member, name, request.trust_code) for name in SUITES[request.suite]}
        if not any(matches.values()):
            raise nothing_matches(member)
        for task in request.tasks:
            by_task[task] += [_frozen(series, snapshot) for series in matches[task.name]]
    _run_user_files([series for seeds in by_task.values() for series in seeds])
    return {task: _by_name(distinct_seeds(seeds)) for task, seeds in by_task.items()}


def _frozen(series: SeedCheckpoints, snapshot: Snapshot) -> SeedCheckpoints:
    return {steps: spec.frozen(snapshot) for steps, spec in series.items()}


def _run_user_files(seeds: Sequence[SeedCheckpoints]) -> None:
    """Run each Python file that the seeds name, which freezes what it imports and refuses a missing or broken file."""
    specs = [part for series in seeds for part in last_checkpoint(series).members_or_self]
    for code in {spec.code for spec in specs if isinstance(spec, FromCode)}:
        code.run()


def _by_name(seeds: Sequence[SeedCheckpoints]) -> dict[str, SeedCheckpoints]:
    """The seeds by names that are all different. A name gets the seed's index if it would not be enough alone."""
    named = {}
    for index, series in enumerate(seeds):
        spec = last_checkpoint(series)
        name = f"{spec.name} {index}" if spec.includes_object else spec.name  # Objects often share a name.
        while name in named:
            name = f"{name} {index}"
        named[name] = series
    return named


def _trials_of(label: str, task: Task, seeds: Mapping[str, SeedCheckpoints], request: Request) -> list[Trial]:
    trials = []
    for seed_index, (seed_name, series) in enumerate(seeds.items()):
        for steps, spec in series.items():
            cache: Path | None = None
            if request.cache is not None and not spec.includes_object:  # An object has no files to take a digest of.
                cache = user_path(request.cache).resolve()
            trial = Trial(
                label=label,
                task=task,
                seed_name=seed_name,
                seed_index=seed_index,
                steps=steps,
                spec=spec,
                games=request.games.get(task.name, 0),
                illegal=request.illegal,
                cache=cache,
            )
            trials.append(trial)
    return trials
