"""The exact best response to an agent."""

import dataclasses
import functools

import numpy as np
from numpy.typing import NDArray

from twod_env import BatchEnv, Games, Rules
from twod_env.agent import Agent
from twod_env.checks import whole_number
from twod_env.rules import BANK, ODD_SUMS, PASS

from ..bots import RANDOM, Bot
from ..evaluation.results import ExactResult
from ..loading import load, rules_for
from ..search import Rollout
from .grid import (
    AFTER_BANK,
    ALONE,
    FIRST,
    SECOND,
    SEEN_SETS,
    SITUATIONS,
    TRUNCATION_ERROR,
    Grid,
    check_solvable,
    positions,
    stand_ins,
)
from .induction import FREE, STAYS, Choices, Strategy
from .player import follow
from .solution import MAX_LEAD, check_same_game

Marks = NDArray[np.bool_]
# The sets of odd sums by their size. A set can follow only from a smaller one.
_LEVELS = [[seen for seen in range(SEEN_SETS) if seen.bit_count() == size] for size in range(len(ODD_SUMS) + 1)]


class Responder(Agent):
    """Plays a best response, in either seat, in games that start from the lead that it was made for."""

    def __init__(self, name: str, by_seat: list[Strategy]) -> None:
        self.name, self._by_seat = name, by_seat
        self.rules = by_seat[0].grid.rules

    def act(self, games: Games) -> NDArray[np.int64]:
        check_same_game(self.name, self.rules, games.rules)
        return np.choose(games.to_act, [follow(each, games, 2 * each.grid.stakes) for each in self._by_seat])


@dataclasses.dataclass(frozen=True)
class BestResponse:
    """What the best response takes, and an agent that plays it."""

    result: ExactResult
    agent: Agent


def best_response(agent: object, rules: Rules | None = None, *, lead: int = 0, progress: bool = True) -> BestResponse:
    """The most that anyone can take from an agent whose play depends on the position alone.

    Args:
        agent: Anything that `load` takes.
        rules: By default the agent's own, without jokers.
        lead: The points by which the responder leads as the game starts.
    """
    rules = rules_for(rules, [agent], jokers=())
    lead = whole_number("the lead", lead, -MAX_LEAD, MAX_LEAD)
    check_solvable(rules)
    judged = load(agent, rules)
    check_judgeable(judged, rules)
    grid = Grid.covering(rules, lead % 2)
    strategies, shares = [], []
    for seat, start in enumerate((lead, -lead)):
        fixed = functools.partial(_ask, judged, 1 - seat, grid, start)
        strategies.append(Strategy(grid, fixed, f"judging {judged.name} in seat {1 - seat}", progress))
        value = strategies[-1].start_value(0, start)
        shares.append(1 - value if seat else value)
    result = ExactResult(
        agent=judged.name,
        best_response_share=sum(shares) / 2,
        by_seat=(shares[0], shares[1]),
        lead=lead,
        truncation_error=TRUNCATION_ERROR,
        rules=rules,
    )
    return BestResponse(result, Responder(f"best response to {judged.name}", strategies))


def check_judgeable(agent: Agent, rules: Rules) -> None:
    """Refuse an agent that is random, or that minds what the table leaves out, as far as a sample shows."""
    check_solvable(rules)
    refusal = f"cannot judge {agent.name} exactly: its play"
    known_random = isinstance(agent, Rollout) or (isinstance(agent, Bot) and agent.kind == RANDOM)
    if known_random or getattr(agent, "sample", False):
        raise ValueError(f"{refusal} is random")
    env, random = BatchEnv(256, rules=rules), np.random.default_rng(0)
    env.reset()
    for _ in range(64):
        games = env.games
        actions = agent.act(games).copy()
        if (agent.act(games) != actions).any():
            raise ValueError(f"{refusal} is random, or depends on what it has seen before")
        if any((agent.act(stand_ins(games, extra_score)) != actions).any() for extra_score in (0, 100)):
            raise ValueError(f"{refusal} depends on more than the round, the odd sums, the stakes and the lead")
        env.step(np.where(random.random(len(games)) < 0.15, BANK, PASS))


def _shifted(marks: Marks, columns: int) -> Marks:
    moved = np.roll(marks, columns, axis=-1)
    moved[..., : max(columns, 0)] = False
    moved[..., marks.shape[-1] + min(columns, 0) :] = False
    return moved


def _ask(agent: Agent, seat: int, grid: Grid, start: int, round_number: int) -> Choices:
    """The agent's choices in one round, wherever it can still be in. Most positions lie after it has banked."""
    reach, width = grid.leads[round_number], grid.width(round_number)
    choices = np.full((grid.stakes + 1, SITUATIONS, 2, SEEN_SETS, width), FREE, np.int8)
    # Where the agent stays for a roll, [stake, together or alone, seen, lead].
    rolls = np.zeros((grid.stakes + 1, 2, SEEN_SETS, width), np.bool_)
    opening = np.arange(-reach, reach + 1) == start // 2 if round_number == 0 else True
    for stake in range(grid.stakes + 1):
        other_banks = stake if seat else -stake  # how that moves the lead
        after_even = np.logical_or.reduce(rolls[max(stake - 6, 0) : stake])
        for level in _LEVELS:
            reached = after_even[:, level]
            for row, seen in enumerate(level):
                for bit in range(len(ODD_SUMS)):
                    if seen >> bit & 1:
                        reached[:, row] |= rolls[stake, :, seen ^ 1 << bit]
            asked = np.empty((SITUATIONS, len(level), width), np.bool_)
            asked[FIRST] = asked[SECOND] = reached[0]
            asked[AFTER_BANK], asked[ALONE] = _shifted(reached[0], other_banks), reached[1]
            situations, rows, columns = np.unravel_index(np.flatnonzero(asked), asked.shape)
            if len(rows):
                sets, leads = np.array(level)[rows], 2 * (columns - reach) + grid.parity
                games = positions(grid.rules, round_number, situations.copy(), seat, sets, 2 * stake, leads)
                choices[stake, situations, seat, sets, columns] = agent.act(games) == BANK
            stays = choices[stake, :, seat][:, level] == STAYS
            rolls[stake, 0, level] = stays[FIRST] | stays[SECOND]
            rolls[stake, 1, level] = stays[ALONE] | stays[AFTER_BANK] | _shifted(stays[FIRST], other_banks)
            if stake == 0:
                rolls[0, 0, 0] = opening
    return choices
