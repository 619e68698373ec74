"""Train and evaluate a run for every combination of the flags' values, and end with one table.

Run the same command again to skip finished runs and resume broken ones.
"""

import sys
from pathlib import Path

from twod_env.extras import need_extra
from twod_env.records import check_writable, has_format, user_path
from twod_env.render import printable

from ..experiments.sweep.job import Outcome, do_job
from ..experiments.sweep.planning import keep_defaults, plan_jobs
from ..experiments.sweep.summary import SWEEP_FILE, summarise
from ..jobs import run_jobs, worker_count
from ..matches.match import DEFAULT_GAMES
from ..output.progress import ProgressBar
from ..storage.records import SweepRecord
from .arguments import Parser, integer
from .settings import add_setting_flags
from .streams import print_tables


def run(arguments: list[str]) -> int:
    parser = Parser("twod sweep", __doc__)
    parser.add("--out", metavar="DIR", help="folder for the runs and the table (default: sweeps/sweep)")
    parser.add("--against", nargs="+", metavar="AGENT", help="whom each run plays at the end (default: odds tactician)")
    parser.add("--games", type=integer, metavar="N", help="games against each agent for each run (default: 20_000)")
    parser.switch("--exact", "add each run's exact exploitability (2 players, --jokers none)")
    parser.switch("--exploit", "add what a local best response takes from each run: a lower bound on exploitability")
    parser.add_worker_flags("runs", "--out")
    parser.add_trust_flag()
    parser.add_rule_flags(grid=True)
    add_setting_flags(parser, arguments, grid=True)
    grid = {"seed": [0, 1, 2], **parser.read(arguments)}
    out = user_path(grid.pop("out", "sweeps/sweep"))
    workers, scheduler = grid.pop("workers", None), grid.pop("scheduler", None)
    against, games = grid.pop("against", ["odds", "tactician"]), grid.pop("games", DEFAULT_GAMES)
    exact, exploit, trust_code = (grid.pop(name, False) for name in ("exact", "exploit", "trust_code"))
    jobs = plan_jobs(out, grid, against, games, exact, trust_code, exploit)
    workers = worker_count(workers, scheduler, max(job.run.settings.cores for job in jobs))
    check_writable(out / SWEEP_FILE, has_format(SweepRecord.format()))
    need_extra("plot", "matplotlib")

    outcomes: dict[Path, Outcome | str] = {}
    each_once = {job.run.folder: job for job in jobs}.values()  # Two rows may be of the same runs.
    with (
        run_jobs(do_job, each_once, workers, scheduler) as ended,
        ProgressBar("sweep", len(each_once)) as bar,
    ):
        keep_defaults(out)
        bar.say(f"{len(each_once)} runs in {out}. Each has its own log.txt.")
        for job, future in ended:
            try:
                outcomes[job.run.folder] = outcome = future.result()
                state = "skipped" if outcome.skipped else "done"
            except Exception as error:  # Whatever befalls one run, the others go on.
                outcomes[job.run.folder] = reason = str(error) or type(error).__name__
                state = f"FAILED: {reason}"
            bar.count(f"{job.cell}, seed {job.run.settings.seed}: {state}")
    print()
    print_tables([summarise(out, jobs, outcomes)])
    print(f"\nWrote the table and the curves to {printable(str(out))}")
    if failed := sum(isinstance(outcome, str) for outcome in outcomes.values()):
        print(f"error: {failed} of {len(outcomes)} runs failed. The same command tries them again", file=sys.stderr)
    return 1 if failed else 0
