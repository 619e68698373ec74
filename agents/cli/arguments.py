"""Arguments that the commands share, read the way that people type them."""

import argparse
import decimal
from typing import Any, NoReturn

from twod_env import JOKERS, InputError, Rules
from twod_env.checks import brief, nearest
from twod_env.core import VARIANTS
from twod_env.records import VARIANT_WORDS

from .config import read_config, takes_list


class Parser(argparse.ArgumentParser):
    """Raises mistakes instead of printing a page of usage. Flags that are not given stay out of the result."""

    def __init__(self, prog: str, description: str | None) -> None:
        # No abbreviations: a new flag would break the scripts that use them.
        super().__init__(prog, description=description, allow_abbrev=False, argument_default=argparse.SUPPRESS)
        self._flags: dict[str, argparse.Action] = {}

    def add(self, *names: str, to: Any = None, **options: Any) -> None:
        """`add_argument`, of this parser or of the group `to`."""
        for name in self._flags.keys() & set(names):
            raise InputError(f"{name} is a flag of {self.prog} already. Give your setting another name")
        action = (to or self).add_argument(*names, **options)
        self._flags |= dict.fromkeys(action.option_strings, action)

    def switch(self, name: str, purpose: str, to: Any = None, **options: Any) -> None:
        self.add(name, to=to, help=purpose, **{"action": "store_const", "const": True, **options})

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")

    def read(self, arguments: list[str]) -> dict[str, Any]:
        words, flag = list[str](), ""
        for word in arguments:
            flag = word.partition("=")[0] if word.startswith("-") else flag
            if flag.startswith("--") and flag not in ("--", "--help", *self._flags):
                raise InputError(f"unknown flag {flag}.{nearest(flag, self._flags)} See {self.prog} --help")
            goes_on = words and not word.startswith("-") and (words[-1].endswith(",") or word.startswith(","))
            if goes_on and takes_list(self._flags.get(flag)):
                words[-1] += word  # The shell splits `--jokers reroll, cancel` at the space.
            else:
                words.append(word)
        given = vars(self.parse_intermixed_args(words))
        return read_config(given.pop("config"), self._flags) | given if "config" in given else given


def comma_separated(words: list[str]) -> list[str]:
    """Names from `Ana Bo`, `Ana, Bo` or `Ana,Bo`. A quoted name with a space after its comma stays whole."""
    parts = (part.strip() for word in words for part in ([word] if ", " in word else word.split(",")))
    return [part for part in parts if part]


def integer(text: str) -> int:
    """Also 1e6 and 100_000."""
    try:
        value = decimal.Decimal(text)
        if value.is_finite() and value.adjusted() < 40 and value == value.to_integral_value():
            return int(value)
    except decimal.InvalidOperation:
        pass
    raise argparse.ArgumentTypeError(f"{brief(text)} is not a whole number such as 20000, 20_000 or 2e4")


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{brief(text)} is not a number such as 0.5 or 3e-4") from None


def yes_or_no(text: str) -> bool:
    answers = {"yes": True, "true": True, "no": False, "false": False}
    if text.lower() not in answers:
        raise argparse.ArgumentTypeError(f"{brief(text)} is neither yes nor no")
    return answers[text.lower()]


def add_rule_flags(parser: Parser, grid: bool = False) -> None:
    """With `grid`, each flag takes several values."""
    shared: dict[str, Any] = {"to": parser.add_argument_group("rules"), **({"nargs": "+"} if grid else {})}
    parser.add("--players", dest="num_players", type=integer, metavar="N", help="2 to 8 (default: 2)", **shared)
    parser.add("--rounds", type=integer, metavar="N", help="1 to 100 (default: 5)", **shared)
    parser.add("--jokers", metavar="NAMES", help=f"all, none, or some of {','.join(JOKERS)} (default: all)", **shared)
    how: dict[str, Any] = (
        {"type": yes_or_no, "metavar": "yes|no"} if grid else {"action": argparse.BooleanOptionalAction}
    )
    for name in VARIANTS:
        purpose = VARIANT_WORDS[name] + (" (default: yes)" if getattr(Rules, name) else "")
        parser.add(f"--{name.replace('_', '-')}", help=purpose, **how, **shared)


def take_rule_flags(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the rule flags from what was given, and return them as fields of Rules."""
    return {name: given.pop(name) for name in vars(Rules()) if name in given}


def add_sample_flags(parser: Parser) -> None:
    either = parser.add_mutually_exclusive_group()
    parser.switch("--sample", "policies sample their moves (default: under sealed exits)", either)
    parser.switch("--greedy", "policies play their likeliest move", either, dest="sample", const=False)


def add_judge_flag(parser: Parser) -> None:
    parser.add("--judge", metavar="AGENT", help="whose values to go by (default: perfect if it exists, else champion)")


def add_trust_flag(parser: Parser) -> None:
    parser.switch("--trust-code", "let a run import the Python code that it names, such as its own network")


def add_illegal_flag(parser: Parser) -> None:
    purpose = "what a bad answer of your own agent does: stop the work, or count and play PASS (default: raise)"
    parser.add("--illegal", type=str.lower, choices=("raise", "pass"), help=purpose)


def add_worker_flags(parser: Parser, jobs: str, shared: str) -> None:
    parser.add("--workers", type=integer, metavar="N", help=f"{jobs} at once (default: one a core)")
    parser.add("--scheduler", metavar="ADDRESS", help=f"address of a Dask cluster, whose workers must all see {shared}")
