"""Which agent holds each seat of a batch of games, and what the agents are told of those games.

Every environment, evaluation and trainer plays its agents through `Holders`. So a mixture, `watch` and `game_over`
mean the same everywhere.

A move reaches `watch` along one path. Whoever plays the move first calls `Holders.announce`, through `Slots.announce`
or `GameHolders.announce_move`. `PublicMoves` holds it back while it is sealed. `Holders._tell_watchers` hands it out.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..core import Bools, Ints
from ..game import Agent, Game, Games, Positions, hide_sealed_answers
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

    and after the seating `[1, 0]`, that game's row of `by_seat` is `[1, 0]` or `[2, 0]`.

    Attributes:
        agents: All who can hold a seat: the line-up, with each mixture replaced by its members.
        lineup_indexes: For each of `agents` that the present line-up brought, its index in that line-up.
        by_seat: Games x seats, the index in `agents` of each seat's holder. A seat that the caller plays has NOBODY.
        watchers: The agents that have `watch`.
        game_over_recipients: The agents that have `game_over`.
    """

    lineup_indexes: Ints
    watchers: list[Recipient]
    game_over_recipients: list[Recipient]

    def __init__(self, lineup: Sequence[Agent], num_games: int, num_players: int) -> None:
        self.agents: list[Agent] = []
        self.by_seat = np.full((num_games, num_players), NOBODY)
        # Games x seats: whether the seat's holder has been shown the game. Only then does it get `game_over`.
        self._was_shown = np.zeros((num_games, num_players), np.bool_)
        self._public_moves = PublicMoves()
        self.set_lineup(lineup)

    # Who holds the seats

    def set_lineup(self, lineup: Sequence[Agent]) -> None:
        """Seat this line-up in all later games. A game in progress keeps its holders."""
        former_agents = self.agents
        self.agents = []
        lineup_indexes = []
        for index, agent in enumerate(lineup):
            self.agents.extend(agent.members)
            lineup_indexes.extend([index] * len(agent.members))
        self.lineup_indexes = np.array(lineup_indexes, np.int64)
        self._draw_boundaries = _draw_boundaries(lineup)
        if former_agents:
            self._keep_seated(former_agents)
        self.watchers = self._recipients(lambda agent: agent.watches)
        self.game_over_recipients = self._recipients(lambda agent: agent.hears_game_over)

    def _keep_seated(self, former_agents: list[Agent]) -> None:
        """Add to `agents` the former ones that still hold a seat, and renumber `by_seat` to match."""
        seated = [former_agents[index] for index in np.unique(self.by_seat) if index != NOBODY]
        self.agents += [agent for agent in seated if agent not in self.agents]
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

    def decide(self, holder: int, rows: Ints, games: Games) -> Ints:
        """Ask `agents[holder]` for its action in each of these games, in which it is to act."""
        if self.game_over_recipients:
            self._was_shown[rows, games.to_act] = True
        return self.agents[holder].decide(hide_sealed_answers(games))

    # What the holders are told

    @property
    def follows_games(self) -> bool:
        """Whether any agent has `watch` or `game_over`. If none has, there is no need to call `release`."""
        return bool(self.watchers or self.game_over_recipients)

    def announce(self, rows: Ints, games: Games, actions: Ints) -> None:
        """Take note of a move in each of these games, before it is played. Watchers get it once it is public."""
        for moves in self._public_moves.add(rows, games, actions):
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

    def __init__(self, lineup: Sequence[Agent], num_players: int) -> None:
        super().__init__(lineup, 1, num_players)
        self._game: Game | None = None

    def start(self, game: Game, seating: Sequence[int], key: int) -> None:
        """Seat the agents at a new game, whose dice have this key.

        For each seat, `seating` has an index into the line-up, or NOBODY if the caller plays that seat.
        """
        self._game = game
        self.seat(_ONLY_ROW, np.array([seating]), np.array([key]))

    def choose(self, game: Game) -> int:
        """Ask the holder of the seat to act for its action."""
        holder = int(self.by_seat[0, game.to_act])
        actions = self.decide(holder, _ONLY_ROW, Games([game]))
        return int(actions[0])

    def announce_move(self, game: Game, action: int) -> None:
        """Take note of a legal action, for the watchers. `game` is the position before the action."""
        if self.watchers:
            self.announce(_ONLY_ROW, Games([game]), np.array([action]))

    def end(self) -> None:
        """Tell the agents that the game is over or abandoned, if one was started."""
        if self._game is not None and self.follows_games:
            self.release(_ONLY_ROW, Positions([self._game]))
