"""`Game`: a checked, friendly view on the engine. It does not know the dice to come."""

import html
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError, brief, whole_number
from ..core import ACTION_NAMES, BANK, JOKER_OF, JOKERS, THROWS, States, observation_size
from ..core.batches import win_shares
from ..core.state import copy_of, handle_of
from ..core.tree import position_keys
from ..render import draw_text
from .kernels import STATUSES, observe_at, play_at, play_keyed_at, status_at, throw_at
from .rules import Rules, checked_rules, new_states
from .snapshot import from_snapshot, to_snapshot

_FLOAT32 = np.dtype(np.float32)  # `np.empty` is quicker with a dtype that is already made.
_ID_RANGES = itertools.count(1)
_JOKER_WINDOWS = {
    "reroll": "after_roll",
    "halve": "before_roll",
    "triple": "after_roll",
    "cancel": "after_roll",
    "eject": "before_roll",
    "double": "before_roll",
}
# Why a joker can be illegal although the seat holds it and its window is open. Nothing bars cancel then.
_JOKER_OBSTACLES = {
    "reroll": "the dice are equal, so use reroll_low",
    "halve": "its target has no points that can be halved",
    "triple": "the sum is odd",
    "eject": "its target is already out",
    "double": "every stake is 0",
}


def fresh_ids() -> int:
    """Reserve four billion consecutive ids that no game of this process has, and return the first.

    An id says nothing about the dice.
    """
    return next(_ID_RANGES) << 32


class Game:
    """One game. The caller throws the dice, so it suits search, scripts and real tables.

    An illegal move raises an `InputError` that says why, and changes nothing. `print(game)` draws the table.

    Args:
        rules: The rules of the game, by default `Rules()`.
    """

    __slots__ = ("_dice_due", "_handle", "_id", "_legal", "_players", "_rules", "_size", "_states", "_to_act")

    def __init__(self, rules: Rules | None = None) -> None:
        rules = checked_rules(rules)
        self._adopt(rules, new_states(rules, 1))

    def _adopt(self, rules: Rules, states: States, game_id: int | None = None) -> "Game":
        """Make this object the game in `states`, an array of one state, which it owns from now on."""
        self._rules = rules
        self._states = states
        self._id = game_id
        self._handle = handle_of(states)
        self._players = rules.num_players
        self._size = observation_size(rules.num_players)
        self._to_act, self._dice_due, self._legal = STATUSES[status_at(self._handle)]
        return self

    @classmethod
    def from_snapshot(cls, snapshot: Mapping[str, Any]) -> "Game":
        """The game whose `snapshot()` this is. Raises `InputError` if it is damaged or contradicts itself."""
        rules, states = from_snapshot(snapshot)
        return cls.__new__(cls)._adopt(rules, states)  # noqa: SLF001

    @property
    def rules(self) -> Rules:
        """The `Rules` of this game."""
        return self._rules

    @property
    def id(self) -> int:
        """A number that tells this game from all others in this process. It is the same at every move.

        A copy of the game has another id.
        """
        if self._id is None:
            self._id = fresh_ids()
        return self._id

    @property
    def to_act(self) -> int | None:
        """The seat that must decide. None while dice are due and when the game is over."""
        return self._to_act

    @property
    def dice_due(self) -> int:
        """How many dice must be thrown now: 2 for a roll, 1 for a reroll, else 0."""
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
        # A legal, plain int skips the full check, which takes longer than the move.
        if type(action) is not int or action not in self._legal:
            action = legal_action(self, action)
        self._to_act, self._dice_due, self._legal = STATUSES[play_at(self._handle, action)]

    def throw(self, *faces: int) -> None:
        """Give the dice that are due.

        Args:
            *faces: Numbers from 1 to 6: two for a roll, one for a reroll.

        Raises:
            InputError: These are not the dice that are due.
        """
        if len(faces) != self._dice_due or not faces:
            dice_due = ("no dice are due", "1 die is due", "2 dice are due")[self._dice_due]
            reason = "the game is over" if self.is_over else dice_due
            raise InputError(f"cannot throw {brief(faces)}: {reason}")
        first = faces[0]
        second = faces[-1]
        # Plain ints in range skip the full check, which takes longer than the throw.
        if not (type(first) is type(second) is int and 0 < first < 7 and 0 < second < 7):
            first = whole_number("a die", first, 1, 6)
            second = whole_number("a die", second, 1, 6)
        self._to_act, self._dice_due, self._legal = STATUSES[throw_at(self._handle, first, second)]

    def observation(self, seat: int) -> NDArray[np.float32]:
        """The table as a seat sees it, at any time: 24 + 18 x players float32 numbers, which `feature_names` names.

        Args:
            seat: The observer's seat, counted from 0. Raises `InputError` if there is no such seat.
        """
        if type(seat) is not int or not 0 <= seat < self._players:
            seat = whole_number("the seat", seat, 0, self._players - 1)
        out = np.empty(self._size, _FLOAT32)
        observe_at(self._handle, seat, out)
        return out

    def copy(self) -> "Game":
        """The same position as a game of its own, to try moves on."""
        return game_of(self._rules, copy_of(self._states))

    def snapshot(self) -> dict[str, Any]:
        """The whole game as plain JSON data, for `Game.from_snapshot`."""
        return to_snapshot(self._rules, self._states)

    def key(self) -> bytes:
        """Bytes for a search's transposition table.

        Two games have the same key if they have the same rules, scores, possible futures and observations. The moves
        that led to them do not matter.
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


# The functions below are for twod_env and twod_agents, and not for users. The first four check nothing.


def game_of(rules: Rules, states: States, game_id: int | None = None) -> Game:
    """A Game that owns this array of one state."""
    return Game.__new__(Game)._adopt(rules, states, game_id)  # noqa: SLF001


def state_array(game: Game) -> States:
    """The game's own array of one state, and not a copy."""
    return game._states  # noqa: SLF001


def decision_of(game: Game) -> tuple[int | None, tuple[int, ...]]:
    """The seat to act and its legal actions, in one call and without a copy."""
    return game._to_act, game._legal  # noqa: SLF001


def play_keyed(game: Game, action: int, key: int) -> int | None:
    """Take a legal action, throw the dice of this `key` while any are due, and return the seat to act.

    With a negative `action` only the dice are thrown.
    """
    game._to_act, game._dice_due, game._legal = STATUSES[play_keyed_at(game._handle, action, key)]  # noqa: SLF001
    return game._to_act  # noqa: SLF001


def legal_action(game: Game, action: object) -> int:
    """Return `action` as an int. Raises `InputError` unless the seat to act may take it."""
    number = checked_action(action, game.rules)
    if number not in game.legal_actions():
        raise InputError(refusal(game, number))
    return number


def checked_action(action: object, rules: Rules) -> int:
    """Return `action` as an int. Raises `InputError` unless these rules have such an action, legal now or not."""
    return whole_number("an action", action, 0, rules.num_actions - 1)


def refusal(game: Game, action: int) -> str:
    """The error message for an action that the engine does not allow in this position."""
    seat = game.to_act
    if seat is None:
        return "the game is over" if game.is_over else "nobody is to act: dice are due"
    reason = _why_illegal(game, seat, action)
    choices = ", ".join(f"{legal} ({ACTION_NAMES[legal]})" for legal in game.legal_actions())
    return f"illegal action {action} ({ACTION_NAMES[action]}) for seat {seat}: {reason}. Legal: {choices}"


def _why_illegal(game: Game, seat: int, action: int) -> str:
    snapshot = game.snapshot()
    open_window = snapshot["phase"]
    if action == BANK:  # A seat that is asked in the exit window may always bank.
        return _wrong_window("exit", open_window)
    joker_index = JOKER_OF[action]
    joker = JOKERS[joker_index]
    if joker not in game.rules.jokers:
        return f"this game is played without the {joker} joker"
    if open_window != _JOKER_WINDOWS[joker]:
        return _wrong_window(_JOKER_WINDOWS[joker], open_window)
    if not snapshot["jokers"][seat][joker_index]:
        return f"the seat holds no {joker} joker"
    return _JOKER_OBSTACLES[joker]


def _wrong_window(right_window: str, open_window: str) -> str:
    return f"it belongs in the {right_window} window, and this is the {open_window} window"
