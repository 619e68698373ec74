"""One decision, or one recorded game, through a judge's eyes."""

import dataclasses

import numpy as np

from twod_env import Game, Games, Positions, Replay
from twod_env.core import ACTION_NAMES, Doubles, Ints
from twod_env.game import states_of
from twod_env.records import parse_move

from ...players.capabilities import Judge, value_noise
from .costs import judged_moves
from .luck import luck_of_throws

_MISTAKE = 0.01  # the least cost that is worth a person's attention


@dataclasses.dataclass(frozen=True)
class Opinion:
    """What somebody advises in one position.

    Attributes:
        shares: The mover's share of the win after each action that has an estimate. None is above that of `best`.
    """

    by: str
    shares: dict[int, float]
    best: tuple[int, ...]

    def loss(self, action: int) -> float:
        return self.shares[self.best[0]] - self.shares[action]


def opinions(judge: Judge, games: Games) -> list[Opinion]:
    return _opinions(judge, *judged_moves(judge, games)[::2])


def _opinions(judge: Judge, values: Doubles, moves: Ints) -> list[Opinion]:
    found = []
    for row, move in zip(values, moves.tolist(), strict=True):
        # What a judge values above its own move is its noise, and would contradict its advice.
        shares = {int(action): float(min(row[action], row[move])) for action in np.flatnonzero(~np.isnan(row))}
        equals = [] if value_noise(judge) else [each for each in shares if shares[each] >= shares[move] - 1e-9]
        found.append(Opinion(judge.name, shares, tuple(dict.fromkeys([move, *equals]))))
    return found


def least_mistake(judge: Judge) -> float:
    return max(_MISTAKE, value_noise(judge))


@dataclasses.dataclass(frozen=True)
class Review:
    """Arrays with a row for each move, or for each position from the start to after the last move.

    Attributes:
        values, rounds: Each seat's win share in each position, and the position's round.
        seats, costs: Who made each move and what it cost; -1 and 0 for a throw.
        opinions: By the number of moves before the decision. An unfinished game has one for its next move too.
        luck: What each throw gave each seat; 0 for an action.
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


def review_game(replay: Replay, judge: Judge) -> Review:
    positions = Positions(map(Game.from_snapshot, replay.snapshots()))
    before, moves = positions[:-1], [parse_move(move) for move in replay.moves]
    deciding, asked, advised = before.to_act >= 0, np.flatnonzero(positions.to_act >= 0), {}
    costs, luck = np.zeros(len(moves)), np.zeros((len(moves), replay.rules.num_players))
    if len(asked):
        values, own, best = judged_moves(judge, Games(positions[asked]))
        advised = dict(zip(asked.tolist(), _opinions(judge, values, best), strict=True))
        actions = np.array([ACTION_NAMES.index(name) for *_, name in moves if name], np.int64)
        costs[deciding] = own[: len(actions)] - values[np.arange(len(actions)), actions]
    if not deciding.all():
        faces = np.array([(faces[0], faces[-1]) for faces, *_ in moves if faces])
        luck[~deciding] = luck_of_throws(judge, before[~deciding], faces)
    rounds = states_of(positions)["round_number"].astype(np.int64)
    return Review(judge.name, judge.values(positions), rounds, before.to_act, costs, advised, luck, value_noise(judge))
