"""A result as plain data: nested for JSON, or as a flat row for pandas and CSV."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from twod_env import Rules

_NOT_IN_ROWS = ("versions", "costliest", "format", "version")
#: The metadata of a dataclass's field that serves the program alone, and is left out of its JSON data and its rows.
NOT_STORED = {"stored": False}


def result_as_json(value: Any, optional: tuple[str, ...] = ()) -> Any:
    """The value with dicts in place of dataclasses, and lists in place of tuples.

    The open end of an interval becomes None, since JSON has no infinity.

    Args:
        optional: A dataclass's field whose name starts with one of these is left out if it is None or ().
    """
    if isinstance(value, Rules):
        return result_as_json(value.to_dict())
    if dataclasses.is_dataclass(value):
        return result_as_json(_fields_that_are_set(value, optional), optional)
    if isinstance(value, dict):
        return {key: result_as_json(item, optional) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [result_as_json(item, optional) for item in value]
    return None if value in (math.inf, -math.inf) else value


def _fields_that_are_set(instance: Any, optional: tuple[str, ...]) -> dict[str, Any]:
    fields = {}
    for field in dataclasses.fields(instance):
        value = getattr(instance, field.name)
        is_left_out = field.name.startswith(optional) and value in (None, ())
        if not is_left_out and field.metadata != NOT_STORED:
            fields[field.name] = value
    return fields


def flat_row(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """JSON data as one row of single values, with `prefix` before the name of each column.

    The interval `ci95` becomes `ci_low` and `ci_high`, and each rule gets a column. A nested dict or list is spread
    over columns such as `by_window_exit` or `by_seat_0`.
    """
    row: dict[str, Any] = {}
    for key, value in data.items():
        column = prefix + key
        if key in _NOT_IN_ROWS:
            continue
        if key.endswith("ci95"):
            stem = column.removesuffix("95")
            row[f"{stem}_low"], row[f"{stem}_high"] = value or (None, None)
        elif key == "by_seed":
            row[f"{prefix}seeds"] = len(value)
        elif key == "notes":
            row[column] = ". ".join(value)
        elif key == "rules":
            row |= _rule_columns(value)
        elif isinstance(value, dict):
            row |= flat_row(value, f"{column}_")
        elif isinstance(value, list):
            by_index = {str(index): item for index, item in enumerate(value)}
            row |= flat_row(by_index, f"{column}_")
        else:
            row[column] = value
    return row


def _rule_columns(rules: Mapping[str, Any]) -> dict[str, Any]:
    """A column for each rule. The stored form of the rules leaves out `sealed_exits` unless it is on."""
    jokers = "+".join(rules["jokers"]) if rules["jokers"] else "none"
    return {"sealed_exits": False, **rules, "jokers": jokers}
