"""Arguments that the commands share, read the way that people type them."""

import argparse
import dataclasses
import decimal
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

from twod_env import JOKERS, InputError, Rules
from twod_env.checks import brief, nearest
from twod_env.core import VARIANTS
from twod_env.records import VARIANT_WORDS, check_writable, user_path

from ..training.options import Unchosen, checked, flag_of, value_type
from ..training.settings import DEFAULT_METHOD, METHODS, owners_of
from .config import LISTS, read_config


class Parser(argparse.ArgumentParser):
    """Raises mistakes instead of printing a page of usage. Flags that are not given stay out of the result."""

    def __init__(self, prog: str, description: str | None) -> None:
        # No abbreviations: a new flag would break the scripts that use them.
        super().__init__(prog, description=description, allow_abbrev=False, argument_default=argparse.SUPPRESS)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")

    def read(self, arguments: list[str]) -> dict[str, Any]:
        for word in arguments:
            flag = word.partition("=")[0]
            if flag.startswith("--") and flag != "--" and flag not in self._option_string_actions:
                raise InputError(
                    f"unknown flag {flag}.{nearest(flag, self._option_string_actions)} See {self.prog} --help"
                )
        given = self._parse(arguments)
        if "config" not in given:
            return given
        config = read_config(given["config"], self._option_string_actions, self._checked)
        if any(word.partition("=")[0] == "--steps" for word in arguments):  # It would else give way to them.
            config.pop("minutes", None)
        return self._parse(arguments, config)  # as defaults, so that the flags win

    def _parse(self, arguments: list[str], config: Mapping[str, Any] | None = None) -> dict[str, Any]:
        given = vars(self.parse_intermixed_args(_rejoined(arguments), argparse.Namespace(**(config or {}))))
        if config is not None:
            del given["config"]
        return given

    def _checked(self, arguments: list[str]) -> dict[str, Any]:
        """With the limits of the rules and the settings checked at once, while the line of a config is known."""
        given = self._parse(arguments)
        fields = {field.name: field for kind in METHODS.values() for field in dataclasses.fields(kind)}
        for name, value in given.items():
            for each in value if isinstance(value, list) else [value]:
                if name in fields:
                    checked(fields[name], each)
                elif name in vars(Rules()):
                    Rules.from_dict({name: each})
        return given


def _rejoined(arguments: list[str]) -> list[str]:
    """Mend `--jokers reroll, cancel`, which the shell splits at the space."""
    words: list[str] = []
    flag = ""
    for word in arguments:
        flag = word.partition("=")[0] if word.startswith("-") else flag
        if flag in LISTS and not word.startswith("-") and (words[-1].endswith(",") or word.startswith(",")):
            words[-1] += word
        else:
            words.append(word)
    return words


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


def widths(text: str) -> tuple[int, ...]:
    return tuple(map(integer, text.lower().replace("x", ",").replace(",", " ").split()))


def yes_or_no(text: str) -> bool:
    answers = {"yes": True, "true": True, "no": False, "false": False}
    if text.lower() not in answers:
        raise argparse.ArgumentTypeError(f"{brief(text)} is neither yes nor no")
    return answers[text.lower()]


def add_rule_flags(parser: Parser, grid: bool = False) -> None:
    """With `grid`, each flag takes several values."""
    group = parser.add_argument_group("rules")
    several: dict[str, Any] = {"nargs": "+"} if grid else {}
    group.add_argument(
        "--players", dest="num_players", type=integer, metavar="N", help="2 to 8 (default: 2)", **several
    )
    group.add_argument("--rounds", type=integer, metavar="N", help="1 to 100 (default: 5)", **several)
    jokers = f"all, none, or some of {','.join(JOKERS)} (default: all)"
    group.add_argument("--jokers", metavar="NAMES", help=jokers, **several)
    for name in VARIANTS:
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if grid:
            how = {"type": yes_or_no, "metavar": "yes|no", **several}
        purpose = VARIANT_WORDS[name] + (" (default: yes)" if getattr(Rules, name) else "")
        group.add_argument(flag_of(name), help=purpose, **how)


def add_setting_flags(parser: Parser, grid: bool = False) -> None:
    """A flag for each setting of each method. With `grid`, each takes several values."""
    several: dict[str, Any] = {"nargs": "+"} if grid else {}
    common = parser.add_argument_group("training")
    common.add_argument("--config", metavar="FILE", help="a TOML file whose keys are these flags' names; flags win")
    purpose = "; ".join(f"{name}: {kind.purpose}" for name, kind in METHODS.items()) + f" (default: {DEFAULT_METHOD})"
    common.add_argument("--method", type=str.lower, choices=METHODS, metavar="|".join(METHODS), help=purpose, **several)
    groups = {tuple(METHODS): common}
    for name, field in {field.name: field for kind in METHODS.values() for field in dataclasses.fields(kind)}.items():
        if (owners := tuple(owners_of(name))) not in groups:
            groups[owners] = parser.add_argument_group(f"--method {' or '.join(owners)}")
        _add_setting(groups[owners], field, {method: getattr(METHODS[method], name) for method in owners}, grid)


def _add_setting(group: Any, field: dataclasses.Field[Any], defaults: Mapping[str, Any], grid: bool) -> None:
    readers: dict[type, Callable[[str], Any]] = {int: integer, float: number, str: str, bool: yes_or_no}
    kind, seeds = value_type(field), grid and field.name == "seed"
    names = [*field.metadata.get("choices", ())]
    if "code" in field.metadata:
        names.append(f"FILE.py:{field.metadata['code']}")
    metavar = "|".join(names) or {int: "N", float: "X", bool: "yes|no"}.get(kind, "NAME")
    options: dict[str, Any] = {"type": readers[kind], "metavar": metavar}
    if isinstance(field.default, tuple):
        options = {"type": widths, "metavar": "N,N"} if kind is int else {"nargs": "+", "metavar": "AGENT"}
    if grid:
        options["nargs"] = "+"
    elif kind is bool:
        options = {"action": argparse.BooleanOptionalAction}

    def words(default: Any) -> str:
        if isinstance(default, tuple):
            return ("," if kind is int else " ").join(map(str, default))
        text = f"{default:_}" if isinstance(default, int) else "" if default is None else str(default)
        return f"by the rules and network, such as {text}" if isinstance(default, Unchosen) else text

    first, *_ = shown = [*map(words, defaults.values())]
    others = [f"{method}: {text}" for method, text in zip(defaults, shown, strict=True) if text != first]
    default = "0 1 2" if seeds else "; ".join([first, *others])
    purpose = field.metadata["help"] + (f" (default: {default})" if default else "")
    group.add_argument(flag_of(field.name), *(["--seeds"] if seeds else []), help=purpose, **options)


def take_rule_flags(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the rule flags from what was given, and return them as fields of Rules."""
    return {name: given.pop(name) for name in ("num_players", "rounds", "jokers", *VARIANTS) if name in given}


def add_judge_flag(parser: Parser) -> None:
    parser.add_argument(
        "--judge", metavar="AGENT", help="whose values to go by (default: perfect if it exists, else champion)"
    )


def add_trust_flag(parser: Parser) -> None:
    purpose = "let a run import the Python code that it names, such as its own network"
    parser.add_argument("--trust-code", action="store_true", default=False, help=purpose)


def add_illegal_flag(parser: Parser) -> None:
    purpose = "what a bad answer of your own agent does: stop the work, or count and play PASS (default: raise)"
    parser.add_argument("--illegal", type=str.lower, choices=("raise", "pass"), help=purpose)


def add_worker_flags(parser: Parser, jobs: str, shared: str) -> None:
    parser.add_argument(
        "--workers", type=integer, default=None, metavar="N", help=f"{jobs} at once (default: one a core)"
    )
    purpose = f"address of a Dask cluster, whose workers must all share {shared}"
    parser.add_argument("--scheduler", default=None, metavar="ADDRESS", help=purpose)


def check_json(file: str, given: Mapping[str, Any], agents: Iterable[object]) -> None:
    """Refuse a file that this same command reads, or writes as something else."""
    target = check_writable(file)
    for kind, theirs in (("report", r".*\.(md|tex|csv|png|pdf)|costliest-.*"), ("replays", r".*-game\d+\.json")):
        folder = user_path(given[kind]).resolve() if kind in given else None
        if folder and (
            folder.is_relative_to(target) or (target.parent == folder and re.fullmatch(theirs, target.name))
        ):
            raise InputError(f"--json {file} would overwrite a part of --{kind}. Choose another file")
    for agent in map(str, agents):
        if target in (user_path(name).resolve() for name in (agent, agent.partition("(")[0].rpartition(":")[0])):
            raise InputError(f"--json {file} would overwrite the agent {agent}. Choose another file")
