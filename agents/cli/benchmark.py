"""Score agents and training methods on a suite of fixed tasks. The score is a distance: the win share by which an
agent falls short of the task's target. Less is better.

An ENTRY is an agent, as for twod evaluate, or LABEL='PATTERN'. Each file or run that the pattern matches counts as one
training seed of that label. In a pattern, {task} stands for a task's name, and {steps} for the number in a series of
checkpoints. If the pattern has {seed}, only that part of a name tells seeds apart.

If the command is interrupted, run it again to resume.
"""

from twod_env import InputError
from twod_env.render import printable

from ..experiments.suite.running import DEFAULT_CACHE, benchmark
from ..experiments.suite.tasks import describe_suites, newest_suite_with
from .arguments import Example, Parser
from .flag_values import comma_separated, integer
from .streams import print_findings

_EXAMPLES = (
    Example("tactician odds", "Score two bots on all tasks of suite 2."),
    Example("runs/a --tasks duel", "Score one run on one task."),
    Example("mine='runs/mine-{task}-seed*' --report report", "Score all seeds of a method, with pictures."),
)


def run(arguments: list[str]) -> int:
    """Run `twod benchmark`. Each flag is the argument of `benchmark` with the same name."""
    given = _new_parser().read(arguments)
    if "tasks" in given:
        given["tasks"] = comma_separated(given["tasks"])
    if "suite" not in given:
        given["suite"] = newest_suite_with(given.get("tasks", ()))
    result = print_findings(lambda: benchmark(**given))
    if "report" in given:
        print(printable(f"Wrote the report to {given['report']}"))
    if result.failed:
        command = "The same command with a new --report" if "report" in given else "The same command"
        raise InputError(f"an agent failed or its worker was lost, as the notes say. {command} tries it again")
    return 0


def _new_parser() -> Parser:
    parser = Parser("twod benchmark", __doc__, _EXAMPLES, common=("--tasks", "--suite", "--json", "--report"))
    parser.add_operand("entries", "ENTRY", "what to score, such as odds, or dqn='runs/dqn-{task}-seed*'", nargs="+")
    suites = f"{describe_suites()} (default: 2, or 1 if --tasks names a task that only suite 1 has)"
    parser.add("--suite", type=integer, metavar="N", help=suites)
    parser.add("--tasks", nargs="+", type=str.lower, metavar="NAME", help="run only these tasks (default: the suite)")
    parser.add("--json", metavar="FILE", help="also write the scores into this file")
    parser.add("--report", metavar="DIR", help="write tables and pictures into this new folder")
    parser.add(
        "--cache", metavar="DIR", help=f"folder of finished distances, to resume from (default: {DEFAULT_CACHE})"
    )
    games = "games on each task, for a slow agent; the scores are then unofficial (default: the suite's numbers)"
    parser.add("--games", type=integer, metavar="N", help=games)
    parser.add_illegal_flag()
    parser.add_trust_flag()
    parser.add_worker_flags("agents to score", "the agents' files")
    return parser
