"""`Game`: a checked, friendly view on the engine. It does not know the dice to come."""

import html
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError, brief, whole_number
from ..core import ACTION_NAMES, BANK, JOKER_OF, JOKERS, THROW, THROWS, State, States, inlined, kernel, observation_size
from ..core.batches import win_shares
from ..core.dice import throw_while_due
from ..core.engine import dice_due, play, show_faces
from ..core.observation import observe
from ..core.state import copy_of, handle_of, state_at
from ..core.tree import position_keys
from ..render import draw_text
from .rules import Rules, checked_rules, new_states
from .snapshot import from_snapshot, to_snapshot

_FLOAT32 = np.dtype(np.float32)
_ID_RANGES = itertools.count(1)
# The window of each joker, and what else can bar it.
_CONDITIONS = {
    "reroll": ("after_roll", "the dice are equal, so use reroll_low"),
    "halve": ("before_roll", "its target has no points that can be halved"),
    "triple": ("after_roll", "the sum is odd"),
    "cancel": ("after_roll", ""),
    "eject": ("before_roll", "its target is already out"),
    "double": ("before_roll", "every stake is 0"),
}


def fresh_ids() -> int:
    """The first of four billion numbers that no game of this process has yet. They say nothing about the dice."""
    return next(_ID_RANGES) << 32


@inlined
def _status(state: State) -> int:
    """All that Python asks between moves, in one number: reading fields one by one costs more than a move."""
    polled = int(state.polled) if state.phase < THROW else 0
    return int(state.legal) << 5 | polled << 2 | dice_due(state)


class _Statuses(dict[int, tuple[int | None, int, tuple[int, ...]]]):
    """From a status to the seat to act, the dice due and the legal actions."""

    def __missing__(self, status: int) -> tuple[int | None, int, tuple[int, ...]]:
        legal = tuple(action for action in range(status.bit_length()) if status >> 5 + action & 1)
        self[status] = (status >> 2 & 7 if legal else None, status & 3, legal)
        return self[status]


_STATUSES = _Statuses()


@kernel
def _read_status(handle: Any) -> int:
    return _status(state_at(handle))


@kernel
def _play(handle: Any, action: int) -> int:
    play(state_at(handle), action)
    return _status(state_at(handle))


@kernel
def _throw(handle: Any, first: int, second: int) -> int:
    show_faces(state_at(handle), first, second)
    return _status(state_at(handle))


@kernel
def _play_on(handle: Any, action: int, key: int) -> int:
    state = state_at(handle)
    if action >= 0:
        play(state, action)
    throw_while_due(state, key)
    return _status(state)


@kernel
def _observe(handle: Any, seat: int, out: NDArray[np.float32]) -> None:
    observe(state_at(handle), seat, out)


class Game:
    """One game. The caller throws the dice, so it suits search, scripts and real tables.

    Whatever is illegal raises `InputError`, says why, and changes nothing. `print(game)` draws the table.

    Args:
        rules: By default `Rules()`.
    """

    __slots__ = ("_dice_due", "_handle", "_id", "_legal", "_players", "_rules", "_size", "_states", "_to_act")

    def __init__(self, rules: Rules | None = None) -> None:
        rules = checked_rules(rules)
        self._adopt(rules, new_states(rules, 1))

    def _adopt(self, rules: Rules, states: States, identity: int | None = None) -> "Game":
        self._rules, self._states, self._id = rules, states, identity
        self._handle = handle_of(states)
        self._players = rules.num_players
        self._size = observation_size(rules.num_players)
        self._to_act, self._dice_due, self._legal = _STATUSES[_read_status(self._handle)]
        return self

    @classmethod
    def from_snapshot(cls, snapshot: Mapping[str, Any]) -> "Game":
        """The game whose `snapshot()` this is. Raises `InputError` if it is damaged or contradicts itself."""
        return cls.__new__(cls)._adopt(*from_snapshot(snapshot))  # noqa: SLF001

    @property
    def rules(self) -> Rules:
        """The `Rules` of this game."""
        return self._rules

    @property
    def id(self) -> int:
        """The same whenever an agent is handed this game, and no other game's in this process. A copy has its own."""
        self._id = self._id or fresh_ids()
        return self._id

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
        """Whether the last round has ended."""
        return not (self._legal or self._dice_due)

    @property
    def scores(self) -> list[int]:
        """Each seat's safe points, from seat 0. Stakes are not among them."""
        return self._states["scores"][0, : self._players].tolist()

    def win_shares(self) -> list[float]:
        """Each seat's share of the win: 1 for a lone winner, and equal parts in a tie.

        Raises:
            InputError: The game is not over.
        """
        if not self.is_over:
            raise InputError("the game is not over, so nobody has won yet")
        return win_shares(self._states, self._players)[0].tolist()

    def legal_actions(self) -> list[int]:
        """The actions of the seat to act, ascending. Empty when nobody is to act."""
        return [*self._legal]

    def chance_outcomes(self) -> list[tuple[tuple[int, ...], float]]:
        """The distinct throws that are possible now, as (faces, probability). Empty when none is due."""
        return [*THROWS[self._dice_due]]

    def play(self, action: int) -> None:
        """Take an action for the seat to act.

        Args:
            action: One of `legal_actions()`. `Rules.action_names` names the numbers.

        Raises:
            InputError: The action is illegal, or nobody is to act.
        """
        if type(action) is not int or action not in self._legal:
            action = legal_action(self, action)
        self._to_act, self._dice_due, self._legal = _STATUSES[_play(self._handle, action)]

    def throw(self, *faces: int) -> None:
        """Give the dice that are due.

        Args:
            *faces: Numbers from 1 to 6: two for a roll, one for a reroll.

        Raises:
            InputError: These are not the dice that are due.
        """
        if len(faces) != self._dice_due or not faces:
            due = ("no dice are", "1 die is", "2 dice are")[self._dice_due]
            raise InputError(f"cannot throw {brief(faces)}: {'the game is over' if self.is_over else f'{due} due'}")
        first, second = faces[0], faces[-1]
        if not (type(first) is type(second) is int and 0 < first < 7 and 0 < second < 7):
            first, second = whole_number("a die", first, 1, 6), whole_number("a die", second, 1, 6)
        self._to_act, self._dice_due, self._legal = _STATUSES[_throw(self._handle, first, second)]

    def observation(self, seat: int) -> NDArray[np.float32]:
        """The table as a seat sees it, at any time: 24 + 18 x players float32 numbers, which `feature_names` names.

        Args:
            seat: From 0. Raises `InputError` if there is no such seat.
        """
        if type(seat) is not int or not 0 <= seat < self._players:
            seat = whole_number("the seat", seat, 0, self._players - 1)
        out = np.empty(self._size, _FLOAT32)
        _observe(self._handle, seat, out)
        return out

    def copy(self) -> "Game":
        """The same position as a game of its own, to try moves on."""
        return game_of(self._rules, copy_of(self._states))

    def snapshot(self) -> dict[str, Any]:
        """The whole game as plain JSON data, for `Game.from_snapshot`."""
        return to_snapshot(self._rules, self._states)

    def key(self) -> bytes:
        """Bytes for a search's transposition table.

        They are equal where the rules, the scores, all that lies ahead and every observation are the same, however the
        games came about.
        """
        return position_keys(self._states, self._players).tobytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return Game.from_snapshot, (self.snapshot(),)

    def __deepcopy__(self, _memo: object) -> "Game":
        return self.copy()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def __str__(self) -> str:
        return draw_text(self.snapshot())

    def __repr__(self) -> str:
        position = self.snapshot()
        shown = ", ".join(f"{key}={position[key]!r}" for key in ("phase", "round", "to_act", "scores", "stakes"))
        return f"<Game {shown}>"


# What the rest of the two packages may do with a Game, and users may not: none of it is checked.


def game_of(rules: Rules, states: States, identity: int | None = None) -> Game:
    """A Game that owns this array of one state."""
    return Game.__new__(Game)._adopt(rules, states, identity)  # noqa: SLF001


def state_array(game: Game) -> States:
    return game._states  # noqa: SLF001


def turn_of(game: Game) -> tuple[int | None, tuple[int, ...]]:
    """The seat to act and its legal actions, in one call and without a copy."""
    return game._to_act, game._legal  # noqa: SLF001


def play_keyed(game: Game, action: int, key: int) -> int | None:
    """Take a legal action (none if negative), throw keyed dice while any are due, and give the seat to act."""
    game._to_act, game._dice_due, game._legal = _STATUSES[_play_on(game._handle, action, key)]  # noqa: SLF001
    return game._to_act  # noqa: SLF001


def legal_action(game: Game, action: object) -> int:
    """`action` as an int, if the seat to act may take it."""
    number = checked_action(action, game.rules)
    if number not in game.legal_actions():
        raise InputError(refusal(game, number))
    return number


def checked_action(action: object, rules: Rules) -> int:
    """`action` as an int, if it is an action at all under these rules."""
    return whole_number("an action", action, 0, rules.num_actions - 1)


def refusal(game: Game, action: int) -> str:
    """Why the engine does not allow this action in this position."""
    seat, snapshot = game.to_act, game.snapshot()
    if seat is None:
        return "the game is over" if game.is_over else "nobody is to act: dice are due"
    joker = JOKER_OF[action]
    window, otherwise = ("exit", "") if action == BANK else _CONDITIONS[JOKERS[joker]]
    if snapshot["phase"] != window:
        reason = f"it belongs in the {window} window, and this is the {snapshot['phase']} window"
    elif not snapshot["jokers"][seat][joker]:
        reason = f"the seat holds no {JOKERS[joker]} joker"
    else:
        reason = otherwise
    choices = ", ".join(f"{each} ({ACTION_NAMES[each]})" for each in game.legal_actions())
    return f"illegal action {action} ({ACTION_NAMES[action]}) for seat {seat}: {reason}. Legal: {choices}"
