"""`Positions` and `Games`: read-only batches of games, for agents to act on and for searches to look ahead from."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError, brief, whole_numbers
from ..core import OVER, STATE, THROW, Bools, Doubles, Floats, Ints, States, observation_size
from ..core.batches import first_illegal, mask_all, observe_all, play_all, throw_all, win_shares
from ..core.state import copy_of
from ..core.tree import count_all_children, expand_all, position_keys
from ..memory import check_fits_in_memory
from .game import Game, fresh_ids, game_of, refusal, state_array
from .rules import Rules


class Children(NamedTuple):
    """What `Positions.expand` returns. Each field has an entry for each child.

    Attributes:
        positions: The children: the positions that one action or one throw leads to.
        parents: The index of the game that the child came from.
        actions: The action that led to the child, or -1 for a throw.
        probabilities: The chance of the throw that led to the child, or 1 for an action.
    """

    positions: "Positions"
    parents: Ints
    actions: Ints
    probabilities: Doubles


class Positions:
    """A read-only batch of games in any phase, whose methods run in compiled code.

    It has `len`, iteration and NumPy's indexing. An int gives a `Game`.

    Args:
        games: One or more `Game` objects, which are copied.

    Raises:
        InputError: There are no games, or their rules differ.
    """

    _rules: Rules
    _states: States
    _ids: Ints | None = None  # None until somebody asks for the ids

    def __init__(self, games: Iterable[Game]) -> None:
        if isinstance(games, Positions):
            self._rules = games.rules
            self._states = states_of(games)
            self._ids = games.ids
            return
        games = list(games) if isinstance(games, Iterable) else []
        are_alike = all(isinstance(game, Game) and game.rules == games[0].rules for game in games)
        if not games or not are_alike:
            raise InputError(
                f"{type(self).__name__} needs a list of one or more Game objects, all under the same rules"
            )
        self._rules = games[0].rules
        self._ids = np.array([game.id for game in games])
        state_bytes = bytearray().join(state_array(game).tobytes() for game in games)
        self._states = np.frombuffer(state_bytes, STATE)

    @property
    def rules(self) -> Rules:
        """The `Rules` that all of these games have."""
        return self._rules

    @property
    def ids(self) -> Ints:
        """`Game.id` of each game, for an agent to key its memory on."""
        return self._assigned_ids().copy()

    def _assigned_ids(self) -> Ints:
        if self._ids is None:
            self._ids = fresh_ids() + np.arange(len(self))
        return self._ids

    @property
    def to_act(self) -> Ints:
        """The seat that must decide in each game, or -1."""
        return np.where(self._states["legal"], self._states["polled"].astype(np.int64), -1)

    @property
    def dice_due(self) -> Ints:
        """How many dice must be thrown in each game: 2 for a roll, 1 for a reroll, else 0."""
        dice_in_throw = np.where(self._states["rerolling"], 1, 2)
        return np.where(self._states["phase"] == THROW, dice_in_throw, 0)

    @property
    def is_over(self) -> Bools:
        """For each game, whether its last round has ended."""
        return self._states["phase"] == OVER

    def observations(self, seats: Any = None) -> Floats:
        """The observations, as float32 games x features.

        Args:
            seats: The observer: one seat for all games, or one for each. By default the seat to act.

        Raises:
            InputError: There is no such seat, or none is named and some game has nobody to act.
        """
        if seats is None:
            self._require_seats_to_act("name the seats to observe")
            seats = self.to_act
        else:
            if not _is_sequence(seats):
                seats = np.full(len(self), seats)
            seats = whole_numbers("seat", seats, (len(self),), 0, self._rules.num_players - 1)
        out = np.empty((len(self), observation_size(self._rules.num_players)), np.float32)
        observe_all(self._states, seats, out)
        return out

    def action_masks(self) -> Bools:
        """Games x actions, True where the action is legal. A row is all False where nobody is to act."""
        out = np.empty((len(self), self._rules.num_actions), np.bool_)
        mask_all(self._states, out)
        return out

    def win_shares(self) -> Doubles:
        """Games x seats: each seat's share of the win. A row is NaN unless its game is over."""
        return win_shares(self._states, self._rules.num_players)

    def keys(self) -> list[bytes]:
        """`Game.key()` of each game."""
        keys = position_keys(self._states, self._rules.num_players)
        row_as_bytes = f"V{keys.itemsize * keys.shape[1]}"  # NumPy's dtype of so many raw bytes
        return keys.view(row_as_bytes).ravel().tolist()

    def play(self, actions: Any) -> "Positions":
        """New `Positions`, after one action in each game.

        Args:
            actions: A whole number for each game. Raises `InputError` if an action is illegal.
        """
        chosen = checked_moves(self, actions)
        states = copy_of(self._states)
        play_all(states, chosen)
        return positions_of(self._rules, states)

    def throw(self, faces: Any) -> "Positions":
        """New `Positions`, after a throw in each game.

        Args:
            faces: Games x 2, from 1 to 6. A reroll needs only the first of its row.

        Raises:
            InputError: A face is missing, or some game has no dice due.
        """
        due = self.dice_due
        if not due.all():
            raise InputError(f"game {due.argmin()}: no dice are due")
        faces = _checked_faces(faces, due)
        states = copy_of(self._states)
        throw_all(states, faces)
        return positions_of(self._rules, states)

    def expand(self) -> Children:
        """Every child of every game: by parent, then in the order of `legal_actions()` or `chance_outcomes()`.

        Raises:
            InputError: The children would not fit in memory.
        """
        counts = np.empty(len(self), np.int64)
        count_all_children(self._states, counts)
        total = int(counts.sum())
        bytes_per_child = STATE.itemsize + 3 * 8  # its state, parent, action and probability
        check_fits_in_memory(f"{total:,} children", total * bytes_per_child)
        states = np.empty(total, STATE)
        actions = np.empty(total, np.int64)
        chances = np.empty(total)
        expand_all(self._states, states, actions, chances)
        parents = np.arange(len(self)).repeat(counts)
        return Children(positions_of(self._rules, states), parents, actions, chances)

    def _require_seats_to_act(self, advice: str) -> None:
        """Raise `InputError`, with this advice at its end, unless every game has a seat to act."""
        legal = self._states["legal"]
        if not legal.all():
            raise InputError(f"game {legal.argmin()} has dice due or is over, so {advice}")

    def __len__(self) -> int:
        return len(self._states)

    def __iter__(self) -> Iterator[Game]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Game: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Game | Self:
        if isinstance(index, int | np.integer) and not isinstance(index, bool):
            return game_of(self._rules, copy_of(self._states[index, None]), int(self._assigned_ids()[index]))
        chosen = np.arange(len(self))[index]
        if chosen.ndim != 1:
            raise IndexError(f"an index must be an int, a slice or a flat array, not {brief(index)}")
        return _batch_of(type(self), self._rules, self._states.take(chosen), self._assigned_ids()[chosen])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} of {self._rules}>"


class Games(Positions):
    """`Positions` in which every game has a seat to act. This is what agents are handed.

    Args:
        games: One or more `Game` objects, which are copied. Raises `InputError` if a game is over or has dice due.
    """

    def __init__(self, games: Iterable[Game]) -> None:
        super().__init__(games)
        self._require_seats_to_act("it has no seat to act. Positions holds such games")


def _is_sequence(value: Any) -> bool:
    """Whether `value` is a list, a tuple or an array, and not a single number."""
    return isinstance(value, list | tuple) or np.ndim(value) > 0


def _checked_faces(faces: Any, dice_due: Ints) -> Ints:
    """Return a user's faces as an array of games x 2, in which a reroll's unused second face may be 0."""
    count = len(dice_due)
    if isinstance(faces, list | tuple) or np.shape(faces) in ((count,), (count, 1)):
        faces = [_padded_to_two(row) for row in faces]
    if count == 0:
        faces = np.empty((0, 2))
    checked = whole_numbers("face", faces, (count, 2), 0, 6)
    lacks_first = checked[:, 0] == 0
    lacks_second = (checked[:, 1] == 0) & (dice_due == 2)
    lacks_a_face = lacks_first | lacks_second
    if lacks_a_face.any():
        index = lacks_a_face.argmax()
        needed = "two faces" if dice_due[index] == 2 else "one face"
        raise InputError(f"game {index}: {needed} from 1 to 6 must be given")
    return checked


def _padded_to_two(row: Any) -> list[Any]:
    faces = list(row) if _is_sequence(row) else [row]
    return faces + [0] * (2 - len(faces))


def checked_actions(actions: object, count: int, rules: Rules) -> Ints:
    """Return one action for each of `count` games as an array. The actions exist, but need not be legal."""
    return whole_numbers("action", actions, (count,), 0, rules.num_actions - 1)


def checked_moves(positions: Positions, actions: object) -> Ints:
    """Return `actions` as an array for compiled code. Raises `InputError` unless each is legal in its game."""
    chosen = checked_actions(actions, len(positions), positions.rules)
    legal = states_of(positions)["legal"].copy()  # The copy is contiguous, so one compiled version serves all calls.
    index = first_illegal(legal, chosen)
    if index >= 0:
        raise InputError(f"{refusal(positions[index], chosen[index])} (game {index})")
    return chosen


# The functions below are for twod_env and twod_agents, and not for users. They check nothing.

Batch = TypeVar("Batch", bound=Positions)


def _batch_of(kind: type[Batch], rules: Rules, states: States, ids: Ints | None = None) -> Batch:
    batch = kind.__new__(kind)
    batch._rules = rules  # noqa: SLF001
    batch._states = states  # noqa: SLF001
    batch._ids = ids  # noqa: SLF001
    return batch


def positions_of(rules: Rules, states: States) -> Positions:
    """Wrap an array of states as `Positions`, without a copy."""
    return _batch_of(Positions, rules, states)


def games_of(rules: Rules, states: States, ids: Ints | None = None) -> Games:
    """Wrap an array of states, each with a seat to act, as `Games`, without a copy."""
    return _batch_of(Games, rules, states, ids)


def states_of(positions: Positions) -> States:
    """The batch's own array, which must not be changed."""
    return positions._states  # noqa: SLF001


def hide_sealed_answers(batch: Batch) -> Batch:
    """The batch as the seats may see it, with every sealed answer reading as "stays"."""
    if not (batch.rules.sealed_exits and states_of(batch)["leaving"].any()):
        return batch
    hidden = batch[:]  # Indexing copies the states and keeps the ids.
    states_of(hidden)["leaving"] = 0
    return hidden
