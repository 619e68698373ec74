"""The flags that `twod train` and `twod sweep` share: one for each field of each method's settings."""

import argparse
import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from twod_env import Rules

from ..experiments.suite.tasks import ALL_TASKS
from ..training.common_settings import AGENT_LIST_SETTINGS
from ..training.methods import DEFAULT_METHOD, METHODS, methods_with_setting
from ..training.own_learner import settings_class_for
from ..training.setting_fields import Option, flag_of, options_of
from ..training.user_code import CodeLoader
from .arguments import Parser
from .config_file import read_config
from .flag_values import integer, number, yes_or_no

DEFAULT_SEEDS = (0, 1, 2)  # of a sweep
_ABOUT_DEFAULTS = "Other rules can have other defaults. A run's run.json has the values used."


class _ValueReader(NamedTuple):
    """How a value of one type is read from the command line, and what `--help` calls such a value."""

    read: Callable[[str], Any]
    metavar: str


_READERS: dict[type, _ValueReader] = {
    int: _ValueReader(integer, "N"),
    float: _ValueReader(number, "X"),
    str: _ValueReader(str, "NAME"),
    bool: _ValueReader(yes_or_no, "yes|no"),
}


def add_setting_flags(parser: Parser, arguments: list[str], code_loader: CodeLoader, grid: bool = False) -> None:
    """Add `--config`, `--method`, `--task` and a flag for each setting.

    Args:
        parser: The command's parser.
        arguments: The command's arguments. A learner that they name brings flags for its own settings.
        code_loader: Runs the file of such a learner.
        grid: Let each flag take several values, as the axis of a sweep.
    """
    common_group = parser.add_argument_group("training", _ABOUT_DEFAULTS)
    _add_config_method_and_task(parser, common_group, grid)

    # `--help` has a section for each set of methods that share some settings.
    groups = {tuple(METHODS): common_group}
    # Finding the defaults means building each method's settings, which only `--help` has a use for.
    shows_defaults = any(word == "--help" or word.startswith("-h") for word in arguments)
    for option in _all_options(arguments, code_loader):
        methods = tuple(methods_with_setting(option.name))
        if methods not in groups:
            title = f"only with --method {' or '.join(methods)}" if methods else "your learner"
            groups[methods] = parser.add_argument_group(title)
        help_text = _help_with_default(option, methods, grid) if shows_defaults else option.help
        _add_flag(parser, groups[methods], option, help_text, grid)
    if grid:
        sample_group = groups[tuple(methods_with_setting("sample"))]
        parser.switch("--greedy", "the same as --sample no", sample_group, dest="sample", const=[False])


def _add_config_method_and_task(parser: Parser, group: Any, grid: bool) -> None:
    def add_choice(flag: str, choices: Sequence[str], help_text: str) -> None:
        metavar = "|".join(choices)
        nargs = "+" if grid else None
        parser.add(flag, type=str.lower, choices=choices, nargs=nargs, metavar=metavar, help=help_text, to=group)

    parser.add(
        "--config", metavar="FILE", help="read flags from this TOML file; the command line overrides it", to=group
    )
    purposes = "; ".join(f"{method}: {settings_class.purpose}" for method, settings_class in METHODS.items())
    add_choice("--method", list(METHODS), f"{purposes} (default: {DEFAULT_METHOD})")
    add_choice(
        "--task", list(ALL_TASKS), "train for this task of the benchmark: its rules, and its opponent if it has one"
    )


def _all_options(arguments: list[str], code_loader: CodeLoader) -> list[Option]:
    """Give the settings of the learners that the arguments name and of all methods, each name once."""
    settings_classes = [settings_class_for(DEFAULT_METHOD, learner, code_loader) for learner in _learners_in(arguments)]
    settings_classes += METHODS.values()
    options: dict[str, Option] = {}
    for settings_class in settings_classes:
        options |= options_of(settings_class)
    return list(options.values())


def _learners_in(arguments: list[str]) -> list[str]:
    """Read only the learners, from `--learner` or the config file. The other flags depend on them."""
    early_parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    learner_flag = early_parser.add_argument("--learner", nargs="*")
    early_parser.add_argument("--config", nargs="?")
    given, _ = early_parser.parse_known_args(arguments)
    if given.learner:
        return given.learner
    if given.config:
        from_file = read_config(given.config, {"--learner": learner_flag}, skip_unknown=True)
        return from_file.get("learner", [])
    return []


def _add_flag(parser: Parser, group: Any, option: Option, help_text: str, grid: bool) -> None:
    if option.name == "sample" and not grid:
        parser.add_sample_flags()  # `--sample` and `--greedy` are spelled as in the other commands.
        return
    spellings = [flag_of(option.name)]
    if grid and option.name == "seed":
        spellings.append("--seeds")
    keywords = _argparse_keywords(option, grid)
    if grid:
        keywords["nargs"] = "+"
    parser.add(*spellings, help=help_text, to=group, **keywords)


def _argparse_keywords(option: Option, grid: bool) -> dict[str, Any]:
    """Give the arguments of `add_argument` that say how a value of this setting is typed."""
    if option.name in AGENT_LIST_SETTINGS:
        return {"nargs": "+", "metavar": "AGENT"}
    reader = _READERS[option.item_type]
    alternatives = list(option.choices)
    if option.code:
        alternatives.append(f"FILE.py:{option.code}")
    metavar = "|".join(alternatives) or reader.metavar
    if option.is_tuple:
        return {"type": functools.partial(_read_tuple, reader.read), "metavar": f"{metavar},{metavar}"}
    if option.item_type is bool and not grid:
        return {"action": argparse.BooleanOptionalAction}
    return {"type": reader.read, "metavar": metavar}


def _read_tuple(read_item: Callable[[str], Any], text: str) -> tuple[Any, ...]:
    """Read several values that are written as 64,64 or as 64x64."""
    items = re.sub(r"(?<=\d)[xX](?=\d)|,", " ", text).split()
    return tuple(read_item(item) for item in items)


def _help_with_default(option: Option, methods: Sequence[str], grid: bool) -> str:
    """Give a flag's help with its default. `methods` are those that have the setting, and none for a learner's own."""
    if "default:" in option.help:
        return option.help
    if grid and option.name == "seed":
        default = " ".join(str(seed) for seed in DEFAULT_SEEDS)
    elif methods:
        default = _defaults_of_methods(option.name, methods)
    else:
        default = str(option.default).replace("%", "%%")  # argparse formats the help with %.
    return f"{option.help} (default: {default})" if default else option.help


def _defaults_of_methods(name: str, methods: Sequence[str]) -> str:
    """Write the first method's default, and the others' where they differ, as in "4_096; sb3: 2_048"."""
    first_text = _default_text(name, methods[0])
    parts = [first_text]
    for method in methods[1:]:
        text = _default_text(name, method)
        if text != first_text:
            parts.append(f"{method}: {text}")
    return "; ".join(parts)


def _default_text(name: str, method: str) -> str:
    """Write one method's default under the default rules, as a user would type it."""
    value = _default_values(method)[name]
    if value is None:
        return ""
    if isinstance(value, tuple):
        separator = " " if name in AGENT_LIST_SETTINGS else ","
        return separator.join(str(item) for item in value)
    return f"{value:_}" if isinstance(value, int) else str(value)


@functools.cache
def _default_values(method: str) -> dict[str, Any]:
    settings = METHODS[method]()
    return settings.field_values() | settings.defaults_under(Rules())
