"""Reviewing one game: each seat's chances in every position, each move's cost and each throw's luck."""

import dataclasses
from typing import Any

import numpy as np

from twod_env import Game, Games, Positions, Replay
from twod_env.core import ACTION_NAMES, Doubles, Ints
from twod_env.game import Agent, hide_sealed_answers, states_of
from twod_env.records import parse_move

from ..players.walk import in_sealed_window
from ..search.window import MARGIN, WindowSearch, best_moves
from .advice import Opinion, adviser_of


@dataclasses.dataclass(frozen=True)
class Review:
    """Arrays with a row for each move, or for each position from the start to after the last move.

    Attributes:
        values, rounds: Each seat's win share in each position, and the position's round.
        seats, costs: Who made each move and what it cost; -1 and 0 for a throw.
        opinions: By the number of moves before the decision. An unfinished game has one for its next move too.
        luck: By how much each throw moved the values; 0 for an action.
        noise: A cost below this may be the judge's own error, and is no mistake to point out.
    """

    judge: str
    values: Doubles
    rounds: Ints
    seats: Ints
    costs: Doubles
    opinions: dict[int, Opinion]
    luck: Doubles
    noise: float

    def costs_by_seat(self) -> Doubles:
        return self.costs @ (self.seats[:, None] == np.arange(self.values.shape[1]))


def _after_moves(adviser: Any, games: Games) -> tuple[Doubles, Ints, float]:
    """Games x actions x seats; the move that is expected in each game; and the gain for which a seat would leave it."""
    if isinstance(adviser, WindowSearch):
        return adviser.walk.after_moves(games), adviser.walk.weights(hide_sealed_answers(games)).argmax(axis=1), MARGIN
    children, seats = games.expand(), np.arange(games.rules.num_players)
    found = np.full((len(games), games.rules.num_actions, len(seats)), np.nan)
    found[children.parents, children.actions] = adviser.values(children.positions)
    if (sealed := in_sealed_window(games)).any():  # There are two seats, and an answer meets the other's mix.
        own = adviser.action_values(games[sealed])[:, :, None]
        found[sealed] = np.where(games.to_act[sealed, None, None] == seats, own, 1 - own)
    return found, games.action_masks().argmax(axis=1), 0.0


def review_game(replay: Replay, judge: Agent) -> Review:
    """The values go backwards from move to move, so that the search always covers the line that was played.

    Then a move's option is the value of the position that it led to, and a position's value is that of its best option.
    """
    positions, adviser = Positions(map(Game.from_snapshot, replay.snapshots())), adviser_of(judge, replay.rules)
    seats, sealed, asked = positions.to_act, in_sealed_window(positions), np.flatnonzero(positions.to_act >= 0)
    played = {at: ACTION_NAMES.index(name) for at, (*_, name) in enumerate(map(parse_move, replay.moves)) if name}
    values, costs, opinions = np.empty((len(positions), replay.rules.num_players)), np.zeros(len(replay.moves)), {}
    if (seats < 0).any():
        values[seats < 0] = adviser.values(positions[seats < 0])
    if len(asked):
        after, usual, margin = _after_moves(adviser, Games(positions[asked]))
        for row, at in reversed([*enumerate(asked.tolist())]):
            if at in played and not sealed[at]:
                after[row, played[at]] = values[at + 1]
            shares = after[row, :, seats[at]]
            values[at], opinions[at] = after[row, best_moves(shares[None], usual[[row]], margin)[0]], Opinion.of(shares)
    for at, action in played.items():
        costs[at] = opinions[at].loss(action)
    luck = np.diff(values, axis=0) * (seats[:-1, None] < 0)
    rounds = states_of(positions)["round_number"].astype(np.int64)
    return Review(judge.name, values, rounds, seats[:-1], costs, opinions, luck, judge.value_noise)
