"""The benchmark from its entries to its scores."""

import contextlib
import sys
from collections.abc import Generator, Iterable, Sequence

from twod_env import InputError
from twod_env.checks import one_of, whole_number
from twod_env.extras import need_extra
from twod_env.notes import collecting_notes, warn
from twod_env.records import PathLike, check_new_folder, user_path, write_json

from ...jobs import run_jobs, worker_count
from ...loading.doubts import note_doubtful_seeds
from ...loading.entries import Entry, Series, distinct, last_of, nothing_matches, read_entries, series_of
from ...loading.specs import FromCode, FromObject, parse
from ...matches.match import MAX_GAMES
from ...output.progress import ProgressBar
from ...studies.report.files import check_json
from .scores import FORMAT, Benchmark, summarise, write_report
from .tasks import SUITES, Task, tasks_of
from .trial import Trial, Verdict, run_trial

DEFAULT_CACHE = ".twod-benchmark"


def benchmark(
    entries: Iterable[object],
    tasks: Iterable[str] | None = None,
    *,
    suite: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = DEFAULT_CACHE,
    json: PathLike | None = None,
    report: PathLike | None = None,
    games: int | None = None,
    illegal: str = "raise",
    progress: bool = True,
    trust_code: bool = False,
) -> Benchmark:
    """Score each entry on the tasks. The arguments are the flags of `twod benchmark`.

    Args:
        entries: Agents and `"LABEL=PATTERN"`s, or a mapping from labels to a pattern or a list of agents. Each match
            is one training seed. In a pattern `{task}` stands for a task's name, and `{steps}` for the number in
            the names of one seed's checkpoints. With `{seed}` in it, that alone tells seeds apart.
        tasks: Names in `SUITES[suite]`; by default all.
        suite: 1 or 2.
        workers: Processes; by default one a core. Agents that are given as objects are judged in this process.
        scheduler: The address of a Dask scheduler, in place of local processes.
        cache: The folder of finished distances, from which a run resumes. None keeps nothing. They are kept under a
            digest of the agent's files and of our own code. Your code may read anything, so its distances are kept
            only until a run has ended without failure, and reused only if it moves alike in 2,048 test positions.
        json: A file for the result.
        report: A new folder for the tables and pictures. If that fails, the error has the result as `findings`.
        games: In place of the suite's own numbers, for a slow agent. The result says that it is not the suite's.
        illegal: As for `load`.
        progress: Show a bar on a terminal.
        trust_code: As for `load`.

    Raises:
        InputError: An argument is bad. An agent that fails only leaves its cells empty, and sets `failed`.
    """
    chosen = tasks_of(suite, [tasks] if isinstance(tasks, str) else tasks)
    games = None if games is None else whole_number("the number of games", games, 1, MAX_GAMES)
    counts = {task.name: games or task.games for task in chosen if task.games}
    if games and not counts:
        names = ", ".join(task.name for task in chosen)
        raise InputError(f"{names} can be scored exactly, so --games can do nothing. Drop it")
    one_of("illegal", illegal, ("raise", "pass"))
    workers, folder = worker_count(workers, scheduler), None if report is None else check_new_folder(report)
    if folder is not None:
        need_extra("plot", "matplotlib")
    file = None if json is None else check_json(json, FORMAT, folder)

    trials, unmatched = [], dict[tuple[str, str], str]()
    with collecting_notes(notes := list[str]()):
        for label, entry in _labelled(read_entries(entries)).items():
            for task, seeds in _seeds_by_task(entry, chosen, suite, trust_code).items():
                note_doubtful_seeds(map(last_of, seeds.values()))
                unmatched[label, task.name] = "" if seeds else f"nothing matches {' or '.join(map(str, entry.members))}"
                for number, (seed, series) in enumerate(seeds.items()):
                    for steps, spec in series.items():
                        kept_in = None if cache is None or spec.has(FromObject) else user_path(cache).resolve()
                        terms = (counts.get(task.name, 0), illegal, kept_in)
                        trials.append(Trial(label, task, seed, number, steps, spec, *terms))
        for task in chosen:
            if games and task.games not in (0, games):
                warn(f"{task.name} had {games:,} games, and not the suite's {task.games:,}")

    verdicts, ended = {}, _verdicts(trials, workers, scheduler)
    with ProgressBar("benchmark", len(trials), progress) as bar, contextlib.closing(ended):
        for trial, verdict in ended:
            verdicts[trial] = verdict
            which = f"{trial.seed} on {trial.task.name}" + (f" at step {trial.steps:,}" if trial.steps else "")
            bar.count(f"{which}: {f'{verdict.found.distance:.4f}' if verdict.found else verdict.reason}", sys.stderr)
    result = summarise(int(suite), [(trial, verdicts[trial]) for trial in trials], unmatched, counts, notes)
    try:
        if file is not None:
            write_json(file, result.to_dict())
        if folder is not None:
            write_report(folder, result)
    except (Exception, KeyboardInterrupt) as error:
        error.findings = result  # type: ignore[union-attr]
        raise
    for verdict in verdicts.values():
        if verdict.kept_for_now is not None and not result.failed:
            verdict.kept_for_now.unlink(missing_ok=True)
    return result


def _labelled(entries: Sequence[Entry]) -> dict[str, Entry]:
    labelled: dict[str, Entry] = {}
    for entry in entries:
        first = entry.members[0]
        label = entry.label or (first if isinstance(first, str) else parse(first).name)
        if labelled.setdefault(label, entry) is not entry:
            raise InputError(f"two entries are called {label}. Give each a label of its own, as in LABEL={label}")
    return labelled


def _seeds_by_task(entry: Entry, tasks: Sequence[Task], suite: int, trust_code: bool) -> dict[Task, dict[str, Series]]:
    """Each task's seeds by name. What could be loaded for no task at all is refused here, before any work."""
    by_task: dict[Task, list[Series]] = {task: [] for task in tasks}
    for member in entry.members:
        matches = {task: series_of(member, task, trust_code) for task in SUITES[suite]}
        if not any(matches.values()):
            raise nothing_matches(member)
        for task in tasks:
            by_task[task] += matches[task.name]
    specs = [part for seeds in by_task.values() for series in seeds for part in last_of(series).parts]
    for code in {spec.code for spec in specs if isinstance(spec, FromCode)}:
        code.run()

    def name(place: int, series: Series) -> str:
        return last_of(series).name + (f" {place}" if last_of(series).has(FromObject) else "")

    return {task: {name(*each): each[1] for each in enumerate(distinct(seeds))} for task, seeds in by_task.items()}


def _verdicts(trials: list[Trial], workers: int, scheduler: str | None) -> Generator[tuple[Trial, Verdict], None, None]:
    """Objects are judged in this process, and so is everything if there is no use for a second one."""
    sent = [trial for trial in trials if not trial.spec.has(FromObject)]
    if scheduler is None and min(workers, len(sent)) <= 1:
        sent = []
    with run_jobs(run_trial, sent, workers, scheduler) as ended:
        yield from ((trial, run_trial(trial)) for trial in trials if not sent or trial.spec.has(FromObject))
        for trial, future in ended:
            try:
                yield trial, future.result()
            except ChildProcessError as error:
                yield trial, Verdict(reason=str(error), failed=True)
