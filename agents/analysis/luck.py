"""The luck of the dice, and win shares with that luck taken out.

Luck is a control variate, as in AIVAT. The luck of a throw is the judge's value after the throw, less the mean of that
value over all outcomes that the throw could have had. Its expectation is therefore 0, whatever the judge thinks, and
a game's result less all its luck has the same expectation as the result itself, with far less variance.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from twod_env import Positions, Rules
from twod_env.core import Doubles, Ints, States
from twod_env.envs import Slots
from twod_env.game import Agent, new_states, positions_of, states_of

from ..matches.intervals import Sample
from ..matches.listening import Listener, Measure, Moves, Outcomes
from ..matches.results import MatchResult
from ..players.memo import Memo
from ..players.walk import Walk
from .kernels import write_due_faces

_THROWS_AT_ONCE = 1024  # Each has up to 21 outcomes, which the judge values in one batch.


class Luck(Measure):
    """The luck-adjusted shares of a match.

    Attributes:
        adjusted_shares: For each agent of the line-up, its share less its luck in every game.
    """

    def __init__(self, judge: Agent, rules: Rules) -> None:
        self._judge = judge
        self.adjusted_shares = [Sample() for _ in range(rules.num_players)]

    def new_listeners(self) -> list[Listener[Any]]:
        return [LuckListener(self._judge)]

    def add(self, outcomes: Outcomes) -> None:
        adjusted = outcomes.shares - outcomes.reports[LuckListener]
        for agent_index, sample in enumerate(self.adjusted_shares):
            sample.add(adjusted[:, agent_index])

    def amend(self, result: MatchResult, agent_index: int) -> MatchResult:
        sample = self.adjusted_shares[agent_index]
        return dataclasses.replace(
            result, adjusted_share=sample.bounded(sample.mean), adjusted_ci95=sample.interval(), judge=self._judge.name
        )


class _Throws(NamedTuple):
    """Throws that have not been judged yet: their games' rows, the states before them, and the faces thrown."""

    rows: Ints
    states: States
    faces: Ints


class LuckListener(Listener[Doubles]):
    """Sums the luck of every throw. Its report is games x agents of the line-up."""

    def __init__(self, judge: Agent) -> None:
        self._judge = judge
        self._unjudged: list[_Throws] = []
        self.hears_round_by_round = judge.judges_by_round

    def begin(self, slots: Slots) -> None:
        self._rules = slots.rules
        self._dice_keys = slots.keys
        self._luck_by_seat = np.zeros((len(slots.all), slots.rules.num_players))
        before_the_first_throw = positions_of(slots.rules, new_states(slots.rules, len(slots.all)))
        self._follow_throws(slots.all, before_the_first_throw)

    def hear(self, moves: Moves) -> None:
        self._follow_throws(moves.rows, moves.games.play(moves.actions))
        if sum(len(throws.rows) for throws in self._unjudged) >= _THROWS_AT_ONCE:
            self._judge_throws()

    def report(self, outcomes: Outcomes) -> Doubles:
        self._judge_throws()
        return np.take_along_axis(self._luck_by_seat, outcomes.seats, axis=1)

    def _follow_throws(self, rows: Ints, positions: Positions) -> None:
        """Throw the same dice that these games are about to throw, up to their next decisions."""
        while True:
            is_due = positions.dice_due > 0
            if not is_due.any():
                break
            rows = rows[is_due]
            positions = positions[is_due]
            faces = np.empty((len(rows), 2), np.int64)
            write_due_faces(states_of(positions), self._dice_keys[rows], faces)
            self._unjudged.append(_Throws(rows, states_of(positions), faces))
            positions = positions.throw(faces)

    def _judge_throws(self) -> None:
        if not self._unjudged:
            return
        rows = np.concatenate([throws.rows for throws in self._unjudged])
        faces = np.concatenate([throws.faces for throws in self._unjudged])
        all_states = [throws.states for throws in self._unjudged]
        states = np.concatenate(all_states, dtype=all_states[0].dtype)  # Otherwise NumPy repacks the records.
        luck = luck_of_throws(self._judge, positions_of(self._rules, states), faces)
        np.add.at(self._luck_by_seat, rows, luck)
        self._unjudged.clear()


def luck_of_throws(judge: Agent, before: Positions, faces: Ints) -> Doubles:
    """Throws x seats: how much better each throw is for each seat than it could expect.

    Args:
        before: Positions in which dice are due.
        faces: Two faces for each throw. A reroll uses only the first.
    """
    thrown = np.where(before.dice_due == 1, faces[:, 0] - 1, _index_of_roll(faces))
    luck = np.empty((len(before), before.rules.num_players))
    for start in range(0, len(before), _THROWS_AT_ONCE):
        part = slice(start, start + _THROWS_AT_ONCE)
        children = before[part].expand()
        values = _values_after_throw(judge, children.positions)
        first_children = np.flatnonzero(np.diff(children.parents, prepend=-1))
        expected = np.add.reduceat(values * children.probabilities[:, None], first_children)
        luck[part] = values[first_children + thrown[part]] - expected
    return luck


def _index_of_roll(faces: Ints) -> Ints:
    """The index of each roll among the 21, which run 1-1, 1-2, ..., 1-6, 2-2, ..., 6-6."""
    low = faces.min(axis=1)
    high = faces.max(axis=1)
    rolls_with_a_lower_die = (low - 1) * (14 - low) // 2  # 6 + 5 + ... for each face below `low`
    return rolls_with_a_lower_die + high - low


def _values_after_throw(judge: Agent, positions: Positions) -> Doubles:
    """Positions x seats: the judge's values.

    A policy's critic is least sure about a seat that is about to bank or play a joker. So in the last round the policy
    first plays on to the next throw, which nearly halves the noise that is left. In earlier rounds that costs more
    time than it saves. A judge without noise searches, and has looked ahead already.
    """
    rules = positions.rules
    if not judge.value_noise or rules.sealed_exits:
        return judge.values(positions)
    critic = Memo(judge.values)
    likeliest_line = Walk(critic, Memo(judge.probabilities), lines=1)
    is_last_round = states_of(positions)["round_number"] == rules.rounds - 1
    values = np.empty((len(positions), rules.num_players))
    values[is_last_round] = likeliest_line.from_positions(positions[is_last_round])
    if not is_last_round.all():
        values[~is_last_round] = critic(positions[~is_last_round])
    return values
