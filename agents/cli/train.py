"""Train an agent by self-play, and write a run folder."""

from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import warn
from twod_env.records import user_path
from twod_env.render import printable

from ..experiments.suite.tasks import TASKS, Task, check_unmet
from ..loading.specs import Loader, own_names
from ..output.tables import shell_word
from ..training.launch import code_in, plan, resume, saved_run, start
from ..training.settings import DEFAULT_METHOD, owners_of, settings_for
from .arguments import Parser, add_rule_flags, add_setting_flags, add_trust_flag, take_rule_flags


def _take_task(task: Task, method: str, given: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """Put the task's opponent among the settings, and return its rules."""
    if Rules.from_dict({**vars(task.rules), **fields}) != task.rules:
        raise InputError(f"the task {task.name} is {task.rules}. Drop --task or the rule flags")
    # Before any other complaint about them.
    check_unmet(task, own_names([given.get("init", ""), *given.get("opponent", ())], [task.rules]))
    if task.opponent and method in owners_of("opponent"):
        given.setdefault("opponent", [task.opponent])
    elif task.opponent:
        warn(f"--method {method} learns by self-play alone, so it will not meet {task.opponent}")
    return vars(task.rules)


def run(arguments: list[str]) -> int:
    parser = Parser("twod train", __doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", metavar="DIR", help="a folder for the run (default: a new one in runs/)")
    where.add_argument("--resume", metavar="DIR", help="go on with this run; --steps sets a new total")
    purpose = "train for this task of the benchmark: its rules, and its opponent if it has one"
    parser.add_argument("--task", type=str.lower, choices=TASKS, metavar="|".join(TASKS), help=purpose)
    add_trust_flag(parser)
    add_rule_flags(parser)
    add_setting_flags(parser)
    given = parser.read(arguments)
    fields = take_rule_flags(given)
    if "resume" in given:  # A config that began the run may name its folder.
        given.pop("out", None)
    begun = saved_run(user_path(given["resume"])) if "resume" in given else None
    task = TASKS[given.pop("task")] if "task" in given else None
    if task is not None:
        method = begun.settings.method if begun else given.get("method", DEFAULT_METHOD)
        fields = _take_task(task, method, given, fields)

    if begun is not None:
        folder = given.pop("resume")
        rules, method = begun.rules, begun.settings.method
        if given.pop("method", method) != method:
            raise InputError(f"{folder} is a run of --method {method}, which cannot change. Drop --method")
        if Rules.from_dict({**vars(rules), **fields}) != rules:
            raise InputError(f"{folder} is a run of {rules}, which cannot change. Drop the rule flags")
        if task is not None:
            check_unmet(task, [*begun.met, *begun.starts])
        result = resume(folder, **given)
    else:
        out, loader = given.pop("out", None), Loader(given.pop("trust_code"))
        settings = settings_for(given.pop("method", DEFAULT_METHOD), given)
        planned = plan(None, settings, given, loader, **fields)
        if task is not None:
            check_unmet(task, [*planned.met, *planned.starts])
        result = start(planned, out, True)

    folder = printable(shell_word(str(result.folder)))
    if result.stopped_by is not None:
        trust = " --trust-code" if code_in(saved_run(result.folder).settings) else ""
        print(f"Stopped and saved at step {result.steps:,}. To go on: twod train --resume {folder}{trust}")
        return 128 + result.stopped_by
    trust = " --trust-code" if "network" in code_in(saved_run(result.folder).settings) else ""
    print(f"Finished {result.steps:,} steps in {result.seconds:.0f} s. To measure it: twod evaluate {folder}{trust}")
    return 0
