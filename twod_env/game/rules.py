"""The fixed description of a game: its options."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..checks import InputError, brief, flag, one_of, whole_number
from ..core import ACTION_NAMES, JOKERS, MAX_PLAYERS, MAX_ROUNDS, MIN_PLAYERS, STATE, VARIANTS, States
from ..core.engine import start_game


@dataclasses.dataclass(frozen=True)
class Rules:
    """The options of a game. docs/rules.md explains each.

    Attributes:
        num_players: Seats at the table, 2 to 8.
        rounds: Rounds in a game, 1 to 100.
        jokers: The jokers in play: names, or a string such as "all", "none" or "reroll, cancel".
            Stored as a tuple in the order of the doubles.
        carry_jokers: Jokers are kept from round to round.
        eject_forfeits: An ejected seat loses its stake.
        halve_banked: HALVE also reaches the points that a seat banked in this round.
        keep_dice_on_even: The roller keeps the dice after an even sum.
        lock_exit_after_any_joker: A joker played after a roll skips the next exit window.
        sealed_exits: Nobody learns an answer in the exit window, and none takes effect, until the last is given.

    Raises:
        InputError: A value is out of range, of the wrong type, or no joker's name.
    """

    num_players: int = 2
    rounds: int = 5
    jokers: tuple[str, ...] | list[str] | str = JOKERS
    carry_jokers: bool = True
    eject_forfeits: bool = False
    halve_banked: bool = False
    keep_dice_on_even: bool = False
    lock_exit_after_any_joker: bool = False
    sealed_exits: bool = False

    def __post_init__(self) -> None:
        checked = {
            "num_players": whole_number("the number of players", self.num_players, MIN_PLAYERS, MAX_PLAYERS),
            "rounds": whole_number("the number of rounds", self.rounds, 1, MAX_ROUNDS),
            "jokers": joker_names(self.jokers),
        }
        for name, is_on in variants_of(self).items():
            checked[name] = flag(name, is_on)
        for name, value in checked.items():
            object.__setattr__(self, name, value)  # The dataclass is frozen.

    @property
    def num_actions(self) -> int:
        """The size of the action space: 5 + 2 x players."""
        return 5 + 2 * self.num_players

    @property
    def action_names(self) -> tuple[str, ...]:
        """A name for each action. `halve2` aims at the seat two places after the actor."""
        return ACTION_NAMES[: self.num_actions]

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data. `sealed_exits` is left out unless it is set.

        Snapshots, replays, runs and policies all store their rules in this form.
        """
        fields = {**vars(self), "jokers": list(self.jokers)}
        if not self.sealed_exits:
            del fields["sealed_exits"]
        return fields

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Rules":
        """Like `Rules(**fields)`, but an unknown name raises an `InputError` that suggests the right one."""
        if not isinstance(fields, Mapping):
            raise InputError(f"rules must be a mapping of options, not {brief(fields)}")
        known = [field.name for field in dataclasses.fields(cls)]
        for name in fields:
            one_of("rule", name, known)
        return cls(**fields)

    def __str__(self) -> str:
        if self.jokers == JOKERS:
            jokers = "all"
        elif self.jokers:
            jokers = "+".join(self.jokers)
        else:
            jokers = "no"
        changed = [f"{name}={is_on}" for name, is_on in changed_variants(self).items()]
        rounds = "1 round" if self.rounds == 1 else f"{self.rounds} rounds"
        return ", ".join([f"{self.num_players} players", rounds, f"{jokers} jokers", *changed])


def variants_of(rules: Rules) -> dict[str, bool]:
    """Whether each variant is on, by its name."""
    return {name: getattr(rules, name) for name in VARIANTS}


def changed_variants(rules: Rules) -> dict[str, bool]:
    """The variants in which `rules` differs from the default game, each with its value."""
    return {name: is_on for name, is_on in variants_of(rules).items() if is_on != _DEFAULT_VARIANTS[name]}


_DEFAULT_VARIANTS = {field.name: field.default for field in dataclasses.fields(Rules) if field.name in VARIANTS}


def joker_names(jokers: object) -> tuple[str, ...]:
    """The jokers that a user named, in the order of the doubles."""
    if isinstance(jokers, str):
        jokers = _split_jokers(jokers)
    if not isinstance(jokers, Iterable):
        raise InputError(f"jokers must be names, 'all' or 'none', not {brief(jokers)}")
    named = set()
    for name in jokers:
        cleaned = name.strip().lower() if isinstance(name, str) else name
        named.add(one_of("joker", cleaned, JOKERS))
    return tuple(name for name in JOKERS if name in named)


def _split_jokers(text: str) -> list[str]:
    words = text.lower().replace(",", " ").split()
    if words == ["all"]:
        return list(JOKERS)
    if words == ["none"]:
        return []
    return words


def checked_rules(rules: object) -> Rules:
    """The rules that a caller passed, or the default ones for None."""
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise InputError(f"rules must be a twod_env.Rules, not {brief(rules)}")
    return rules


def new_states(rules: Rules, count: int) -> States:
    """An array of `count` new games, each before its first roll."""
    return np.frombuffer(_opening_state(rules) * count, STATE)


@functools.lru_cache(maxsize=256)
def _opening_state(rules: Rules) -> bytearray:
    """The bytes of one state at the start of a game."""
    states = np.zeros(1, STATE)
    states["num_players"] = rules.num_players
    states["rounds"] = rules.rounds
    for name, is_on in variants_of(rules).items():
        states[name] = is_on
    states["jokers_in_play"] = sum(1 << JOKERS.index(name) for name in rules.jokers)
    start_game(states[0])
    return bytearray(states.tobytes())
