"""The other seats' last decisions, which `history=N` adds to an observation.

`History` keeps them, for environments, trainers and agents alike. In an environment or a trainer, `Holders` gives it
each move when the watchers get that move. An agent gives it the moves from its own `watch`, through `HistoryById`.
"""

import numpy as np

from ..core import Floats, Ints, observation_size
from ..game import DECISION_FEATURES, Games, Positions, checked_moves, feature_count, states_of
from ..game.history_kernels import record_decisions, write_histories
from ..memory import check_fits_in_memory

_EMPTY_ROW = 0  # `HistoryById` never records in this row, which stands for every game that has had no move.


def history_bytes(length: int, num_games: int, num_players: int) -> int:
    """The memory that the decisions in a `History` take."""
    return 4 * num_games * num_players * length * len(DECISION_FEATURES)


class History:
    """The last decisions of every seat in a batch of games. A "row" is the index of a game in the batch.

    Its methods check nothing, and take arrays of int64.

    Args:
        length: How many decisions of each seat are kept, 1 or more.
        num_games: How many rows there are.
        num_players: The seats in each game.
    """

    def __init__(self, length: int, num_games: int, num_players: int) -> None:
        self.length = length
        self.num_players = num_players
        self._rings = np.zeros((0, num_players, length * len(DECISION_FEATURES)), np.float32)
        self._counts = np.zeros((0, num_players), np.int32)
        self.add_rows(num_games)

    def __len__(self) -> int:
        return len(self._counts)

    def add_rows(self, count: int) -> None:
        """Make room for `count` more games. Raises `InputError` if that would not fit in memory."""
        total = len(self) + count
        size = history_bytes(self.length, total, self.num_players)
        check_fits_in_memory(f"a history of {self.length} in {total:,} games", size)
        self._rings = np.pad(self._rings, ((0, count), (0, 0), (0, 0)))
        self._counts = np.pad(self._counts, ((0, count), (0, 0)))

    def record(self, rows: Ints, games: Games, actions: Ints) -> None:
        """Add a public move to each of these rows. `games` and `actions` are as `watch` gets them."""
        record_decisions(self._rings, self._counts, rows, states_of(games), actions)

    def clear(self, rows: Ints) -> None:
        """Forget the decisions in these rows, for new games."""
        self._counts[rows] = 0

    def write(self, rows: Ints, observers: Ints, out: Floats) -> None:
        """Write the history that each observer sees into the observer's row of `out`.

        Each row of `out` starts with an observation, and may have further columns after it. Only the columns of the
        history are changed.
        """
        first_column = observation_size(self.num_players)
        write_histories(self._rings, self._counts, self.num_players, rows, observers, first_column, out)

    def added_to(self, observations: Floats, rows: Ints, observers: Ints) -> Floats:
        """Give these observations, which have no history, with the history that each of their observers sees."""
        out = np.empty((len(rows), feature_count(self.num_players, self.length)), np.float32)
        out[:, : observations.shape[1]] = observations
        self.write(rows, observers, out)
        return out


class HistoryById:
    """A `History` for an agent, which knows its games only by their ids.

    The agent passes on its calls of `watch` and `game_over`. Then `observations` gives what an environment with this
    `history` would show the seat to act, however many seats of a game the agent holds. Games may have any number of
    players.

    Each move must be passed on once. So two agents that both watch, such as an agent and its copy, need a
    `HistoryById` each.

    Args:
        length: How many decisions of each other seat are shown, 1 or more.
    """

    def __init__(self, length: int) -> None:
        self.length = length
        self._by_table_size: dict[int, _FollowedGames] = {}

    def __len__(self) -> int:
        """How many games are remembered."""
        return sum(len(followed.row_by_id) for followed in self._by_table_size.values())

    def watch(self, games: Games, actions: Ints) -> None:
        """Record a move in each of these games. Raises `InputError` if an action is illegal."""
        legal_actions = checked_moves(games, actions)
        followed = self._followed(games)
        rows = followed.rows_to_record_in(games.ids.tolist())
        followed.history.record(rows, games, legal_actions)

    def game_over(self, positions: Positions) -> None:
        """Forget the games of these positions."""
        followed = self._followed(positions)
        followed.forget(positions.ids.tolist())
        if not followed.row_by_id:  # An agent between matches is then small to copy, and to send to a worker.
            del self._by_table_size[positions.rules.num_players]

    def observations(self, games: Games) -> Floats:
        """Games x features: the observation of the seat to act, with the decisions that were watched in that game."""
        followed = self._followed(games)
        rows = followed.rows_to_read(games.ids.tolist())
        return followed.history.added_to(games.observations(), rows, games.to_act)

    def _followed(self, positions: Positions) -> "_FollowedGames":
        players = positions.rules.num_players
        if players not in self._by_table_size:
            self._by_table_size[players] = _FollowedGames(self.length, players)
        return self._by_table_size[players]


class _FollowedGames:
    """A `History` that grows as needed, and the row that each game has in it."""

    def __init__(self, length: int, num_players: int) -> None:
        self.history = History(length, _EMPTY_ROW + 1, num_players)
        self.row_by_id: dict[int, int] = {}
        self._free_rows: list[int] = []

    def rows_to_read(self, ids: list[int]) -> Ints:
        return np.array([self.row_by_id.get(game_id, _EMPTY_ROW) for game_id in ids], np.int64)

    def rows_to_record_in(self, ids: list[int]) -> Ints:
        """The rows of these games. A game that has none yet is given one."""
        new_ids = set(ids).difference(self.row_by_id)
        missing_rows = len(new_ids) - len(self._free_rows)
        if missing_rows > 0:
            old_size = len(self.history)
            self.history.add_rows(max(missing_rows, old_size // 2))  # It grows in leaps, since growing copies it.
            self._free_rows += range(old_size, len(self.history))
        for game_id in new_ids:
            self.row_by_id[game_id] = self._free_rows.pop()
        return self.rows_to_read(ids)

    def forget(self, ids: list[int]) -> None:
        rows = [self.row_by_id.pop(game_id) for game_id in ids if game_id in self.row_by_id]
        self.history.clear(np.array(rows, np.int64))
        self._free_rows += rows
