"""`Game` and `Games`: checked, friendly views on the engine. Neither knows the dice to come."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import dice, engine
from .actions import checked_action, refusal
from .checks import brief, whole_number
from .compiler import batch_kernel, direct_kernel, inlined
from .engine import State, States
from .observation import observation_size, observe, write_mask
from .rules import THROW, Rules, checked_rules
from .snapshot import from_snapshot, to_snapshot

_ROLLS = [((low, high), (1 if low == high else 2) / 36) for low in range(1, 7) for high in range(low, 7)]
_FLOAT32 = np.dtype(np.float32)
_REROLLS = [((face,), 1 / 6) for face in range(1, 7)]


@inlined
def _status(state: State) -> int:
    """All that Python asks between moves, in one number: reading fields one by one costs more than a move."""
    polled = int(state.polled) if state.phase < THROW else 0
    return int(state.legal) << 5 | polled << 2 | engine.dice_due(state)


class _Statuses(dict[int, tuple[int | None, int, tuple[int, ...]]]):
    """From a status to the seat to act, the dice due and the legal actions."""

    def __missing__(self, status: int) -> tuple[int | None, int, tuple[int, ...]]:
        legal = tuple(action for action in range(status.bit_length()) if status >> 5 + action & 1)
        self[status] = (status >> 2 & 7 if legal else None, status & 3, legal)
        return self[status]


_STATUSES = _Statuses()


@direct_kernel
def _read_status(states: States) -> int:
    return _status(states[0])


@direct_kernel
def _play(states: States, action: int) -> int:
    engine.play(states[0], action)
    return _status(states[0])


@direct_kernel
def _throw(states: States, first: int, second: int) -> int:
    engine.throw(states[0], first, second)
    return _status(states[0])


@direct_kernel
def _play_on(states: States, action: int, key: int) -> int:
    if action >= 0:
        engine.play(states[0], action)
    dice.throw_while_due(states[0], key)
    return _status(states[0])


@direct_kernel
def _observe(states: States, seat: int, out: NDArray[np.float32]) -> None:
    observe(states[0], seat, out)


@direct_kernel
def _win_share(states: States, seat: int) -> float:
    return engine.win_share(states[0], seat)


@direct_kernel
def _win_reward(states: States, seat: int) -> float:
    return engine.win_reward(states[0], seat)


@batch_kernel
def observe_all(states: States, seats: NDArray[np.int64], out: NDArray[np.float32]) -> None:
    for index in range(len(states)):
        observe(states[index], seats[index], out[index])


@batch_kernel
def mask_all(states: States, out: NDArray[np.bool_]) -> None:
    """A game that is over allows PASS alone, because an empty mask breaks samplers."""
    for index in range(len(states)):
        write_mask(states[index].legal | engine.ONLY_PASS, out[index])


class Game:
    """One game. The caller throws the dice, so it suits search, scripts and real tables.

    Whatever is illegal raises ValueError, says why, and changes nothing.
    """

    __slots__ = ("_dice_due", "_legal", "_players", "_rules", "_size", "_states", "_to_act")

    def __init__(self, rules: Rules | None = None) -> None:
        rules = checked_rules(rules)
        self._adopt(rules, engine.new_states(rules, 1))

    def _adopt(self, rules: Rules, states: States) -> "Game":
        self._rules, self._states = rules, states
        self._players = rules.num_players
        self._size = observation_size(rules.num_players)
        self._to_act, self._dice_due, self._legal = _STATUSES[_read_status(states)]
        return self

    @classmethod
    def from_snapshot(cls, snapshot: Mapping[str, Any]) -> "Game":
        return cls.__new__(cls)._adopt(*from_snapshot(snapshot))

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def to_act(self) -> int | None:
        """The seat that must decide. None while dice are due and when the game is over."""
        return self._to_act

    @property
    def dice_due(self) -> int:
        """2 for a roll, 1 for a reroll, else 0."""
        return self._dice_due

    @property
    def is_over(self) -> bool:
        return not (self._legal or self._dice_due)

    @property
    def scores(self) -> list[int]:
        return self._states["scores"][0, : self._players].tolist()

    def win_shares(self) -> list[float]:
        """Each seat's share of the win: 1 for a lone winner, and equal parts in a tie."""
        if not self.is_over:
            raise ValueError("the game is not over, so nobody has won yet")
        return [_win_share(self._states, seat) for seat in range(self._players)]

    def legal_actions(self) -> list[int]:
        """The actions of the seat to act, ascending. Empty when nobody is to act."""
        return [*self._legal]

    def chance_outcomes(self) -> list[tuple[tuple[int, ...], float]]:
        """The distinct throws that are possible now, as (faces, probability). Empty when none is due."""
        return [*(_ROLLS if self._dice_due == 2 else _REROLLS if self._dice_due else ())]

    def play(self, action: int) -> None:
        if type(action) is not int or action not in self._legal:
            action = self._checked(action)
        self._to_act, self._dice_due, self._legal = _STATUSES[_play(self._states, action)]

    def throw(self, *faces: int) -> None:
        """Give the dice that are due: two faces for a roll, one for a reroll."""
        if len(faces) != self._dice_due or not faces:
            due = ("no dice are", "1 die is", "2 dice are")[self._dice_due]
            raise ValueError(f"cannot throw {brief(faces)}: {'the game is over' if self.is_over else f'{due} due'}")
        first, second = faces[0], faces[-1]
        if not (type(first) is type(second) is int and 0 < first < 7 and 0 < second < 7):
            first, second = whole_number("a die", first, 1, 6), whole_number("a die", second, 1, 6)
        self._to_act, self._dice_due, self._legal = _STATUSES[_throw(self._states, first, second)]

    def observation(self, seat: int) -> NDArray[np.float32]:
        """The table as that seat sees it. `twod_env.feature_names` names the entries."""
        if type(seat) is not int or not 0 <= seat < self._players:
            seat = whole_number("the seat", seat, 0, self._players - 1)
        out = np.empty(self._size, _FLOAT32)
        _observe(self._states, seat, out)
        return out

    def copy(self) -> "Game":
        return Game.__new__(Game)._adopt(self._rules, engine.copy_of(self._states))

    def snapshot(self) -> dict[str, Any]:
        """The whole game as plain JSON data, for `Game.from_snapshot`."""
        return to_snapshot(self._rules, self._states)

    def _win_rewards(self) -> list[float]:
        return [_win_reward(self._states, seat) for seat in range(self._players)]

    def _checked(self, action: object) -> int:
        number = checked_action(action, self._rules)
        if number not in self._legal:
            raise ValueError(refusal(self.snapshot(), number, self.legal_actions()))
        return number

    def _play_on(self, action: int, key: int) -> None:
        """Take a legal action (none if negative), then throw keyed dice while any are due."""
        self._to_act, self._dice_due, self._legal = _STATUSES[_play_on(self._states, action, key)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Game.from_snapshot, (self.snapshot(),)

    def __str__(self) -> str:
        from .render.text import draw_text

        return draw_text(self.snapshot())

    def __repr__(self) -> str:
        position = self.snapshot()
        shown = ", ".join(f"{key}={position[key]!r}" for key in ("phase", "round", "to_act", "scores", "stakes"))
        return f"<Game {shown}>"


class Games:
    """A read-only batch of positions, each with a seat to act. `Games([game, ...])` copies them in."""

    def __init__(self, games: Iterable[Game]) -> None:
        games = list(games)
        if not games or not all(isinstance(game, Game) and game.rules == games[0].rules for game in games):
            raise ValueError("Games needs one or more Game objects, all under the same rules")
        if any(game.to_act is None for game in games):
            raise ValueError("every game needs a seat to act, but one has dice due or is over")
        self._rules = games[0].rules
        self._states = np.frombuffer(bytearray().join(game._states.tobytes() for game in games), engine.STATE)

    @classmethod
    def _of(cls, rules: Rules, states: States) -> "Games":
        games = cls.__new__(cls)
        games._rules, games._states = rules, states
        return games

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def to_act(self) -> NDArray[np.int64]:
        return self._states["polled"].astype(np.int64)

    def observations(self) -> NDArray[np.float32]:
        """One row for each game, as its seat to act sees it."""
        out = np.empty((len(self), observation_size(self._rules.num_players)), np.float32)
        observe_all(self._states, self.to_act, out)
        return out

    def action_masks(self) -> NDArray[np.bool_]:
        out = np.empty((len(self), self._rules.num_actions), np.bool_)
        mask_all(self._states, out)
        return out

    def __len__(self) -> int:
        return len(self._states)

    def __iter__(self) -> Iterator[Game]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Game: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> "Games": ...
    def __getitem__(self, index: Any) -> "Game | Games":
        if isinstance(index, int | np.integer):
            return Game.__new__(Game)._adopt(self._rules, engine.copy_of(self._states[index, None]))
        chosen = np.arange(len(self))[index]
        if chosen.ndim != 1:
            raise IndexError(f"index Games with an int, a slice or a flat array, not the shape {chosen.shape}")
        return Games._of(self._rules, self._states.take(chosen))


@functools.cache
def mask_of(legal: tuple[int, ...], num_actions: int) -> NDArray[np.int8]:
    """The int8 mask of these actions. It is shared, so copy it before handing it out."""
    return np.isin(np.arange(num_actions), legal).astype(np.int8)
