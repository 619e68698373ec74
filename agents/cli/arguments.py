"""Arguments that the commands share, read the way that people type them or from a TOML file."""

import argparse
import decimal
import re
import tomllib
from collections.abc import Mapping
from typing import Any, NoReturn

from twod_env import JOKERS, InputError, Rules
from twod_env.checks import brief, explaining, flag, nearest
from twod_env.core import VARIANTS
from twod_env.records import VARIANT_WORDS, user_path

from ..training.settings import METHODS, owners_of

MAX_CONFIG_BYTES = 1_000_000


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

    def add_rule_flags(self, grid: bool = False) -> None:
        """With `grid`, each flag takes several values."""
        shared: dict[str, Any] = {"to": self.add_argument_group("rules"), **({"nargs": "+"} if grid else {})}
        self.add("--players", dest="num_players", type=integer, metavar="N", help="2 to 8 (default: 2)", **shared)
        self.add("--rounds", type=integer, metavar="N", help="1 to 100 (default: 5)", **shared)
        self.add("--jokers", metavar="NAMES", help=f"all, none, or some of {','.join(JOKERS)} (default: all)", **shared)
        how: dict[str, Any] = (
            {"type": yes_or_no, "metavar": "yes|no"} if grid else {"action": argparse.BooleanOptionalAction}
        )
        for name in VARIANTS:
            purpose = VARIANT_WORDS[name] + (" (default: yes)" if getattr(Rules, name) else "")
            self.add(f"--{name.replace('_', '-')}", help=purpose, **how, **shared)

    def add_sample_flags(self) -> None:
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
        self.add("--workers", type=integer, metavar="N", help=f"{jobs} at once (default: one a core)")
        purpose = f"address of a Dask cluster, whose workers must all see {shared}"
        self.add("--scheduler", metavar="ADDRESS", help=purpose)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")

    def read(self, arguments: list[str]) -> dict[str, Any]:
        words, flag = list[str](), ""
        for word in arguments:
            flag = word.partition("=")[0] if word.startswith("-") else flag
            if flag.startswith("--") and flag not in ("--", "--help", *self._flags):
                raise InputError(f"unknown flag {flag}.{nearest(flag, self._flags)} See {self.prog} --help")
            goes_on = words and not word.startswith("-") and (words[-1].endswith(",") or word.startswith(","))
            if goes_on and _takes_list(self._flags.get(flag)):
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


def take_rule_flags(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the rule flags from what was given, and return them as fields of Rules."""
    return {name: given.pop(name) for name in vars(Rules()) if name in given}


def _takes_list(action: argparse.Action | None) -> bool:
    """Whether one value of this flag is a list, with commas."""
    return action is not None and (action.dest == "jokers" or "," in str(action.metavar))


def read_config(file: str, flags: Mapping[str, argparse.Action], others: bool = False) -> dict[str, Any]:
    """What the flags that its keys name would give. With `others`, a key that names none of them is passed over."""
    path = user_path(file)
    if not path.is_file():
        raise InputError(f"there is no config file {file}")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{file} is larger than the limit of 1 MB")
    try:
        data = tomllib.loads(text := path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not TOML: {error}") from None

    found: dict[str, Any] = {}
    known = [name[2:] for name in flags if name != "--config" and not name.startswith("--no-")]
    for key, value in data.items():
        if others and key not in known:
            continue
        begins = re.search(rf"""^[ \t]*\[*["']?{re.escape(key)}["']?[ \t]*[=.\]]""", text, re.MULTILINE)
        with explaining(file + (f", line {text.count(chr(10), 0, begins.start()) + 1}" if begins else "")):
            if isinstance(value, dict):
                raise InputError(f"{brief(key)} is a table, and the keys must stand at the top of the file")
            if (name := key.replace("_", "-")) not in known:
                raise InputError(f"unknown key {brief(key)}.{nearest(name, known)} The keys are the flags' names")
            action = flags[f"--{name}"]
            if action.dest in found:
                raise InputError(f"{key} is set twice, in two spellings")
            found[action.dest] = _read(name, value, action)
    return found


def _read(name: str, value: Any, action: argparse.Action) -> Any:
    if action.nargs == 0:  # A switch such as --greedy stands for the opposite of its setting.
        wanted = flag(name, value) != (action.const in (False, [False]))
        return [wanted] if isinstance(action.const, list) else wanted
    if action.nargs is None:
        return _read_one(name, value, action)
    is_one = not isinstance(value, list) or (
        _takes_list(action) and all(isinstance(each, int | float) for each in value)
    )
    if value == [] and not (is_one or action.metavar == "AGENT"):
        raise InputError(f"{name} needs a value")
    return [_read_one(name, each, action) for each in ([value] if is_one else value)]


def _read_one(name: str, value: Any, action: Any) -> Any:
    """With its limits checked at once, while its line is known."""
    if isinstance(value, list) and not _takes_list(action):
        raise InputError(f"{name} takes one value, not the list {brief(value)}")
    if action.type in (None, str) and not isinstance(value, str | list):
        raise InputError(f"{name} must be a name in quotes, not {brief(value)}")
    try:
        value = (action.type or str)(",".join(map(str, value)) if isinstance(value, list) else str(value))
    except argparse.ArgumentTypeError as error:
        raise InputError(f"{name}: {error}") from None
    if action.dest in vars(Rules()):
        Rules.from_dict({action.dest: value})
    for method in owners_of(action.dest)[:1]:
        METHODS[method].from_dict({action.dest: value})
    return value
