"""Who judges play, and what a judge finds: the cost of each decision, the luck of each throw, a game's review.

A cost (regret) is the value of the judge's own move less that of the move made.

Luck is a control variate, as in AIVAT: the judge's value after a throw, less the mean of that same value over all its
outcomes. So its expectation is 0 whatever the judge thinks, and a result less all luck has the same expectation as the
result.
"""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from twod_env import Game, Games, InputError, Positions, Replay, Rules
from twod_env.checks import warn
from twod_env.core import ACTION_NAMES, Doubles, Ints, States, batch_kernel, due_faces
from twod_env.game import Agent, hide_sealed_answers, new_states, positions_of, states_of
from twod_env.records import parse_move

from ..loading.built_in import champion_of, how_to_train, is_made_for, shipped
from ..loading.specs import load
from ..players.capabilities import Judge, check_searchable, value_noise
from ..players.policy import PolicyAgent
from ..solver.tabulation import is_solvable
from .results import WINDOWS, Decision

_QUICK_ROUNDS = 5  # The solver's time grows faster than the rounds do.
_BLIND_SPOT = (
    "under sealed exits every move that the judge ever plays costs nothing, so a gap cannot see that an agent is "
    "predictable. Only a best response measures that: --exact, without jokers"
)
KEPT_DECISIONS = 6
_AT_ONCE = 1024  # throws, each with up to 21 children
_MOVES_AHEAD = 32  # at most, however many jokers are held
_MISTAKE = 0.01  # the least cost that is worth a person's attention


def own_judge(rules: Rules, at_once: bool = False) -> Agent:
    """`perfect` where that exists, unless it is slow and somebody waits for it. Else the champion for the table."""
    is_exact = is_solvable(rules) and not (at_once and rules.rounds > _QUICK_ROUNDS)
    judge = load("perfect", rules) if is_exact else shipped(champion_of(rules))
    if isinstance(judge, PolicyAgent):
        judge.prepare(rules, None)
    return judge


def load_judge(judge: object, rules: Rules, *needs: str, at_once: bool = False) -> Any:
    """The judge that was named, or else our own. It has the methods that `needs` names."""
    made = own_judge(rules, at_once) if judge is None else load(judge, rules)
    for need in needs:
        if not hasattr(made, need):
            advice = "Name champion, perfect, or a run that was trained for the win"
            raise InputError(f"{made.name} cannot judge: it has no {need}(). {advice}")
    if "action_values" in needs and not hasattr(made, "probabilities"):
        check_searchable(rules)
    if "action_values" in needs and rules.sealed_exits:
        warn(_BLIND_SPOT)
    if not is_made_for(made, rules):
        own = str(made.rules).partition(", ")[2] if made.plays_any_size else made.rules
        other = f"the judge {made.name} was trained on other rules ({own}), so it is less sure"
        better = f"{how_to_train(rules)}, and name its folder with --judge"
        warn(f"{other}. {'For exact values, add --judge perfect' if is_solvable(rules) else better}")
    return made


def judge_made_for(rules: Rules) -> Agent | None:
    """Our own judge, if it was made for just these rules and is quick enough to grade a run as it goes."""
    return judge if is_made_for(judge := own_judge(rules, at_once=True), rules) else None


def judged_moves(judge: Any, games: Games) -> tuple[Doubles, Doubles, Ints]:
    """The judge's action values; the value of its own play, against which a cost is measured; and its own move.

    The best of several noisy values is too high, and would blame everyone, the judge too. So a judge with noise is
    held to the move that it makes. A single cost can then be below 0, but their sum is about the share that is lost.
    """
    values = judge.action_values(games)
    if not value_noise(judge):
        return values, np.nanmax(values, axis=1), np.nanargmax(values, axis=1)
    chances = judge.probabilities(games)
    return values, np.nansum(chances * values, axis=1), chances.argmax(axis=1)


def costliest(decisions: Iterable[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda decision: (-decision.cost, decision.game))[:KEPT_DECISIONS]


class Costs:
    """The costs of one agent's decisions in the games with these numbers.

    Attributes:
        by_game: Their sum in each game.
        by_kind: Their sum by [window, action taken].
    """

    def __init__(self, rules: Rules, numbers: Ints) -> None:
        self._numbers, self.worst = numbers, list[Decision]()
        self.by_game, self.by_kind = np.zeros(len(numbers)), np.zeros((len(WINDOWS), rules.num_actions))

    def count(self, judge: Judge | None, slots: Ints, games: Games, actions: Ints) -> None:
        games, names = hide_sealed_answers(games), games.rules.action_names
        values, own, _ = judged_moves(judge, games)
        costs = own - values[np.arange(len(actions)), actions]
        self.by_game[slots] += costs
        np.add.at(self.by_kind, (states_of(games)["phase"], actions), costs)
        least = self.worst[-1].cost if len(self.worst) == KEPT_DECISIONS else value_noise(judge)
        for row in np.argsort(-costs, kind="stable")[: min(KEPT_DECISIONS, (costs > least).sum())]:
            decision = Decision(
                cost=float(costs[row]),
                game=int(self._numbers[slots[row]]),
                action=names[actions[row]],
                values={names[action]: float(values[row, action]) for action in games[row].legal_actions()},
                snapshot=games[row].snapshot(),
            )
            self.worst = costliest([*self.worst, decision])


def _values_ahead(judge: Any, positions: Positions, moves: int) -> Doubles:
    """The judge's values once it has played on in every seat, up to the next throw or for so many moves.

    A critic is least sure who is about to bank or to play a joker. Playing that out in the last round nearly halves
    the noise that is left. In earlier rounds it costs more time than it saves.
    """
    if not moves or not (positions.to_act >= 0).any():
        return judge.values(positions)
    _, distinct, copies = np.unique(positions.keys(), return_index=True, return_inverse=True)
    positions = positions[distinct]
    rules = positions.rules
    deciding = (positions.to_act >= 0) & (states_of(positions)["round_number"] == rules.rounds - 1)
    values = np.empty((len(positions), rules.num_players))
    if deciding.any():
        games = Games(positions[deciding])
        values[deciding] = _values_ahead(judge, games.play(judge.probabilities(games).argmax(axis=1)), moves - 1)
    if not deciding.all():
        values[~deciding] = judge.values(positions[~deciding])
    return values[copies]


def luck_of_throws(judge: Judge, due: Positions, faces: Ints) -> Doubles:
    """Throws x seats. `faces` has two for each throw, of which a reroll uses the first."""
    low, high = faces.min(axis=1), faces.max(axis=1)
    outcomes = np.where(due.dice_due == 1, faces[:, 0] - 1, (low - 1) * (14 - low) // 2 + high - low)
    luck = np.empty((len(due), due.rules.num_players))
    # A judge that searches has looked ahead already, and a sealed window has no one move to play.
    moves = _MOVES_AHEAD if value_noise(judge) and not due.rules.sealed_exits else 0
    for start in range(0, len(due), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        children = due[part].expand()
        values = _values_ahead(judge, children.positions, moves)
        first = np.flatnonzero(np.diff(children.parents, prepend=-1))
        luck[part] = values[first + outcomes[part]] - np.add.reduceat(values * children.probabilities[:, None], first)
    return luck


@batch_kernel
def _due_faces(states: States, keys: Ints, faces: Ints) -> None:
    for index in range(len(states)):
        faces[index, 0], faces[index, 1] = due_faces(states[index], keys[index])


class LuckMeter:
    """Follows a block's games, and sums each seat's luck. Throws wait until there are enough to judge at once."""

    def __init__(self, judge: Judge, rules: Rules, keys: Ints) -> None:
        self._judge, self._rules, self._keys = judge, rules, keys
        self._luck = np.zeros((len(keys), rules.num_players))
        self._waiting: list[tuple[Ints, States, Ints]] = []
        self._follow(np.arange(len(keys)), positions_of(rules, new_states(rules, len(keys))))

    def count(self, slots: Ints, games: Games, actions: Ints) -> None:
        self._follow(slots, games.play(actions))
        if sum(len(slots) for slots, _, _ in self._waiting) >= _AT_ONCE:
            self.luck()

    def luck(self) -> Doubles:
        """Games x seats, so far."""
        if self._waiting:
            slots, states, faces = (
                np.concatenate(each, dtype=each[0].dtype) for each in zip(*self._waiting, strict=True)
            )
            np.add.at(self._luck, slots, luck_of_throws(self._judge, positions_of(self._rules, states), faces))
            self._waiting.clear()
        return self._luck

    def _follow(self, slots: Ints, positions: Positions) -> None:
        """Throw the same dice that the games are about to, up to their next decisions."""
        while (due := positions.dice_due > 0).any():
            slots, positions, faces = slots[due], positions[due], np.empty((due.sum(), 2), np.int64)
            _due_faces(states_of(positions), self._keys[slots], faces)
            self._waiting.append((slots, states_of(positions), faces))
            positions = positions.throw(faces)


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
