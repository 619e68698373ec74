"""Which agent holds each seat of a batch of games, and what the agents are told of those games.

Every environment, evaluation and trainer plays its agents through `Holders`. So a mixture, `watch` and `game_over`
mean the same everywhere.

A move reaches `watch` along one path. Whoever plays the move first calls `Holders.announce`, through `Slots.announce`
or `GameHolders.announce_move`. `PublicMoves` holds it back while it is sealed. Then the `History` records it,
if there is one, and `Holders._tell_watchers` hands it out.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..core import Bools, Floats, Ints
from ..core.state import copy_of
from ..game import Agent, Game, Games, Positions, games_of, hide_sealed_answers
from ..game.game import state_array
from .history import History
from .kernels import DRAW_RANGE, NOBODY, draw_for_seats
from .public_moves import PublicMoves, SeenMoves

_ONLY_ROW = np.zeros(1, np.int64)


class Recipient(NamedTuple):
    """An agent that is told of its games, through `watch` or `game_over`.

    Attributes:
        agent: The agent to call.
        plays_as: For each of `Holders.agents`, whether this same object is behind it. One object can be there several
            times. A last entry, False, is the one that the index NOBODY finds.
    """

    agent: Agent
    plays_as: Bools


class Holders:
    """The agents that hold the seats of a batch of games. A "row" is the index of a game in the batch.

    The *line-up* is the list of agents that the caller brings, and a *seating* gives each seat to one of them. A
    mixture does not play itself: each seat that it is given draws one of its members, who holds that seat for the
    whole game. For example, the line-up `["odds", mix("hold10", "hold20")]` gives

        agents = [odds, hold10, hold20]
        lineup_indexes = [0, 1, 1]
        member_indexes = [0, 0, 1]

    and after the seating `[1, 0]`, that game's row of `by_seat` is `[1, 0]` or `[2, 0]`.

    Args:
        lineup: The agents that can be seated.
        num_games: How many rows there are.
        num_players: The seats in each game.
        history: How many decisions of each seat to keep for the caller's observations.

    Attributes:
        agents: All who can hold a seat: the line-up, with each mixture replaced by its members.
        lineup_indexes: For each of `agents` that the present line-up brought, its index in that line-up.
        member_indexes: For each of `agents`, its index among the members of its mixture. It is 0 outside a mixture.
        history: The seats' last public decisions in each game, or None if none are kept.
        by_seat: Games x seats, the index in `agents` of each seat's holder. A seat that the caller plays has NOBODY.
        watchers: The agents that have `watch`.
        game_over_recipients: The agents that have `game_over`.
    """

    lineup_indexes: Ints
    member_indexes: list[int]
    watchers: list[Recipient]
    game_over_recipients: list[Recipient]

    def __init__(self, lineup: Sequence[Agent], num_games: int, num_players: int, history: int = 0) -> None:
        self.agents: list[Agent] = []
        self.member_indexes = []
        self.history = History(history, num_games, num_players) if history else None
        self.by_seat = np.full((num_games, num_players), NOBODY)
        # Games x seats: whether the seat's holder has been shown the game. Only then does it get `game_over`.
        self._was_shown = np.zeros((num_games, num_players), np.bool_)
        self._public_moves = PublicMoves()
        self.set_lineup(lineup)

    # Who holds the seats

    def set_lineup(self, lineup: Sequence[Agent]) -> None:
        """Seat this line-up in all later games. A game in progress keeps its holders."""
        former_agents = self.agents
        former_member_indexes = self.member_indexes
        self.agents = []
        self.member_indexes = []
        lineup_indexes = []
        for index, agent in enumerate(lineup):
            self.agents.extend(agent.members)
            self.member_indexes.extend(range(len(agent.members)))
            lineup_indexes.extend([index] * len(agent.members))
        self.lineup_indexes = np.array(lineup_indexes, np.int64)
        self._draw_boundaries = _draw_boundaries(lineup)
        if former_agents:
            self._keep_seated(former_agents, former_member_indexes)
        self.watchers = self._recipients(lambda agent: agent.watches)
        self.game_over_recipients = self._recipients(lambda agent: agent.hears_game_over)

    def _keep_seated(self, former_agents: list[Agent], former_member_indexes: list[int]) -> None:
        """Add to `agents` the former ones that still hold a seat, and renumber `by_seat` to match."""
        seated = [former_agents[index] for index in np.unique(self.by_seat) if index != NOBODY]
        for agent, member_index in zip(former_agents, former_member_indexes, strict=True):
            if agent in seated and agent not in self.agents:
                self.agents.append(agent)
                self.member_indexes.append(member_index)
        new_indexes = [self.agents.index(agent) if agent in seated else NOBODY for agent in former_agents]
        new_indexes.append(NOBODY)  # The index NOBODY finds this last entry.
        self.by_seat = np.array(new_indexes)[self.by_seat]

    def _recipients(self, has_method: Callable[[Agent], bool]) -> list[Recipient]:
        """The agents that have a method. Each object is there once, however often it was loaded or seated."""
        source_ids = [id(agent.source) for agent in self.agents]
        agent_by_source = {id(agent.source): agent for agent in self.agents if has_method(agent)}
        recipients = []
        for source_id, agent in agent_by_source.items():
            plays_as = np.array([*source_ids, NOBODY]) == source_id
            recipients.append(Recipient(agent, plays_as))
        return recipients

    def seat(self, rows: Ints, seating: Ints, keys: Ints, evenly: bool = False) -> None:
        """Give the seats of new games to their holders.

        Args:
            rows: The new games.
            seating: New games x seats, an index into the line-up or NOBODY.
            keys: The key of each new game's dice. The members of mixtures are drawn with it too.
            evenly: Each member of a mixture gets just its share of these games, in a random order.
        """
        draws = np.empty(seating.shape, np.int64)
        draw_for_seats(keys, draws)
        if evenly:
            random_order = np.argsort(draws[:, 0])
            evenly_spaced = (np.arange(len(rows)) + 0.5) / len(rows) * DRAW_RANGE
            draws[random_order] = evenly_spaced[:, None]
        # The seating NOBODY falls below the first boundary, and so comes out as NOBODY.
        self.by_seat[rows] = np.searchsorted(self._draw_boundaries, seating * DRAW_RANGE + draws, "right") - 1

    def opponents_of(self, rows: Ints, seats: Ints) -> Ints:
        """Rows x other seats, from the seat after each of `seats`: the index of its holder in the holder's mixture.

        It is 0 for a holder that is in no mixture, and NOBODY for a seat that the caller plays.
        """
        players = self.by_seat.shape[1]
        other_seats = (seats[:, None] + np.arange(1, players)) % players
        holders = self.by_seat[rows[:, None], other_seats]
        member_indexes = np.array([*self.member_indexes, NOBODY])  # The index NOBODY finds the last entry.
        opponents: Ints = member_indexes[holders]
        return opponents

    def decide(self, holder: int, rows: Ints, games: Games) -> Ints:
        """Ask `agents[holder]` for its action in each of these games, in which it is to act."""
        if self.game_over_recipients:
            self._was_shown[rows, games.to_act] = True
        return self.agents[holder].decide(hide_sealed_answers(games))

    # What the holders are told

    @property
    def follows_moves(self) -> bool:
        """Whether any agent has `watch`, or a history is kept. Otherwise there is no need to call `announce`."""
        return bool(self.watchers) or self.history is not None

    @property
    def follows_games(self) -> bool:
        """Whether moves are followed, or any agent has `game_over`. Otherwise there is no need to call `release`."""
        return self.follows_moves or bool(self.game_over_recipients)

    def announce(self, rows: Ints, games: Games, actions: Ints) -> None:
        """Take note of a move in each of these games, before it is played. It is passed on once it is public."""
        for moves in self._public_moves.add(rows, games, actions):
            if self.history is not None:
                self.history.record(moves.rows, moves.games, moves.actions)
            if self.watchers:
                self._tell_watchers(moves)

    def _tell_watchers(self, moves: SeenMoves) -> None:
        """Call each watcher with the moves of the games in which it holds another seat than the mover's."""
        seats = np.arange(self.by_seat.shape[1])
        is_onlooker = seats != moves.games.to_act[:, None]
        for watcher in self.watchers:
            watching_seats = watcher.plays_as[self.by_seat[moves.rows]] & is_onlooker
            is_watched = watching_seats.any(axis=1)
            if is_watched.any():
                self._was_shown[moves.rows] |= watching_seats
                watcher.agent.watch(moves.games[is_watched], moves.actions[is_watched])

    def release(self, rows: Ints, positions: Positions) -> None:
        """End these games, which are over or abandoned. An agent that was shown one gets `game_over` for it, once."""
        self._public_moves.forget(rows)
        was_shown = self._was_shown[rows]
        self._was_shown[rows] = False
        for recipient in self.game_over_recipients:
            its_seats = recipient.plays_as[self.by_seat[rows]]
            knows_game = (its_seats & was_shown).any(axis=1)
            if knows_game.any():
                last_positions = Positions(positions[knows_game])
                recipient.agent.game_over(hide_sealed_answers(last_positions))

    def clear_history(self, rows: Ints) -> None:
        """Empty the history of these rows, for their next games.

        `release` does not do it, because the last observation of a game is made after that call.
        """
        if self.history is not None:
            self.history.clear(rows)


def _draw_boundaries(lineup: Sequence[Agent]) -> Ints:
    """Where each member's range of draws starts, so that one search finds the holders of all seats.

    Agent i of the line-up has the numbers from i x DRAW_RANGE to (i + 1) x DRAW_RANGE. Its members divide those among
    themselves, in proportion to their chances.
    """
    boundaries = [0.0]
    for index, agent in enumerate(lineup):
        cumulative_chances = np.cumsum(agent.chances)
        boundaries.extend(index + cumulative_chances / cumulative_chances[-1])
    scaled: Ints = np.rint(np.array(boundaries) * DRAW_RANGE).astype(np.int64)
    return scaled


class GameHolders(Holders):
    """The holders of the seats of one `Game` at a time."""

    def __init__(self, lineup: Sequence[Agent], num_players: int, history: int = 0) -> None:
        super().__init__(lineup, 1, num_players, history)
        self._game: Game | None = None

    def start(self, game: Game, seating: Sequence[int], key: int) -> None:
        """Seat the agents at a new game, whose dice have this key.

        For each seat, `seating` has an index into the line-up, or NOBODY if the caller plays that seat.
        """
        self._game = game
        self.clear_history(_ONLY_ROW)
        self.seat(_ONLY_ROW, np.array([seating]), np.array([key]))

    def choose(self, game: Game) -> int:
        """Ask the holder of the seat to act for its action."""
        holder = int(self.by_seat[0, game.to_act])
        actions = self.decide(holder, _ONLY_ROW, Games([game]))
        return int(actions[0])

    def announce_move(self, game: Game, action: int) -> None:
        """Take note of a legal action, for the watchers and the history. `game` is the position before the action."""
        if self.follows_moves:
            # This is `Games([game])` without its checks, which take as long as a turn.
            games = games_of(game.rules, copy_of(state_array(game)), np.array([game.id]))
            self.announce(_ONLY_ROW, games, np.array([action]))

    def observation(self, game: Game, seat: int) -> Floats:
        """What a seat sees of the game, with the history if one is kept."""
        observation = game.observation(seat)
        if self.history is None:
            return observation
        with_history: Floats = self.history.added_to(observation[None], _ONLY_ROW, np.array([seat]))[0]
        return with_history

    def opponents_of_seat(self, seat: int) -> Ints:
        """The one row of `opponents_of`."""
        opponents: Ints = self.opponents_of(_ONLY_ROW, np.array([seat]))[0]
        return opponents

    def end(self) -> None:
        """Tell the agents that the game is over or abandoned, if one was started."""
        if self._game is not None and self.follows_games:
            self.release(_ONLY_ROW, Positions([self._game]))
