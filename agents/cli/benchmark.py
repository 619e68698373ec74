"""Score agents and methods on five fixed tasks, by their distance in win share from perfect play or a reference.

An ENTRY is an agent, as for twod evaluate, or LABEL='PATTERN', each match of which is one training seed. In a pattern,
{task} stands for a task's name and {steps} for the number in a series of checkpoints. Run it again to resume.
"""

from twod_env import InputError

from ..evaluation.entries import members_of, read_entries, series_of
from ..experiments.suite.running import DEFAULT_CACHE, benchmark
from ..experiments.suite.tasks import TASKS
from .arguments import Parser, add_illegal_flag, add_trust_flag, add_worker_flags, check_json, comma_separated, integer
from .findings import save_and_print


def run(arguments: list[str]) -> int:
    parser = Parser("twod benchmark", __doc__)
    add = parser.add_argument
    add("entries", nargs="+", metavar="ENTRY", help="such as odds, or dqn='runs/dqn-{task}-seed*'")
    add("--tasks", nargs="+", type=str.lower, metavar="NAME", help=f"default: {' '.join(TASKS)}")
    add("--json", metavar="FILE", help="write the scores here too")
    add("--report", metavar="DIR", help="write tables and pictures into this new folder")
    add("--cache", metavar="DIR", help=f"folder of finished distances, to resume from (default: {DEFAULT_CACHE})")
    add("--games", type=integer, metavar="N", help="games on duel and table, in place of the suite's, for a slow agent")
    add_illegal_flag(parser)
    add_trust_flag(parser)
    add_worker_flags(parser, "agents to judge", "the agents' files")
    given = parser.read(arguments)
    if "tasks" in given:
        given["tasks"] = comma_separated(given["tasks"])
    if (json_file := given.pop("json", None)) is not None:
        seeds = (
            seed for each in members_of(read_entries(given["entries"])) for t in TASKS for seed in series_of(each, t)
        )
        check_json(json_file, given, (agent for seed in seeds for agent in seed.values()))

    found = save_and_print(lambda: benchmark(**given), json_file, given, notes=True)
    if found.failed:
        raise InputError("an agent failed or its worker was lost, as the notes say. The same command tries it again")
    return 0
