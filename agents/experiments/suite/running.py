"""Running the benchmark, from a user's entries to the scores and their files."""

import contextlib
import sys
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path

from twod_env import InputError
from twod_env.checks import one_of, whole_number
from twod_env.extras import need_extra
from twod_env.notes import collecting_notes, warn
from twod_env.records import PathLike, check_new_folder, check_writable, has_format, write_json

from ...jobs import run_jobs, worker_count
from ...matches.match import MAX_GAMES
from ...output.progress import ProgressBar
from ...studies.report.files import check_json
from ..unfinished import unfinished_path, would_lose_figures
from .planning import Request, plan_cells
from .report import write_report
from .scores import FORMAT, Benchmark
from .summary import summarise
from .tables import figure_text
from .tasks import Task, tasks_of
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

    The entries' files are read once, before the first game, so an edit that is saved meanwhile changes no score.

    Args:
        entries: A list of agents and of texts such as `"ppo=runs/{task}-*"`, which give a label and a pattern of paths.
            Or a mapping from each label to a pattern or a list of agents. Each path that fits a pattern is one training
            seed. In a pattern, `{task}` stands for a task's name, and `{steps}` for the number in the names of one
            seed's checkpoints. If a pattern has `{seed}`, only that part of a path tells seeds apart.
        tasks: Names of tasks in `SUITES[suite]`. By default all of them.
        suite: The suite's number, which is a key of `SUITES`. The default is suite 1, whose tasks are `TASKS`. Give
            `suite=2` for the suite that `twod benchmark` runs by default.
        workers: How many processes to use, by default one for each core. Agents that are given as objects are judged in
            this process.
        scheduler: The address of a Dask scheduler, in place of local processes.
        cache: The folder that keeps finished distances, so that an interrupted benchmark can resume. With None, nothing
            is kept. A distance is reused while the agent's files and this package's code are unchanged. An agent that
            is your own code may depend on other files too. So its distances are kept only until a benchmark has ended
            without failure, and are reused only if it makes the same moves in 2,048 test positions.
        json: A file for the result. If an agent fails and the file has scores that the result lacks, the file stays,
            and the result goes beside it as NAME.unfinished.json.
        report: A new folder for the tables and pictures. If writing fails, the error has the result as `findings`.
        games: How many games to play on each task, for an agent that is too slow for the suite's own numbers. A note
            in the result then says so.
        illegal: With "pass", a bad answer of your own agent is played as PASS and counted. With "raise" it is an error.
        progress: Show a bar on a terminal.
        trust_code: Let a run whose network is a user's own class import the file that defines the class.

    Raises:
        InputError: An argument is bad, or the scheduler is lost. An agent that fails only leaves its cells empty, and
            sets `failed`.
    """
    chosen_tasks = tasks_of(suite, [tasks] if isinstance(tasks, str) else tasks)
    games_by_task = _games_by_task(chosen_tasks, games)
    one_of("illegal", illegal, ("raise", "pass"))
    request = Request(int(suite), chosen_tasks, games_by_task, illegal, cache, trust_code)
    workers = worker_count(workers, scheduler)
    report_folder = None if report is None else check_new_folder(report)
    if report_folder is not None:
        need_extra("plot", "matplotlib")
    json_file = None if json is None else check_json(json, FORMAT, report_folder)

    notes: list[str] = []
    with collecting_notes(notes):
        cells = plan_cells(entries, request)
        _note_changed_games(request)
    trials = [trial for cell in cells for trial in cell.trials]
    verdicts = _run_trials(trials, workers, scheduler, progress)
    result = summarise(request, cells, verdicts, notes)
    _write_files(result, json_file, report_folder)
    if not result.failed:
        _delete_temporary_files(verdicts.values())
    return result


def _games_by_task(tasks: Sequence[Task], games: int | None) -> dict[str, int]:
    """How many games to play on each task that plays any: the user's `games` if given, else the task's own number."""
    if games is None:
        return {task.name: task.games for task in tasks if task.games}
    games = whole_number("the number of games", games, 1, MAX_GAMES)
    if not any(task.games for task in tasks):
        names = ", ".join(task.name for task in tasks)
        raise InputError(f"{names} can be scored exactly, so --games can do nothing. Drop it")
    return {task.name: games for task in tasks if task.games}


def _note_changed_games(request: Request) -> None:
    for task in request.tasks:
        games = request.games.get(task.name, 0)
        if games != task.games:
            warn(f"{task.name} had {games:,} games, and not the suite's {task.games:,}")


def _run_trials(trials: list[Trial], workers: int, scheduler: str | None, progress: bool) -> dict[Trial, Verdict]:
    """Run all trials, and print a line for each as it ends."""
    verdicts = {}
    with (
        ProgressBar("benchmark", len(trials), progress) as bar,
        contextlib.closing(_verdicts_as_they_come(trials, workers, scheduler)) as ended,
    ):
        for trial, verdict in ended:
            verdicts[trial] = verdict
            bar.count(_progress_line(trial, verdict), sys.stderr)
    return verdicts


def _verdicts_as_they_come(
    trials: list[Trial], workers: int, scheduler: str | None
) -> Generator[tuple[Trial, Verdict], None, None]:
    """Agents that are objects are judged in this process. So are all agents, if a second process would be of no use."""
    local_trials = [trial for trial in trials if trial.spec.includes_object]
    sent_trials = [trial for trial in trials if not trial.spec.includes_object]
    if scheduler is None and min(workers, len(sent_trials)) <= 1:
        local_trials = trials
        sent_trials = []
    with run_jobs(run_trial, sent_trials, workers, scheduler) as jobs:
        for trial in local_trials:
            yield trial, run_trial(trial)
        for trial, future in jobs:
            try:
                verdict = future.result()
            except ChildProcessError as error:  # The worker was lost, which the message explains.
                verdict = Verdict(reason=str(error), failed=True)
            yield trial, verdict


def _progress_line(trial: Trial, verdict: Verdict) -> str:
    checkpoint = f" at step {trial.steps:,}" if trial.steps else ""
    outcome = verdict.reason
    if verdict.record is not None:
        outcome = f"distance {figure_text(verdict.record.distance, verdict.record.ci95)} (less is better)"
    return f"{trial.seed_name} on {trial.task.name}{checkpoint}: {outcome}"


def _write_files(result: Benchmark, json_file: Path | None, report_folder: Path | None) -> None:
    """Write the files that were asked for. An error carries the result as `findings`, so that the work is not lost."""
    try:
        if json_file is not None:
            _write_scores(result, json_file)
        if report_folder is not None:
            write_report(report_folder, result)
    except (Exception, KeyboardInterrupt) as error:
        error.findings = result  # type: ignore[union-attr]
        raise


def _write_scores(result: Benchmark, file: Path) -> None:
    """Write the result as JSON. A result with failures goes beside a file whose scores it would wipe."""
    data = result.to_dict()
    if result.failed and would_lose_figures(file, data, "scores", ("label", "task"), "distance"):
        spare_file = check_writable(unfinished_path(file), has_format(FORMAT))
        write_json(spare_file, data)
        warn(f"{file.name} keeps its earlier scores, and these unfinished ones are in {spare_file.name}")
    else:
        write_json(file, data)


def _delete_temporary_files(verdicts: Iterable[Verdict]) -> None:
    for verdict in verdicts:
        if verdict.temporary_file is not None:
            verdict.temporary_file.unlink(missing_ok=True)
