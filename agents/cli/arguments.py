"""The parser of every command, and the flags that several commands share."""

import argparse
import dataclasses
from typing import Any, NoReturn

from twod_env import JOKERS, InputError, Rules
from twod_env.checks import did_you_mean
from twod_env.core import VARIANTS
from twod_env.records import VARIANT_WORDS

from .config_file import read_config
from .flag_values import integer, takes_comma_list, yes_or_no


class Parser(argparse.ArgumentParser):
    """An argument parser that raises `InputError` for a mistake, instead of printing a page of usage.

    A flag that was not given is left out of the result. So a command can tell what the user chose from a default, and
    the defaults stay with the code that does the work.
    """

    def __init__(self, prog: str, description: str | None) -> None:
        # No abbreviations: a new flag would break the scripts that use them.
        super().__init__(prog, description=description, allow_abbrev=False, argument_default=argparse.SUPPRESS)
        self._flags: dict[str, argparse.Action] = {}

    def add(self, *names: str, to: Any = None, **options: Any) -> None:
        """Add an argument as `add_argument` does, to this parser or to its group `to`."""
        for name in names:
            if name in self._flags:
                raise InputError(f"{name} is a flag of {self.prog} already. Give your setting another name")
        group = self if to is None else to
        action = group.add_argument(*names, **options)
        for name in action.option_strings:
            self._flags[name] = action

    def switch(self, name: str, purpose: str, to: Any = None, *, const: object = True, **options: Any) -> None:
        """Add a flag that takes no value, and stores `const`."""
        self.add(name, to=to, help=purpose, action="store_const", const=const, **options)

    def add_rule_flags(self, grid: bool = False) -> None:
        """Add a flag for each field of `Rules`. With `grid`, as in a sweep, each flag takes several values."""
        shared: dict[str, Any] = {"to": self.add_argument_group("rules")}
        if grid:
            shared["nargs"] = "+"
        self.add("--players", dest="num_players", type=integer, metavar="N", help="2 to 8 (default: 2)", **shared)
        self.add("--rounds", type=integer, metavar="N", help="1 to 100 (default: 5)", **shared)
        self.add("--jokers", metavar="NAMES", help=f"all, none, or some of {','.join(JOKERS)} (default: all)", **shared)
        defaults = dataclasses.asdict(Rules())
        for variant in VARIANTS:
            name = "--" + variant.replace("_", "-")
            purpose = VARIANT_WORDS[variant]
            if defaults[variant]:
                purpose += " (default: yes)"
            if grid:
                self.add(name, help=purpose, type=yes_or_no, metavar="yes|no", **shared)
            else:
                self.add(name, help=purpose, action=argparse.BooleanOptionalAction, **shared)

    def add_sample_flags(self) -> None:
        """Add --sample and --greedy, which set `sample` to True and to False."""
        either = self.add_mutually_exclusive_group()
        self.switch("--sample", "policies sample their moves (default: under sealed exits)", either)
        self.switch("--greedy", "policies play their likeliest move", either, dest="sample", const=False)

    def add_judge_flag(self) -> None:
        purpose = "whose values to go by (default: perfect if it exists, else champion)"
        self.add("--judge", metavar="AGENT", help=purpose)

    def add_trust_flag(self) -> None:
        self.switch("--trust-code", "let a run import the Python code that it names, such as its own network")

    def add_illegal_flag(self) -> None:
        purpose = "what a bad answer of your own agent does: stop the work, or count and play PASS (default: raise)"
        self.add("--illegal", type=str.lower, choices=("raise", "pass"), help=purpose)

    def add_worker_flags(self, jobs: str, shared: str) -> None:
        """Add --workers and --scheduler. Their help names the `jobs`, and the `shared` files that workers must see."""
        self.add("--workers", type=integer, metavar="N", help=f"{jobs} at once (default: one a core)")
        purpose = f"address of a Dask cluster, whose workers must all see {shared}"
        self.add("--scheduler", metavar="ADDRESS", help=purpose)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")

    def read(self, arguments: list[str]) -> dict[str, Any]:
        """Parse a command line into a dict of what was given. A flag wins over the same key in a --config file."""
        self._refuse_unknown_flags(arguments)
        words = self._rejoin_comma_lists(arguments)
        given = vars(self.parse_intermixed_args(words))
        if "config" not in given:
            return given
        from_file = read_config(given.pop("config"), self._flags)
        return from_file | given

    def _refuse_unknown_flags(self, arguments: list[str]) -> None:
        """Name a mistyped flag and suggest the nearest, which argparse would not do."""
        for word in arguments:
            name = _flag_name(word)
            if name.startswith("--") and name not in ("--", "--help", *self._flags):
                raise InputError(f"unknown flag {name}.{did_you_mean(name, self._flags)} See {self.prog} --help")

    def _rejoin_comma_lists(self, arguments: list[str]) -> list[str]:
        """Put together again a value such as that of `--jokers reroll, cancel`, which the shell splits at the space."""
        words: list[str] = []
        is_in_list = False
        for word in arguments:
            if word.startswith("-"):
                action = self._flags.get(_flag_name(word))
                is_in_list = action is not None and takes_comma_list(action)
                words.append(word)
            elif is_in_list and (words[-1].endswith(",") or word.startswith(",")):
                words[-1] += word
            else:
                words.append(word)
        return words


def _flag_name(word: str) -> str:
    """The flag in a word such as `--players=3`."""
    name, _, _ = word.partition("=")
    return name


def take_rule_flags(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the rule flags from what was given, and return them as fields of `Rules`."""
    rule_names = [field.name for field in dataclasses.fields(Rules)]
    return {name: given.pop(name) for name in rule_names if name in given}
