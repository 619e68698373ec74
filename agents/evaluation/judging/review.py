"""One recorded game through a judge's eyes."""

import dataclasses

import numpy as np

from twod_env import Game, Games, Positions, Replay
from twod_env.core import ACTION_NAMES, Doubles, Ints
from twod_env.game import states_of
from twod_env.records import parse_move

from ...players.capabilities import Judge, value_noise
from .costs import judged_moves
from .luck import luck_of_throws


@dataclasses.dataclass(frozen=True)
class Review:
    """Arrays with a row for each move, or for each position from the start to after the last move.

    Attributes:
        values, rounds: Each seat's win share in each position, and the position's round.
        seats, costs, best: Who made each move, what it cost and the judge's own action; -1, 0 and -1 for a throw.
        luck: What each throw gave each seat; 0 for an action.
        noise: A cost below this may be the judge's own error, and is no mistake to point out.
    """

    judge: str
    values: Doubles
    rounds: Ints
    seats: Ints
    costs: Doubles
    best: Ints
    luck: Doubles
    noise: float

    def costs_by_seat(self) -> Doubles:
        return self.costs @ (self.seats[:, None] == np.arange(self.values.shape[1]))


def review_game(replay: Replay, judge: Judge) -> Review:
    positions = Positions(map(Game.from_snapshot, replay.snapshots()))
    before, moves = positions[:-1], [parse_move(move) for move in replay.moves]
    deciding = before.to_act >= 0
    costs, best, luck = np.zeros(len(moves)), np.full(len(moves), -1), np.zeros((len(moves), replay.rules.num_players))
    if deciding.any():
        values, own, best[deciding] = judged_moves(judge, Games(before[deciding]))
        actions = np.array([ACTION_NAMES.index(name) for *_, name in moves if name])
        costs[deciding] = own - values[np.arange(len(actions)), actions]
    if not deciding.all():
        faces = np.array([(faces[0], faces[-1]) for faces, *_ in moves if faces])
        luck[~deciding] = luck_of_throws(judge, before[~deciding], faces)
    rounds = states_of(positions)["round_number"].astype(np.int64)
    return Review(judge.name, judge.values(positions), rounds, before.to_act, costs, best, luck, value_noise(judge))
