"""What all environments share: their keywords, their spaces and the handling of illegal actions."""

import dataclasses
import enum
import inspect
import itertools
import os
import traceback
import warnings
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
from gymnasium import spaces

from ..checks import InputError, nearest, one_of, whole_number
from ..core import Bools, Ints
from ..game import Rules, checked_rules, feature_names

ENV_ID = "twod_env/twod-v0"
_PACKAGES = ("twod_env.", "twod_agents.")


class UnknownKeywordError(InputError, TypeError):
    """Also Python's own error, in Python's own words, since libraries probe for keywords and look for those."""


def read_rules(keywords: Mapping[str, Any]) -> Rules:
    """Rules from an environment's keywords: `rules=`, single fields, or both. A saved spec has `rules=` as a dict."""
    fields, known = dict(keywords), [*vars(Rules()), "rules", "reward", "illegal_action", "opponents", "seat"]
    for name in fields.keys() - {*vars(Rules()), "rules"}:
        advice = nearest(name, [each for each in known if each != name])
        raise UnknownKeywordError(f"__init__() got an unexpected keyword argument {name!r}, an unknown rule.{advice}")
    whole = fields.pop("rules", None)
    return Rules.from_dict({**(whole if isinstance(whole, Mapping) else vars(checked_rules(whole))), **fields})


def pays_points(reward: str) -> bool:
    return one_of("reward", reward, ("win", "points")) == "points"


def observation_box(rules: Rules, *batch: int) -> spaces.Space[Any]:
    """It carries the rules as plain data, since stable-baselines3 keeps a space's attributes as text in its .zip."""
    signed = [".lead" in name or name == "rerolling" for name in feature_names(rules.num_players)]
    low = np.tile(np.where(signed, -1, 0).astype(np.float32), (*batch, 1))
    box: Any = spaces.Box(low, np.ones_like(low), dtype=np.float32)
    box.twod_rules = rules.to_dict()
    return box


def seat_info(mask: Bools, illegal_actions: Any, seat: Any, final_scores: Ints) -> dict[str, Any]:
    """Gymnasium's info, of one game or of a batch."""
    mask = mask.view(np.int8)
    return {"action_mask": mask, "illegal_actions": illegal_actions, "seat": seat, "final_scores": final_scores}


class JsonSpec:
    """Keeps the keywords in Gymnasium's `spec` in forms that `to_json` can write, and that make the same again."""

    _spec: Any = None

    @property
    def spec(self) -> Any:
        return self._spec

    @spec.setter
    def spec(self, spec: Any) -> None:
        self._spec = spec and dataclasses.replace(spec, kwargs=_plain(spec.kwargs))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        return [*map(_plain, value)]
    if isinstance(value, os.PathLike):
        return os.path.join(os.curdir, value)  # noqa: PTH118 (The dot tells a folder `odds` from the bot.)
    if isinstance(value, enum.Enum):
        return value.value
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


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
