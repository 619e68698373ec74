"""What all environments share: their keywords and spaces, and their guards against misuse and exceptions."""

import copy
import dataclasses
import importlib
import inspect
import itertools
import threading
import traceback
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from ..checks import InputError, nearest, one_of, whole_number
from ..core import Bools, Ints
from ..game import Agent, Rules, Stream, checked_rules, feature_names, root_key
from ..json_data import as_json_data

ENV_ID = "twod_env/twod-v0"
_PACKAGES = ("twod_env.", "twod_agents.")
NOT_RESET = "call reset() before using the environment"
BROKEN = "the last call was cut short by an exception, which left the game half played: call reset()"
BUSY = "another thread is using this environment. Give each thread its own"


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


def load_opponents(opponents: object, rules: Rules) -> list[Agent]:
    """One agent for all other seats, or one for each in the order that they sit after the learner."""
    load = importlib.import_module("twod_agents").load  # Only now, because that package imports this one.

    if not isinstance(opponents, list | tuple):
        opponents = ["random" if opponents is None else opponents]
    elif len(opponents) != rules.num_players - 1:
        raise InputError(
            f"opponents must be one agent or a list of {rules.num_players - 1}, not a list of {len(opponents)}"
        )
    # Copies, so that reseeding them leaves the caller's agents alone.
    return [copy.copy(load(opponent, rules)) for opponent in opponents]


def reseed_opponents(opponents: Sequence[Agent], seed: int | None) -> None:
    for index, opponent in enumerate(opponents):
        opponent.reseed(root_key(seed, Stream.AGENTS, index))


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
        self._spec = spec and dataclasses.replace(spec, kwargs=as_json_data(spec.kwargs))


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


class Guard:
    """After any exception an environment is whole, or says that it needs `reset()`. It serves one thread at a time.

    `with guard.call():` holds the environment, and `changing()` marks the point after which a failure breaks it.
    """

    def __init__(self) -> None:
        self._problem: str | None = NOT_RESET
        # Not a lock, which an interrupt at the wrong moment could leave held against its own thread.
        self._users: dict[str, int] = {}

    def call(self, resetting: bool = False) -> Self:
        me = threading.get_ident()
        if self._users.setdefault("thread", me) != me:
            raise RuntimeError(BUSY)
        if self._problem and not resetting:
            self._users.clear()
            raise RuntimeError(self._problem)
        return self

    def changing(self) -> None:
        self._problem = BROKEN

    @property
    def is_broken(self) -> bool:
        return self._problem == BROKEN

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._problem = None
        self._users.clear()


class CopiedWhole:
    """Makes `copy.copy` give an environment with games of its own. Agents are copied as they would be by themselves."""

    _opponents: Sequence[Agent] = ()

    def __copy__(self) -> Self:
        return copy.deepcopy(self, {id(each): copy.copy(each) for agent in self._opponents for each in agent.members})
