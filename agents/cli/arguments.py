"""The parser of every command, and the flags that several commands share."""

import argparse
import dataclasses
import shutil
import textwrap
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, NoReturn

from twod_env import JOKERS, InputError, Rules
from twod_env.checks import did_you_mean
from twod_env.core import VARIANTS
from twod_env.records import VARIANT_WORDS

from .config_file import read_config
from .flag_values import integer, takes_comma_list, yes_or_no

_NARROWEST_HELP = 20  # columns


class Example(NamedTuple):
    """A command line that `--help` shows. `arguments` are the words after the command's name."""

    arguments: str
    purpose: str


class Parser(argparse.ArgumentParser):
    """An argument parser that raises `InputError` for a mistake, instead of printing a page of usage.

    A flag that was not given is left out of the result. So a command can tell what the user chose from a default, and
    the defaults stay with the code that does the work.

    Args:
        prog: The command's name.
        description: `--help` starts with its first paragraph, and ends with the other paragraphs.
        examples: `--help` shows them after the first paragraph.
        common: The flags that `--help` lists first, whichever group they are added to. Flags that exclude each other
            get there through `common_group.add_mutually_exclusive_group()` instead.
    """

    def __init__(
        self, prog: str, description: str | None, examples: Sequence[Example] = (), common: Collection[str] = ()
    ) -> None:
        summary, *details = _wrapped_paragraphs(description or "")
        super().__init__(
            prog,
            usage=f"{prog} [FLAGS]",
            description=f"{summary}\n\n{_examples_text(prog, examples)}",
            epilog="\n\n".join(details),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            add_help=False,
            allow_abbrev=False,  # A new flag would break the scripts that use an abbreviation.
            argument_default=argparse.SUPPRESS,
        )
        self._flags: dict[str, argparse.Action] = {}
        self._common_flags = common
        self.common_group = self.add_argument_group("common flags")
        self.other_group = self.add_argument_group("more flags")
        self.other_group.add_argument("-h", "--help", action="help", help="show this help")

    def add(self, *names: str, to: Any = None, **options: Any) -> None:
        """Add an argument as `add_argument` does, to the group `to` or else to `other_group`."""
        for name in names:
            if name in self._flags:
                raise InputError(f"{name} is a flag of {self.prog} already. Give your setting another name")
        group = self.other_group if to is None else to
        if names[0] in self._common_flags:
            group = self.common_group
        action = group.add_argument(*names, **options)
        for name in action.option_strings:
            self._flags[name] = action

    def add_operand(self, name: str, metavar: str, purpose: str, **options: Any) -> None:
        """Add the command's one positional argument, and name it in the line of usage."""
        self.add_argument(name, metavar=metavar, help=purpose, **options)
        usage_by_nargs = {None: metavar, "+": f"{metavar} ...", "*": f"[{metavar} ...]"}
        self.usage = f"{self.prog} {usage_by_nargs[options.get('nargs')]} [FLAGS]"

    def switch(self, name: str, purpose: str, to: Any = None, *, const: object = True, **options: Any) -> None:
        """Add a flag that takes no value, and stores `const`."""
        self.add(name, to=to, help=purpose, action="store_const", const=const, **options)

    def add_rule_flags(self, grid: bool = False) -> None:
        """Add a flag for each field of `Rules`. With `grid`, as in a sweep, each flag takes several values."""
        shared: dict[str, Any] = {"to": self.add_argument_group("rules")}
        if grid:
            shared["nargs"] = "+"
        self.add(
            "--players", dest="num_players", type=integer, metavar="N", help="seats, 2 to 8 (default: 2)", **shared
        )
        self.add("--rounds", type=integer, metavar="N", help="rounds in a game, 1 to 100 (default: 5)", **shared)
        jokers = f"the jokers in the game: all, none, or some of {','.join(JOKERS)} (default: all)"
        self.add("--jokers", metavar="NAMES", help=jokers, **shared)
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
        either = self.other_group.add_mutually_exclusive_group()
        self.switch("--sample", "policies draw their moves by chance (default: only with --sealed-exits)", either)
        self.switch("--greedy", "policies always play their likeliest move", either, dest="sample", const=False)

    def add_judge_flag(self) -> None:
        purpose = "the agent that rates moves and luck (default: perfect for 2 players without jokers, else champion)"
        self.add("--judge", metavar="AGENT", help=purpose)

    def add_trust_flag(self) -> None:
        self.switch("--trust-code", "let a run import the Python code that it names, such as its own network")

    def add_illegal_flag(self) -> None:
        purpose = "if your agent gives an illegal action: raise an error, or count it and play PASS (default: raise)"
        self.add("--illegal", type=str.lower, choices=("raise", "pass"), help=purpose)

    def add_worker_flags(self, jobs: str, shared: str) -> None:
        """Add --workers and --scheduler. Their help names the `jobs`, and the `shared` files that workers must see."""
        self.add("--workers", type=integer, metavar="N", help=f"{jobs} at once (default: one for each core)")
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


def _wrapped_paragraphs(text: str) -> list[str]:
    """The paragraphs of the text, each wrapped to the width that argparse gives the rest of the help."""
    width = max(shutil.get_terminal_size().columns - 2, _NARROWEST_HELP)
    return [textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in text.strip().split("\n\n")]


def _examples_text(prog: str, examples: Sequence[Example]) -> str:
    """The section of examples. Each purpose is a comment, so that the lines can be pasted into a shell."""
    lines = ["examples:"] if examples else []
    for example in examples:
        lines.append(f"  # {example.purpose}")
        lines.append(f"  {prog} {example.arguments}".rstrip())
    return "\n".join(lines)


def _flag_name(word: str) -> str:
    """The flag in a word such as `--players=3`."""
    name, _, _ = word.partition("=")
    return name


def take_rule_flags(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the rule flags from what was given, and return them as fields of `Rules`."""
    rule_names = [field.name for field in dataclasses.fields(Rules)]
    return {name: given.pop(name) for name in rule_names if name in given}
