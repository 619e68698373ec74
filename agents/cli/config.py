"""A TOML file of flags."""

import argparse
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining, flag, nearest
from twod_env.records import user_path

from ..training.settings import METHODS, owners_of

MAX_CONFIG_BYTES = 1_000_000


def takes_list(action: argparse.Action | None) -> bool:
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
        takes_list(action) and all(isinstance(each, int | float) for each in value)
    )
    if value == [] and not (is_one or action.metavar == "AGENT"):
        raise InputError(f"{name} needs a value")
    return [_read_one(name, each, action) for each in ([value] if is_one else value)]


def _read_one(name: str, value: Any, action: Any) -> Any:
    """With its limits checked at once, while its line is known."""
    if isinstance(value, list) and not takes_list(action):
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
