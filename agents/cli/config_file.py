"""Reading the TOML file of `--config`, whose keys are the names of a command's flags."""

import argparse
import dataclasses
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, did_you_mean, explaining, flag
from twod_env.records import user_path

from .flag_values import takes_comma_list

MAX_CONFIG_BYTES = 1_000_000


def read_config(file: str, flags: Mapping[str, argparse.Action], skip_unknown: bool = False) -> dict[str, Any]:
    """Read a config file, and return what its keys would have given as flags on the command line.

    Args:
        file: The path as the user wrote it.
        flags: The command's flags, by names such as "--players".
        skip_unknown: Ignore a key that names none of these flags. Otherwise such a key is refused.
    """
    text = _read_text(file)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not TOML: {error}") from None

    known_keys = [name.removeprefix("--") for name in flags if name != "--config" and not name.startswith("--no-")]
    given: dict[str, Any] = {}
    for key, value in table.items():
        if skip_unknown and key not in known_keys:
            continue
        with explaining(_location_of(key, file, text)):
            if isinstance(value, dict):
                raise InputError(f"{brief(key)} is a table, and the keys must stand at the top of the file")
            name = key.replace("_", "-")
            if name not in known_keys:
                raise InputError(
                    f"unknown key {brief(key)}.{did_you_mean(name, known_keys)} The keys are the flags' names"
                )
            action = flags[f"--{name}"]
            if action.dest in given:
                raise InputError(f"{key} is set twice, in two spellings")
            given[action.dest] = _read_key(name, value, action)
    return given


def _read_text(file: str) -> str:
    path = user_path(file)
    if not path.is_file():
        raise InputError(f"there is no config file {file}")
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{file} is larger than the limit of 1 MB")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8") from None


def _location_of(key: str, file: str, text: str) -> str:
    """The file and the line on which a key is set, for an error message. tomllib does not give lines."""
    key_at_start_of_line = rf"""^[ \t]*\[*["']?{re.escape(key)}["']?[ \t]*[=.\]]"""
    match = re.search(key_at_start_of_line, text, re.MULTILINE)
    if match is None:
        return file
    line = text.count("\n", 0, match.start()) + 1
    return f"{file}, line {line}"


def _read_key(name: str, value: Any, action: argparse.Action) -> Any:
    """Read the value of one key, for a flag that takes no value, one value or several."""
    if action.nargs == 0:
        return _read_switch(name, value, action)
    if action.nargs is None:
        return _read_value(name, value, action)
    return _read_values(name, value, action)


def _read_switch(name: str, value: Any, action: argparse.Action) -> bool | list[bool]:
    setting = flag(name, value)
    if action.const in (False, [False]):  # A switch such as --greedy stands for the opposite of its setting.
        setting = not setting
    is_axis_of_sweep = isinstance(action.const, list)
    return [setting] if is_axis_of_sweep else setting


def _read_values(name: str, value: Any, action: argparse.Action) -> list[Any]:
    """Read a key whose flag takes several values. The file may give a single value without brackets."""
    if not isinstance(value, list):
        return [_read_value(name, value, action)]
    # In a sweep, `hidden = [64, 64]` is one network, and `hidden = [[64], [128]]` is two.
    if takes_comma_list(action) and all(isinstance(item, int | float) for item in value):
        return [_read_value(name, value, action)]
    if not value and action.metavar != "AGENT":
        raise InputError(f"{name} needs a value")
    return [_read_value(name, item, action) for item in value]


def _read_value(name: str, value: Any, action: argparse.Action) -> Any:
    """Write one TOML value as it would be typed, and read that text with the flag's own reader."""
    if isinstance(value, list) and not takes_comma_list(action):
        raise InputError(f"{name} takes one value, not the list {brief(value)}")
    if action.type in (None, str) and not isinstance(value, str | list):
        raise InputError(f"{name} must be a name in quotes, not {brief(value)}")
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    read = action.type if callable(action.type) else str
    try:
        setting = read(text)
    except argparse.ArgumentTypeError as error:
        raise InputError(f"{name}: {error}") from None
    _check_limits(action.dest, setting)
    return setting


def _check_limits(field: str, value: Any) -> None:
    """Check a rule or a training setting by itself, now, while an error can still name its line."""
    # Every command imports this module, and only those that train should wait for the imports of training.
    from ..training.methods import METHODS, methods_with_setting

    rule_names = [rule.name for rule in dataclasses.fields(Rules)]
    if field in rule_names:
        Rules.from_dict({field: value})
    methods = methods_with_setting(field)
    if methods:
        METHODS[methods[0]].from_dict({field: value})
