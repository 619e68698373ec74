"""A flag for each setting of each method of training."""

import argparse
import functools
import re
from collections.abc import Callable
from typing import Any

from twod_env import Rules

from ..experiments.suite.tasks import ALL_TASKS
from ..training.options import AGENT_SETTINGS, flag_of, options_of
from ..training.planning import Planner
from ..training.settings import DEFAULT_METHOD, METHODS, owners_of
from .arguments import Parser, integer, number, read_config, yes_or_no

_READERS: dict[type, tuple[Callable[[str], Any], str]] = {
    int: (integer, "N"),
    float: (number, "X"),
    str: (str, "NAME"),
    bool: (yes_or_no, "yes|no"),
}


def _learners_in(arguments: list[str]) -> list[str]:
    """They are needed before the rest can be read."""
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags = {"--learner": early.add_argument("--learner", nargs="*")}
    early.add_argument("--config", nargs="?")
    given = early.parse_known_args(arguments)[0]
    return given.learner or (read_config(given.config, flags, others=True).get("learner", []) if given.config else [])


_DEFAULTS = "The defaults are those for the default rules. A run's run.json has the values that it took."


def add_setting_flags(parser: Parser, arguments: list[str], grid: bool = False) -> None:
    """Those of the learners that the `arguments` name, too. With `grid`, each flag takes several values."""
    several: dict[str, Any] = {"nargs": "+"} if grid else {}
    groups = {tuple(METHODS): (common := parser.add_argument_group("training", _DEFAULTS))}
    parser.add("--config", metavar="FILE", help="a TOML file whose keys are these flags' names; flags win", to=common)
    methods = "; ".join(f"{name}: {kind.purpose}" for name, kind in METHODS.items()) + f" (default: {DEFAULT_METHOD})"
    task = "train for this task of the benchmark: its rules, and its opponent if it has one"
    for name, choices, purpose in (("--method", METHODS, methods), ("--task", ALL_TASKS, task)):
        parser.add(name, type=str.lower, choices=choices, metavar="|".join(choices), help=purpose, to=common, **several)

    kinds = [*(Planner().settings_class(DEFAULT_METHOD, each) for each in _learners_in(arguments)), *METHODS.values()]
    for name, option in {name: each for kind in kinds for name, each in options_of(kind).items()}.items():
        if (owners := tuple(owners_of(name))) not in groups:
            groups[owners] = parser.add_argument_group(f"--method {' or '.join(owners)}" if owners else "your learner")
        read, metavar = _READERS[option.kind]
        metavar = "|".join([*option.choices, *([f"FILE.py:{option.code}"] if option.code else [])]) or metavar
        how: dict[str, Any] = {"type": read, "metavar": metavar}
        if name in AGENT_SETTINGS:
            how = {"nargs": "+", "metavar": "AGENT"}
        elif option.is_list:
            how = {"type": functools.partial(_listed, read), "metavar": f"{metavar},{metavar}"}
        elif option.kind is bool and not grid:
            how = {"action": argparse.BooleanOptionalAction}
        seeds = ["--seeds"] if grid and name == "seed" else []
        default = "0 1 2" if seeds else _default(name, owners) if owners else str(option.default).replace("%", "%%")
        purpose = option.help + (f" (default: {default})" if default and "default:" not in option.help else "")
        if name == "sample" and not grid:
            parser.add_sample_flags()
        else:
            parser.add(flag_of(name), *seeds, help=purpose, to=groups[owners], **how | several)
    if grid:
        parser.switch(
            "--greedy", "the same as --sample no", groups[tuple(owners_of("sample"))], dest="sample", const=[False]
        )


def _listed(read: Callable[[str], Any], text: str) -> tuple[Any, ...]:
    """From 64,64 or 64x64."""
    return tuple(map(read, re.sub(r"(?<=\d)[xX](?=\d)|,", " ", text).split()))


def _default(name: str, methods: tuple[str, ...]) -> str:
    """The first method's, and those of the others where they differ."""
    shown = {}
    for method in methods:
        value = METHODS[method]().usual_under(Rules()).get(name, getattr(METHODS[method], name))
        if isinstance(value, tuple):
            value = ("," if name == "hidden" else " ").join(map(str, value))
        shown[method] = f"{value:_}" if isinstance(value, int) else "" if value is None else str(value)
    first = shown[methods[0]]
    others = [f"{method}: {text}" for method, text in shown.items() if text != first]
    return "; ".join([first, *others])
