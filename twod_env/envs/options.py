"""What all environments share: their keywords, their spaces and the handling of illegal actions."""

import inspect
import itertools
import traceback
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ..checks import InputError, nearest, one_of, whole_number
from ..game import Rules, checked_rules, feature_names

ENV_ID = "twod_env/twod-v0"
_PACKAGES = ("twod_env.", "twod_agents.")


class UnknownKeywordError(InputError, TypeError):
    """Also Python's own error, in Python's own words, since libraries probe for keywords and look for those."""


def read_rules(keywords: Mapping[str, Any]) -> Rules:
    """Rules from an environment's keywords: `rules=`, single fields, or both."""
    fields, known = dict(keywords), [*vars(Rules()), "rules", "reward", "illegal_action", "opponents", "seat"]
    for name in fields.keys() - {*vars(Rules()), "rules"}:
        advice = nearest(name, [each for each in known if each != name])
        raise UnknownKeywordError(f"__init__() got an unexpected keyword argument {name!r}, an unknown rule.{advice}")
    return Rules.from_dict({**vars(checked_rules(fields.pop("rules", None))), **fields})


def pays_points(reward: str) -> bool:
    return one_of("reward", reward, ("win", "points")) == "points"


def observation_box(rules: Rules) -> spaces.Space[Any]:
    signed = [".lead" in name or name == "rerolling" for name in feature_names(rules.num_players)]
    return spaces.Box(np.where(signed, -1, 0).astype(np.float32), np.ones(len(signed), np.float32), dtype=np.float32)


class IllegalActions:
    """Does what the keyword `illegal_action` asks."""

    def __init__(self, mode: str) -> None:
        self._raises = one_of("illegal_action", mode, ("raise", "pass")) == "raise"
        self._warned = False

    def report(self, reason: str) -> None:
        """Raise, or return so that the caller plays PASS."""
        if self._raises:
            raise InputError(reason)
        if not self._warned:
            self._warned = True
            frames = traceback.walk_stack(inspect.currentframe())
            ours = itertools.takewhile(lambda each: each[0].f_globals.get("__name__", "").startswith(_PACKAGES), frames)
            message = f"{reason}. Playing PASS for this and any later illegal action"
            warnings.warn(message, stacklevel=len([*ours]) + 1)


def checked_seat(seat: object, rules: Rules) -> int | None:
    return None if seat is None else whole_number("the seat", seat, 0, rules.num_players - 1)
