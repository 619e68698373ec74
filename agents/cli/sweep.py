"""Train and evaluate a run for every combination of the flags' values, and end with one table. The flags are those of
twod train, and each takes one or more values.

Run the same command again to skip finished runs and resume broken ones. Your code and your agents' files are read once,
at the start, so an edit that is saved meanwhile changes no run.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from twod_env.extras import need_extra
from twod_env.records import user_path
from twod_env.render import printable

from ..experiments.sweep.defaults import keep_defaults
from ..experiments.sweep.job import Failure, Job, Outcome
from ..experiments.sweep.planning import plan_jobs
from ..experiments.sweep.summary import OutcomesByFolder, check_can_summarise, summarise
from ..experiments.sweep.worker import do_job
from ..jobs import run_jobs, worker_count
from ..matches.match import DEFAULT_GAMES
from ..output.progress import ProgressBar
from ..storage.snapshots import Snapshot
from ..training.resolver import Resolver
from ..training.user_code import CodeLoader
from .arguments import Example, Parser
from .flag_values import integer
from .settings import DEFAULT_SEEDS, add_setting_flags
from .streams import print_tables

_EXAMPLES = (
    Example("--learning-rate 0.002 0.008 --out sweeps/rates", "Compare two learning rates, with three seeds each."),
    Example("--players 2 4 --halve-banked no yes --seeds 0 1", "Train under four sets of rules, with two seeds each."),
)
_COMMON_FLAGS = ("--out", "--against", "--games", "--workers", "--players", "--config", "--seed", "--steps")


def run(arguments: list[str]) -> int:
    code_loader = CodeLoader(Snapshot())
    flags = _parser(arguments, code_loader).read(arguments)
    out = user_path(flags.pop("out", "sweeps/sweep"))
    workers = flags.pop("workers", None)
    scheduler = flags.pop("scheduler", None)
    against = flags.pop("against", ["odds", "tactician"])
    games = flags.pop("games", DEFAULT_GAMES)
    exact = flags.pop("exact", False)
    exploit = flags.pop("exploit", False)
    resolver = Resolver(flags.pop("trust_code", False), code_loader)
    grid = {"seed": DEFAULT_SEEDS, **flags}  # Every flag that is left is an axis.

    jobs = plan_jobs(out, grid, against, games, exact=exact, exploit=exploit, resolver=resolver)
    cores_per_job = max(job.run.settings.cores for job in jobs)
    workers = worker_count(workers, scheduler, cores_per_job)
    check_can_summarise(out)
    need_extra("plot", "matplotlib")

    outcomes = _do_jobs(jobs, out, workers, scheduler)
    print()
    summary = summarise(out, jobs, outcomes)
    print_tables([summary.table])
    if summary.is_set_aside:
        print(printable(f"The earlier table in {out} stays, and this one is beside it as table.unfinished.md"))
    else:
        print(f"\nWrote the table and the curves to {printable(str(out))}")
    failures = sum(isinstance(outcome, Failure) for outcome in outcomes.values())
    if failures:
        print(f"error: {failures} of {len(outcomes)} runs failed. The same command tries them again", file=sys.stderr)
        return 1
    return 0


def _parser(arguments: list[str], code_loader: CodeLoader) -> Parser:
    parser = Parser("twod sweep", __doc__, _EXAMPLES, _COMMON_FLAGS)
    parser.add("--out", metavar="DIR", help="folder for the runs and the table (default: sweeps/sweep)")
    parser.add("--against", nargs="+", metavar="AGENT", help="whom each run plays at the end (default: odds tactician)")
    parser.add("--games", type=integer, metavar="N", help="games against each agent for each run (default: 20_000)")
    parser.switch("--exact", "add each run's exact exploitability; less is better (needs 2 players, --jokers none)")
    parser.switch("--exploit", "add the gain: the extra win share that an exploiter takes; less is better")
    parser.add_worker_flags("runs to train", "the --out folder")
    parser.add_trust_flag()
    parser.add_rule_flags(grid=True)
    add_setting_flags(parser, arguments, code_loader, grid=True)
    return parser


def _do_jobs(jobs: Sequence[Job], out: Path, workers: int, scheduler: str | None) -> OutcomesByFolder:
    """Hand the jobs to the workers, and print a line as each one ends."""
    # Two rows of the table may be about the same runs, which are trained once.
    distinct_jobs = {job.run.folder: job for job in jobs}.values()
    outcomes: dict[Path, Outcome | Failure] = {}
    with (
        run_jobs(do_job, distinct_jobs, workers, scheduler) as ended_jobs,
        ProgressBar("sweep", len(distinct_jobs)) as bar,
    ):
        keep_defaults(out)
        bar.say(f"{len(distinct_jobs)} runs in {out}. Each has its own log.txt.")
        for job, future in ended_jobs:
            try:
                outcome: Outcome | Failure = future.result()
            except Exception as error:  # Whatever befalls one run, the others go on.
                outcome = Failure(job.as_typed(str(error)) or type(error).__name__)
            outcomes[job.run.folder] = outcome
            bar.count(f"{job.name}: {_describe(outcome)}")
    return outcomes


def _describe(outcome: Outcome | Failure) -> str:
    if isinstance(outcome, Failure):
        return f"FAILED: {outcome.reason}"
    return "skipped, since it had finished" if outcome.skipped else "done"
