"""The benchmark from its entries to its scores."""

import contextlib
import sys
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import as_completed
from typing import Any

from twod_env import InputError
from twod_env.checks import need_extra, one_of, whole_number
from twod_env.envs import usable_cores
from twod_env.records import PathLike, check_new_folder, new_folder, user_path
from twod_env.render import printable

from ...evaluation.entries import Entry, read_entries, series_of
from ...evaluation.play.runner import MAX_GAMES, MAX_WORKERS
from ...evaluation.seeds import distinct, doubts_about
from ...jobs import cluster, local_processes, result_of, submit
from ...loading.specs import Loader, is_code, name_of, portable_spelling
from ...output.progress import progress_bar
from ...players.code import find_code
from .report import write_report
from .scores import Benchmark, summarise
from .tasks import TASKS
from .trial import Trial, Verdict, run_trial

DEFAULT_CACHE = ".twod-benchmark"
# A label, a task, the name of a seed, and steps.
Place = tuple[str, str, str, int]


def benchmark(
    entries: Iterable[object],
    tasks: Iterable[str] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = DEFAULT_CACHE,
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
            the names of a series of checkpoints. In a series, a metric in a file's name makes no new seed: that is a
            fraction, or any number beside one written as `seed3`. Names that could be either are refused.
        tasks: Names in `TASKS`; by default all.
        workers: Processes; by default one a core. Agents that are given as objects are judged in this process.
        scheduler: The address of a Dask scheduler, in place of local processes.
        cache: The folder of finished distances, from which a run resumes. None keeps nothing. They are kept under a
            digest of the agent's files. Code may read anything, so its distances are kept only until a run has ended
            without failure, and reused only if it still makes the same moves in up to 2,048 test positions.
        report: A new folder for the tables and pictures. If that fails, the error has the result as `findings`.
        games: In place of the suite's own numbers, for a slow agent. The result says that it is not the suite's.
        illegal: As for `load`.
        progress: Show a bar on a terminal.
        trust_code: As for `load`.

    Raises:
        InputError: An argument is bad. An agent that fails only leaves its cells empty, and sets `failed`.
    """
    names = dict.fromkeys(
        one_of("task", name, TASKS) for name in ([tasks] if isinstance(tasks, str) else tasks or TASKS)
    )
    games = None if games is None else whole_number("the number of games", games, 1, MAX_GAMES)
    counts = {name: games or TASKS[name].games for name in names if TASKS[name].reference}
    one_of("illegal", illegal, ("raise", "pass"))
    if workers is not None:
        workers = whole_number("the number of workers", workers, 1, MAX_WORKERS)
    if report is not None:
        check_new_folder(report)
        need_extra("plot", "matplotlib")
    folder = None if cache is None else user_path(cache).resolve()

    found: dict[tuple[str, str], Any] = {}  # its seeds, or the reason that it has none
    trials: dict[Place, Trial] = {}
    loader, notes = Loader(trust_code), []
    for label, entry in _labelled(read_entries(entries)).items():
        for task, seeds in _seeds_by_task(entry, [*names], loader).items():
            notes += doubts_about([series[max(series)] for series in seeds.values()], loader)
            found[label, task] = {} if seeds else f"nothing matches {' or '.join(map(str, entry.members))}"
            for seed, (name, series) in enumerate(seeds.items()):
                for steps, agent in series.items():
                    spelled = isinstance(agent, str)
                    agent = portable_spelling(agent) if isinstance(agent, str) else agent
                    kept_in = folder if spelled else None
                    trial = Trial(TASKS[task], agent, seed, counts.get(task, 0), illegal, kept_in, trust_code)
                    trials[label, task, name, steps] = trial

    verdicts = _run_all(trials, workers, scheduler, progress)
    for label, task, name, steps in trials:
        found[label, task].setdefault(name, {})[steps] = verdicts[label, task, name, steps]
    others = [name for name, count in counts.items() if count != TASKS[name].games]
    notes = [*dict.fromkeys(notes)]
    notes += [f"{name} had {counts[name]:,} games, and not the suite's {TASKS[name].games:,}" for name in others]
    result = summarise(found, counts, notes)
    if report is not None:
        try:
            with new_folder(report) as scratch:
                write_report(scratch, result)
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
        label = entry.label or name_of(entry.members[0])
        if labelled.setdefault(label, entry) is not entry:
            raise InputError(f"two entries are called {label}. Give each a label of its own, as in LABEL={label}")
    return labelled


def _seeds_by_task(entry: Entry, tasks: Sequence[str], loader: Loader) -> dict[str, dict[str, dict[int, object]]]:
    """Each task's seeds by name. What could be loaded for no task at all is refused here, before any work."""
    by_task: dict[str, dict[str, dict[int, object]]] = {task: {} for task in tasks}
    checked = set()
    for place, member in enumerate(entry.members):
        matches = {task: series_of(member, task) for task in TASKS}
        if not any(matches.values()):
            raise InputError(f"nothing matches {member}")
        for task, series in [(name, each) for name in tasks for each in matches[name]]:
            last = series[max(series)]
            by_task[task][last if isinstance(last, str) else f"{name_of(last)} {place}"] = series
            if isinstance(last, str) and last not in checked:
                checked.add(last)
                find_code(last) if is_code(last) else loader.open(last)
    lasts = {task: {name: series[max(series)] for name, series in seeds.items()} for task, seeds in by_task.items()}
    kept = {task: [*map(id, distinct(lasts[task].values()))] for task in tasks}
    return {
        task: {name: by_task[task][name] for name, last in lasts[task].items() if id(last) in kept[task]}
        for task in tasks
    }


def _run_all(
    trials: dict[Place, Trial], workers: int | None, scheduler: str | None, show: bool
) -> dict[Place, Verdict]:
    verdicts: dict[Place, Verdict] = {}
    with (
        progress_bar("benchmark", len(trials), show) as advance,
        contextlib.closing(_verdicts(trials, workers, scheduler)) as coming,
    ):
        for place, verdict in coming:
            verdicts[place] = verdict
            advance(len(verdicts))
            if show:
                state = verdict.reason or f"{verdict.distance:.4f}"
                which = f"{place[2]} on {place[1]}" + (f" at step {place[3]:,}" if place[3] > 0 else "")
                print(printable(f"[{len(verdicts)}/{len(trials)}] {which}: {state}"), file=sys.stderr, flush=True)
    return verdicts


def _verdicts(
    trials: dict[Place, Trial], workers: int | None, scheduler: str | None
) -> Generator[tuple[Place, Verdict], None, None]:
    sent = [place for place, trial in trials.items() if isinstance(trial.agent, str)]
    if scheduler is None and min(workers := workers or usable_cores(), len(sent)) <= 1:
        yield from ((place, run_trial(trial)) for place, trial in trials.items())
        return
    with local_processes(min(workers or 1, len(sent))) if scheduler is None else cluster(scheduler, workers) as pool:
        futures = {submit(pool, run_trial, trials[place]): place for place in sent}
        yield from ((place, run_trial(trial)) for place, trial in trials.items() if not isinstance(trial.agent, str))
        for future in as_completed(futures):
            try:
                verdict = result_of(future)
            except ChildProcessError as error:
                verdict = Verdict(reason=str(error), failed=True)
            yield futures[future], verdict
