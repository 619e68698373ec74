"""Train and evaluate a run for every combination of the flags' values, and end with one table.

Run the same command again to skip finished runs and resume broken ones.
"""

import sys

from twod_env.checks import need_extra
from twod_env.records import check_writable, user_path
from twod_env.render import printable

from ..evaluation.study import DEFAULT_GAMES
from ..experiments.sweep.planning import keep_defaults, plan_jobs
from ..experiments.sweep.running import executor_for, run_jobs
from ..experiments.sweep.summary import notes_on, summarise
from ..output.progress import progress_bar
from .arguments import Parser, add_rule_flags, add_setting_flags, add_trust_flag, add_worker_flags, integer


def run(arguments: list[str]) -> int:
    parser = Parser("twod sweep", __doc__)
    add = parser.add_argument
    add(
        "--out", default="sweeps/sweep", metavar="DIR", help="folder for the runs and the table (default: sweeps/sweep)"
    )
    add(
        "--against",
        nargs="+",
        default=["odds", "tactician"],
        metavar="AGENT",
        help="whom each run plays at the end (default: odds tactician)",
    )
    add(
        "--games",
        type=integer,
        default=DEFAULT_GAMES,
        metavar="N",
        help="games against each agent for each run (default: 20_000)",
    )
    add_worker_flags(parser, "runs", "--out")
    add_trust_flag(parser)
    add_rule_flags(parser, grid=True)
    add_setting_flags(parser, grid=True)
    grid = parser.read(arguments)
    out, workers, scheduler = user_path(grid.pop("out")), grid.pop("workers"), grid.pop("scheduler")
    against, games, trust_code = grid.pop("against"), grid.pop("games"), grid.pop("trust_code")
    jobs = plan_jobs(out, {"seed": [0, 1, 2], **grid}, against, games, trust_code)
    check_writable(out / "sweep.json")
    need_extra("plot", "matplotlib")

    outcomes = {}
    with executor_for(jobs, workers, scheduler) as executor, progress_bar("sweep", len(jobs)) as advance:
        keep_defaults(out)
        print(printable(f"{len(jobs)} runs in {out}. Each has its own log.txt."), flush=True)
        for job, outcome in run_jobs(executor, jobs):
            outcomes[job] = outcome
            state = f"FAILED: {outcome['error']}" if "error" in outcome else "skipped" if outcome["skipped"] else "done"
            print(printable(f"[{len(outcomes)}/{len(jobs)}] {job.cell}, seed {job.settings.seed}: {state}"), flush=True)
            advance(len(outcomes))
    print(f"\n{summarise(out, jobs, outcomes).text()}\n")
    for note in notes_on(jobs, outcomes):
        print(printable(f"Note: {note}."))
    print(printable(f"Wrote the table and the curves to {out}"))
    if failed := sum("error" in outcome for outcome in outcomes.values()):
        print(f"error: {failed} of {len(jobs)} runs failed. The same command tries them again", file=sys.stderr)
    return 1 if failed else 0
