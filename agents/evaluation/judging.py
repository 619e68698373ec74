"""Who judges play, and what a judge finds: the cost of each decision, the luck of each throw, a game's review.

A cost (regret) is the value of the judge's own move less that of the move made.

A match's luck is a control variate, as in AIVAT: the judge's value after a throw, less the mean of that same value
over all its outcomes. So its expectation is 0 whatever the judge thinks, and a result less all luck has the same
expectation as the result.
"""

import dataclasses
import math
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
from ..players.capabilities import Judge, certainly, check_searchable, value_noise
from ..players.policy import PolicyAgent
from ..players.walk import Memo, Walk, in_sealed_window
from ..search.window import MARGIN, WindowSearch, best_moves
from ..solver.tabulation import is_solvable
from .results import WINDOWS, Decision, Grade
from .stats import Sample

_QUICK_ROUNDS = 5  # The solver's time grows faster than the rounds do.
_BLIND_SPOT = (
    "under sealed exits every move that the judge ever plays costs nothing, so a gap cannot see that an agent is "
    "predictable. Only a best response measures that: --exploit, or --exact without jokers"
)
_KEPT_DECISIONS = 6
_AT_ONCE = 1024  # throws, each with up to 21 children
_ADVISED_LINES = 256  # after each move. Nearly always that is all that matter, and a hint is then what a review shows.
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


class ContradictedError(InputError):
    """The games contradict their judge."""


def check_gap(graded: Grade, shares: Sample) -> None:
    """Refuse a gap that the same games contradict. By chance alone that happens less than once in 10,000 times."""
    lost, (low, high) = 1 / graded.rules.num_players - shares.mean, shares.interval()
    doubt = (high - low) / 2 + (graded.ci95[1] - graded.gap if lost > graded.gap else graded.gap - graded.ci95[0])
    if abs(graded.gap - lost) > doubt + max(abs(lost) / 2, doubt):
        raise ContradictedError(
            f"no gap is given, since the games contradict the judge {graded.judge}: by its values {graded.agent} gives "
            f"away {graded.gap:.3f}, but it lost {lost:.3f} ± {(high - low) / 2:.3f} against it. A judge needs long "
            "training by self-play, under the same rules. Name another with --judge, or measure with --luck-adjusted"
        )


def _costs(judge: Any, games: Games, actions: Ints) -> Doubles:
    """A judge with noise plays on as it does in graded games, and is held to the move that it makes.

    The best of several noisy values is too high, and would blame everyone, the judge too. So a single cost can be below
    0, but their sum is about the share that is lost.
    """
    if not value_noise(judge):
        values = judge.action_values(games)
        return np.nanmax(values, axis=1) - values[np.arange(len(games)), actions]
    costs, weights = np.zeros(len(games)), judge.probabilities(games) - certainly(actions, games.rules)
    if (differs := weights.any(axis=1)).any():
        valuer = Walk(judge.values, judge.probabilities) if hasattr(judge, "values") else judge
        costs[differs] = np.nansum(weights[differs] * valuer.action_values(games[differs]), axis=1)
    return costs


Suspect = tuple[float, int, int, Game]  # a decision's cost, the number of its game, its action and its position


def costliest(suspects: Iterable[Suspect]) -> list[Suspect]:
    return sorted(suspects, key=lambda suspect: (-suspect[0], suspect[1]))[:_KEPT_DECISIONS]


def decisions(judge: Judge, suspects: Iterable[Suspect]) -> tuple[Decision, ...]:
    """With the values that a hint or a review shows there, and without those that these values clear."""
    found = []
    for _, number, action, game in suspects:
        advice, names = opinion_of(judge, game), game.rules.action_names
        values, cost = {names[each]: share for each, share in advice.shares.items()}, advice.loss(action)
        found.append(Decision(cost=cost, game=number, action=names[action], values=values, snapshot=game.snapshot()))
    return tuple(each for each in sorted(found, key=lambda each: -each.cost) if each.cost > value_noise(judge))


class Costs:
    """The costs of one agent's decisions in the games with these numbers.

    Attributes:
        by_game: Their sum in each game.
        by_kind: Their sum by [window, action taken].
    """

    def __init__(self, rules: Rules, numbers: Ints) -> None:
        self._numbers, self.worst = numbers, list[Suspect]()
        self.by_game, self.by_kind = np.zeros(len(numbers)), np.zeros((len(WINDOWS), rules.num_actions))

    def count(self, judge: Judge | None, slots: Ints, games: Games, actions: Ints) -> None:
        games = hide_sealed_answers(games)
        costs = _costs(judge, games, actions)
        self.by_game[slots] += costs
        np.add.at(self.by_kind, (states_of(games)["phase"], actions), costs)
        least = self.worst[-1][0] if len(self.worst) == _KEPT_DECISIONS else 0
        rows = np.argsort(-costs, kind="stable")[: min(_KEPT_DECISIONS, (costs > least).sum())]
        new = [(costs[row], int(self._numbers[slots[row]]), int(actions[row]), games[row]) for row in rows]
        self.worst = costliest([*self.worst, *new])


def _values_ahead(judge: Any, positions: Positions) -> Doubles:
    """A critic is least sure who is about to bank or to play a joker, so in the last round it plays on first.

    That nearly halves the noise that is left. In earlier rounds it costs more time than it saves.
    """
    rules = positions.rules
    if not value_noise(judge) or rules.sealed_exits:  # A judge that searches has looked ahead already.
        return judge.values(positions)
    late = states_of(positions)["round_number"] == rules.rounds - 1
    values, critic = np.empty((len(positions), rules.num_players)), Memo(judge.values)
    values[late] = Walk(critic, Memo(judge.probabilities), lines=1).from_positions(positions[late])
    if not late.all():
        values[~late] = critic(positions[~late])
    return values


def luck_of_throws(judge: Judge, due: Positions, faces: Ints) -> Doubles:
    """Throws x seats. `faces` has two for each throw, of which a reroll uses the first."""
    low, high = faces.min(axis=1), faces.max(axis=1)
    outcomes = np.where(due.dice_due == 1, faces[:, 0] - 1, (low - 1) * (14 - low) // 2 + high - low)
    luck = np.empty((len(due), due.rules.num_players))
    for start in range(0, len(due), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        children = due[part].expand()
        values = _values_ahead(judge, children.positions)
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


def _adviser(judge: Any, rules: Rules) -> Any:
    """Whose values people are shown. A policy's critic is put under the search, so that its values fit each other."""
    needs_search = value_noise(judge) or (rules.sealed_exits and rules.num_players > 2)
    return WindowSearch(judge.name, judge, _ADVISED_LINES) if needs_search and hasattr(judge, "values") else judge


@dataclasses.dataclass(frozen=True)
class Opinion:
    """What a judge advises in one position.

    Attributes:
        shares: The mover's share of the win after each legal action.
    """

    shares: dict[int, float]

    @classmethod
    def of(cls, shares: Doubles) -> "Opinion":
        return cls({action: share for action, share in enumerate(shares.tolist()) if not math.isnan(share)})

    @property
    def best(self) -> list[int]:
        return [action for action in self.shares if self.loss(action) <= 1e-9]

    def loss(self, action: int) -> float:
        return max(self.shares.values()) - self.shares[action]


def opinion_of(judge: Judge, game: Game) -> Opinion:
    return Opinion.of(_adviser(judge, game.rules).action_values(Games([game]))[0])


def least_mistake(judge: Judge) -> float:
    return max(_MISTAKE, value_noise(judge))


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


def review_game(replay: Replay, judge: Judge) -> Review:
    """The values go backwards from move to move, so that the search always covers the line that was played.

    Then a move's option is the value of the position that it led to, and a position's value is that of its best option.
    """
    positions, adviser = Positions(map(Game.from_snapshot, replay.snapshots())), _adviser(judge, replay.rules)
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
    return Review(judge.name, values, rounds, seats[:-1], costs, opinions, luck, value_noise(judge))
