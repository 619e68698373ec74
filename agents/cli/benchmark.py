"""Score agents and methods on a fixed suite, by their distance in win share from perfect play or a reference.

An ENTRY is an agent, as for twod evaluate, or LABEL='PATTERN', each match of which is one training seed. In a pattern,
{task} stands for a task's name, {steps} for the number in a series of checkpoints, and {seed} for all that tells seeds
apart. Run it again to resume.
"""

from twod_env import InputError
from twod_env.render import printable

from ..experiments.suite.running import DEFAULT_CACHE, benchmark
from ..experiments.suite.tasks import SUITES
from .arguments import Parser
from .flag_values import comma_separated, integer
from .streams import print_findings


def run(arguments: list[str]) -> int:
    """Run `twod benchmark`. Each flag is the argument of `benchmark` with the same name."""
    given = _new_parser().read(arguments)
    if "tasks" in given:
        given["tasks"] = comma_separated(given["tasks"])
    result = print_findings(lambda: benchmark(**given))
    if "report" in given:
        print(printable(f"Wrote the report to {given['report']}"))
    if result.failed:
        command = "The same command with a new --report" if "report" in given else "The same command"
        raise InputError(f"an agent failed or its worker was lost, as the notes say. {command} tries it again")
    return 0


def _new_parser() -> Parser:
    parser = Parser("twod benchmark", __doc__)
    parser.add("entries", nargs="+", metavar="ENTRY", help="such as odds, or dqn='runs/dqn-{task}-seed*'")
    suites = "; ".join(f"{number}: {' '.join(tasks)}" for number, tasks in SUITES.items())
    parser.add("--suite", type=integer, metavar="N", help=f"{suites} (default: 1)")
    parser.add("--tasks", nargs="+", type=str.lower, metavar="NAME", help="default: all of the suite's")
    parser.add("--json", metavar="FILE", help="write the scores here too")
    parser.add("--report", metavar="DIR", help="write tables and pictures into this new folder")
    parser.add(
        "--cache", metavar="DIR", help=f"folder of finished distances, to resume from (default: {DEFAULT_CACHE})"
    )
    parser.add("--games", type=integer, metavar="N", help="games on a task, in place of the suite's, for a slow agent")
    parser.add_illegal_flag()
    parser.add_trust_flag()
    parser.add_worker_flags("agents to judge", "the agents' files")
    return parser
