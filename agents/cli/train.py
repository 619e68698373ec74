"""Train an agent by self-play, and write a run folder."""

from pathlib import Path

from twod_env import InputError
from twod_env.records import user_path
from twod_env.render import printable

from ..experiments.task_runs import refuse_banned_history, with_task
from ..output.shell import shell_word
from ..storage.run_folder import read_run
from ..training.given import Given
from ..training.launch import continue_run, start_run
from ..training.loop import TrainResult
from ..training.methods import DEFAULT_METHOD
from ..training.planning import plan_run
from ..training.resolver import Resolver
from ..training.resuming import plan_resumed_run
from ..training.run import Run
from ..training.user_code import CodeLoader
from .arguments import Example, Parser
from .settings import add_setting_flags

_EXAMPLES = (
    Example("", "Train PPO for two players with the default settings, in a new folder in runs/."),
    Example("--players 4 --steps 2e6 --out runs/four", "Train a short run for four players."),
    Example("--resume runs/four --steps 4e6", "Go on with that run, up to a new total of steps."),
)
_COMMON_FLAGS = ("--players", "--config", "--task", "--seed", "--steps", "--minutes", "--opponent")


def run(arguments: list[str]) -> int:
    code_loader = CodeLoader()
    flags = _parser(arguments, code_loader).read(arguments)
    out = flags.pop("out", None)
    resume = flags.pop("resume", None)
    task = flags.pop("task", None)
    resolver = Resolver(flags.pop("trust_code", False), code_loader)
    given = Given.from_values(flags)

    if resume is None:
        planned = _plan_new(given, task, resolver)
        result = start_run(planned, out)
    else:
        planned = _plan_resumed(user_path(resume), out, given, task, resolver)
        result = continue_run(planned)
    _print_next_step(result, resolver.settings_naming_code(planned.settings))
    if result.stopped_by is None:
        return 0
    return 128 + result.stopped_by  # A shell reports this status for a program that a signal stopped.


def _parser(arguments: list[str], code_loader: CodeLoader) -> Parser:
    parser = Parser("twod train", __doc__, _EXAMPLES, _COMMON_FLAGS)
    new_or_resumed = parser.common_group.add_mutually_exclusive_group()
    parser.add("--out", metavar="DIR", help="a folder for the run (default: a new one in runs/)", to=new_or_resumed)
    parser.add("--resume", metavar="DIR", help="go on with this run; --steps sets a new total", to=new_or_resumed)
    parser.add_trust_flag()
    parser.add_rule_flags()
    add_setting_flags(parser, arguments, code_loader)
    return parser


def _plan_new(given: Given, task: str | None, resolver: Resolver) -> Run:
    if task is None:
        return plan_run(given, resolver)
    given = with_task(given, task, given.method or DEFAULT_METHOD, resolver)
    planned = plan_run(given, resolver)
    refuse_banned_history(planned)
    return planned


def _plan_resumed(folder: Path, out: str | None, given: Given, task: str | None, resolver: Resolver) -> Run:
    # The config file that began the run may name the run's own folder as `out`.
    if out is not None and user_path(out).resolve() != folder.resolve():
        raise InputError(f"resuming goes on in {folder}, so it cannot write to {out}. Drop --out or --resume")
    if task is None:
        return plan_resumed_run(folder, given, resolver)
    given = with_task(given, task, read_run(folder).method, resolver)
    planned = plan_resumed_run(folder, given, resolver)
    refuse_banned_history(planned)
    return planned


def _print_next_step(result: TrainResult, settings_naming_code: list[str]) -> None:
    """Say how the run ended, and give the command that resumes or measures it."""
    folder = printable(shell_word(str(result.folder)))
    if result.stopped_by is not None:
        trust = " --trust-code" if settings_naming_code else ""
        print(f"Stopped and saved at step {result.steps:,}. To go on: twod train --resume {folder}{trust}")
        return
    ending = "Its callback stopped it after" if result.stopped_early else "Finished"
    trust = " --trust-code" if "network" in settings_naming_code else ""  # Playing needs no other code.
    print(f"{ending} {result.steps:,} steps in {result.seconds:.0f} s. To measure it: twod evaluate {folder}{trust}")
