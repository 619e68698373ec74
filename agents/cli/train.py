"""Train an agent by self-play, and write a run folder."""

from twod_env import InputError
from twod_env.records import user_path
from twod_env.render import printable

from ..experiments.suite.tasks import check_run, with_task
from ..output.tables import shell_word
from ..storage.run_folder import read_run
from ..training.launch import go_on, start
from ..training.planning import Planner, code_in
from ..training.settings import DEFAULT_METHOD
from .arguments import Parser
from .settings import add_setting_flags


def run(arguments: list[str]) -> int:
    parser = Parser("twod train", __doc__)
    where = parser.add_mutually_exclusive_group()
    parser.add("--out", metavar="DIR", help="a folder for the run (default: a new one in runs/)", to=where)
    parser.add("--resume", metavar="DIR", help="go on with this run; --steps sets a new total", to=where)
    parser.add_trust_flag()
    parser.add_rule_flags()
    add_setting_flags(parser, arguments)
    given = parser.read(arguments)
    out, planner = given.pop("out", None), Planner(given.pop("trust_code", False))
    begun = user_path(given.pop("resume")) if "resume" in given else None
    if begun is None:
        planned = planner.new(with_task(given, given.get("method", DEFAULT_METHOD)))
    elif out is None or user_path(out).resolve() == begun.resolve():  # The config that began the run may name it.
        planned = planner.resumed(begun, with_task(given, read_run(begun).method))
    else:
        raise InputError(f"resuming goes on in {begun}, so it cannot write to {out}. Drop --out or --resume")
    if "task" in given:
        check_run(planned)
    result = start(planned, out) if begun is None else go_on(planned)

    folder, code = printable(shell_word(str(result.folder))), code_in(planned)
    if result.stopped_by is not None:
        trust = " --trust-code" if code else ""
        print(f"Stopped and saved at step {result.steps:,}. To go on: twod train --resume {folder}{trust}")
        return 128 + result.stopped_by
    ending = "Its callback stopped it after" if result.stopped_early else "Finished"
    trust = " --trust-code" if "network" in code else ""
    print(f"{ending} {result.steps:,} steps in {result.seconds:.0f} s. To measure it: twod evaluate {folder}{trust}")
    return 0
