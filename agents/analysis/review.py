"""Reviewing one game: each seat's chances in every position, each decision's cost and each throw's luck."""

import dataclasses
from typing import NamedTuple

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
    """A judge's view of one game. A move is a throw or an action, and position i is the position before move i.

    There is one more position than there are moves.

    Attributes:
        judge: The judge's name.
        values: Positions x seats: each seat's expected share of the win.
        rounds: The round of each position.
        seats: For each move, the seat that made it, or -1 for a throw.
        costs: For each move, the win share that it gave away, or 0 for a throw.
        opinions: The judge's opinion in each position with a seat to act, by the position's index. In an unfinished
            game that may include the last position.
        luck: Moves x seats: by how much a throw changed the values, or 0 for an action.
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
        """The sum of each seat's costs."""
        seat_count = self.values.shape[1]
        is_by_seat = self.seats[:, None] == np.arange(seat_count)
        return self.costs @ is_by_seat


class _Options(NamedTuple):
    """What an adviser sees in some games in which a seat is to act.

    Attributes:
        values: Games x actions x seats: each seat's share after each action, or NaN if the action is illegal.
        default_actions: The action that the seat is expected to take in each game.
        margin: The seat leaves its default action only for one that is better by more than this.
    """

    values: Doubles
    default_actions: Ints
    margin: float


def review_game(replay: Replay, judge: Agent) -> Review:
    """Have the judge value every position and every decision of a recorded game."""
    positions = Positions(Game.from_snapshot(snapshot) for snapshot in replay.snapshots())
    played = _played_actions(replay)
    values, opinions = _value_positions(positions, played, adviser_of(judge, replay.rules))

    costs = np.zeros(len(replay.moves))
    for index, action in played.items():
        costs[index] = opinions[index].loss(action)
    movers = positions.to_act[:-1]
    is_throw = movers < 0
    return Review(
        judge=judge.name,
        values=values,
        rounds=states_of(positions)["round_number"].astype(np.int64),
        seats=movers,
        costs=costs,
        opinions=opinions,
        luck=np.diff(values, axis=0) * is_throw[:, None],
        noise=judge.value_noise,
    )


def _played_actions(replay: Replay) -> dict[int, int]:
    """The actions of the game, by the index of their move. Throws are left out."""
    actions = {}
    for index, move in enumerate(replay.moves):
        _, _, action_name = parse_move(move)
        if action_name:
            actions[index] = ACTION_NAMES.index(action_name)
    return actions


def _value_positions(
    positions: Positions, played: dict[int, int], adviser: Agent
) -> tuple[Doubles, dict[int, Opinion]]:
    """The `values` and the `opinions` of a review.

    The decisions are valued from the last to the first. The action that was played gets the value of the position that
    it led to, so the values always cover the line that was played, even if the adviser's search would have dropped it.
    """
    movers = positions.to_act
    has_mover = movers >= 0
    values = np.empty((len(positions), positions.rules.num_players))
    opinions: dict[int, Opinion] = {}
    if not has_mover.all():
        values[~has_mover] = adviser.values(positions[~has_mover])
    if not has_mover.any():
        return values, opinions

    decisions = np.flatnonzero(has_mover)
    is_sealed = in_sealed_window(positions)
    options = _options_in(Games(positions[decisions]), adviser)
    for row in reversed(range(len(decisions))):
        index = int(decisions[row])
        after_actions = options.values[row]
        # The next position shows the other seats' sealed answers, which the mover did not know.
        if index in played and not is_sealed[index]:
            after_actions[played[index]] = values[index + 1]
        mover_shares = after_actions[:, movers[index]]
        (best_action,) = best_moves(mover_shares[None], options.default_actions[[row]], options.margin)
        values[index] = after_actions[best_action]
        opinions[index] = Opinion.from_action_values(mover_shares)
    return values, opinions


def _options_in(games: Games, adviser: Agent) -> _Options:
    if isinstance(adviser, WindowSearch):
        values = adviser.walk.after_moves(games)
        policy_weights = adviser.walk.weights(hide_sealed_answers(games))
        return _Options(values, policy_weights.argmax(axis=1), MARGIN)

    rules = games.rules
    children = games.expand()
    values = np.full((len(games), rules.num_actions, rules.num_players), np.nan)
    values[children.parents, children.actions] = adviser.values(children.positions)
    is_sealed = in_sealed_window(games)
    if is_sealed.any():
        # A sealed answer is valued against the rival's mixed strategy, which only `action_values` does. There are two
        # seats here, since more get a search, so the rival has what the mover does not.
        mover_shares = adviser.action_values(games[is_sealed])[:, :, None]
        is_mover = games.to_act[is_sealed, None, None] == np.arange(rules.num_players)
        values[is_sealed] = np.where(is_mover, mover_shares, 1 - mover_shares)
    first_legal_actions = games.action_masks().argmax(axis=1)
    return _Options(values, first_legal_actions, margin=0.0)
