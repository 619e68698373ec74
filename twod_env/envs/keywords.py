"""Reads and checks the keywords that the environments share."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ..checks import InputError, did_you_mean, one_of, whole_number
from ..game import Rules, checked_rules

_RULE_KEYWORDS = (*(field.name for field in dataclasses.fields(Rules)), "rules")
_OTHER_KEYWORDS = ("reward", "illegal_action", "history", "opponents", "seat")


class UnknownKeywordError(InputError, TypeError):
    """An environment was given a keyword that it does not have.

    It is a TypeError in Python's own words too, because some libraries try a keyword and look for those words.
    """


def read_rules(keywords: Mapping[str, Any]) -> Rules:
    """Make `Rules` from an environment's keywords: `rules=`, single fields such as `rounds=`, or both.

    A single field wins over the same field of `rules=`. In a saved Gymnasium spec, `rules=` is a dict.
    """
    for name in keywords:
        if name not in _RULE_KEYWORDS:
            raise _unknown_keyword(name)
    single_fields = dict(keywords)
    base = single_fields.pop("rules", None)
    if not isinstance(base, Mapping):
        base = checked_rules(base).to_dict()
    return Rules.from_dict({**base, **single_fields})


def _unknown_keyword(name: str) -> UnknownKeywordError:
    candidates = [keyword for keyword in _RULE_KEYWORDS + _OTHER_KEYWORDS if keyword != name]
    advice = did_you_mean(name, candidates)
    return UnknownKeywordError(f"__init__() got an unexpected keyword argument {name!r}, an unknown rule.{advice}")


def pays_points(reward: str) -> bool:
    """Whether the keyword `reward` asks for points, and not for the win."""
    return one_of("reward", reward, ("win", "points")) == "points"


def checked_seat(seat: object, rules: Rules) -> int | None:
    """The keyword `seat` as an int, or None if the seat is to be drawn for each game."""
    if seat is None:
        return None
    return whole_number("the seat", seat, 0, rules.num_players - 1)
