"""A TOML file of flags."""

import argparse
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from twod_env import InputError
from twod_env.checks import brief, explaining, nearest
from twod_env.records import user_path

from ..training.options import AGENT_SETTINGS

MAX_CONFIG_BYTES = 1_000_000
LISTS = ("--jokers", "--hidden", "--table-sizes")  # One value of these flags is a list, with commas.


def read_config(
    file: str, actions: Mapping[str, argparse.Action], parse: Callable[[list[str]], dict[str, Any]]
) -> dict[str, Any]:
    """What `parse` makes of each key and value, spelled as the flag of that name among `actions`."""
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
    known = [flag[2:] for flag in actions if flag.startswith("--") and flag not in ("--help", "--config")]
    for key, value in data.items():
        begins = re.search(rf"""^[ \t]*\[*["']?{re.escape(key)}["']?[ \t]*[=.\]]""", text, re.MULTILINE)
        line = f", line {text.count(chr(10), 0, begins.start()) + 1}" if begins else ""
        with explaining(f"{file}{line}"):
            if isinstance(value, dict):
                raise InputError(f"{brief(key)} is a table, and the keys must stand at the top of the file")
            if (name := key.replace("_", "-")) not in known:
                raise InputError(f"unknown key {brief(key)}.{nearest(name, known)} The keys are the flags' names")
            action = actions[f"--{name}"]
            if action.dest in found:
                raise InputError(f"{key} is set twice, in two spellings")
            if value == [] and action.dest not in (*AGENT_SETTINGS, "jokers", "table_sizes"):
                raise InputError(f"{key} needs a value")
            words = _as_flag(f"--{name}", value, action)
            found[action.dest] = parse(words)[action.dest] if words else () if value == [] else False
    return found


def _as_flag(flag: str, value: Any, action: argparse.Action) -> list[str]:
    """No words for a switch that is off, or for an empty list of agents."""
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise InputError(f"{flag[2:]} must be true or false, not {brief(value)}")
        return [flag] if value else [other for other in action.option_strings if other != flag]
    values = value if isinstance(value, list) else [value]
    takes_lists = flag in LISTS
    if action.nargs is None or (takes_lists and not any(isinstance(each, list | str) for each in values)):
        if isinstance(value, list) and not takes_lists:
            raise InputError(f"{flag[2:]} takes one value, not the list {brief(value)}")
        values = [value]
    for each in values:
        if isinstance(each, dict) or (isinstance(each, list) and not takes_lists):
            raise InputError(f"{flag[2:]} cannot take {brief(each)}")
        if action.type in (None, str) and not takes_lists and not isinstance(each, str):
            raise InputError(f"{flag[2:]} must be a name in quotes, not {brief(each)}")
    words = [",".join(map(str, each)) if isinstance(each, list) else str(each) for each in values]
    return [f"{flag}={words[0]}"] if len(words) == 1 else [flag, *words] if words else []
