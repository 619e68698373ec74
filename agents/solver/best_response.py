"""The exact best response to an agent."""

import functools

import numpy as np

from twod_env import BatchEnv, Games, InputError, Rules
from twod_env.core import BANK, ODD_SUMS, PASS, Bools, Doubles, Ints
from twod_env.game import Agent, new_states, positions_of

from ..players.capabilities import certainly
from .induction import FREE, STAYS, Choices, Strategy
from .player import follow
from .solution import check_same_game
from .tabulation import (
    AFTER_BANK,
    ALONE,
    FIRST,
    SECOND,
    SEEN_SETS,
    SITUATIONS,
    Grid,
    check_solvable,
    stand_ins,
    stand_ins_at,
)

# The sets of odd sums by their size. A set can follow only from a smaller one.
_LEVELS = [[seen for seen in range(SEEN_SETS) if seen.bit_count() == size] for size in range(len(ODD_SUMS) + 1)]


class Responder(Agent):
    """Plays a best response, in either seat, in games that start from the lead that it was made for."""

    rules: Rules

    def __init__(self, name: str, by_seat: list[Strategy]) -> None:
        self.name, self._by_seat = name, by_seat
        self.rules = by_seat[0].grid.rules

    def check_rules(self, rules: Rules) -> None:
        check_same_game(self.name, self.rules, rules)

    def probabilities(self, games: Games) -> Doubles:
        return certainly(self.act(games), self.rules)

    def decide(self, games: Games) -> Ints:
        return np.choose(games.to_act, [follow(each, games, 2 * each.grid.stakes) for each in self._by_seat])


def respond(judged: Agent, rules: Rules, lead: int, progress: bool) -> tuple[Responder, tuple[float, float]]:
    """The best response, and its share from each seat when it starts `lead` points ahead."""
    check_judgeable(judged, rules)
    grid = Grid.covering(rules, lead % 2)
    strategies = [
        Strategy(
            grid,
            functools.partial(_ask, judged, 1 - seat, grid, start),
            f"judging {judged.name} in seat {1 - seat}",
            progress,
        )
        for seat, start in enumerate((lead, -lead))
    ]
    shares = strategies[0].start_value(0, lead), 1 - strategies[1].start_value(0, -lead)
    return Responder(f"best response to {judged.name}", strategies), shares


def check_judgeable(agent: Agent, rules: Rules) -> None:
    """Refuse an agent that is random, or that minds what the table leaves out, as far as a sample shows."""
    check_solvable(rules)
    refusal = f"cannot judge {agent.name} exactly: its play"
    if agent.is_random:
        raise InputError(f"{refusal} is random")
    random, count = np.random.default_rng(0), 256
    # Games that begin in every round, from scores that they might have by then, and with any taste for risk.
    starts = new_states(rules, count)
    starts["round_number"] = np.arange(count) % rules.rounds
    starts["roller"] = starts["round_number"] % 2
    starts["scores"][:, :2] = 2 * random.binomial(40 * starts["round_number"].astype(int)[:, None], 0.15, (count, 2))
    env, bank_chances = BatchEnv(count, rules=rules), random.choice([0.02, 0.15, 0.15, 0.4], count)
    env.reset(start=positions_of(rules, starts))
    for _ in range(64):
        games = env.games
        actions = agent.act(games).copy()
        if (agent.act(games) != actions).any():
            raise InputError(f"{refusal} is random, or depends on what it has seen before")
        if any((agent.act(stand_ins(games, extra_score)) != actions).any() for extra_score in (0, 100, 10_000)):
            raise InputError(f"{refusal} depends on more than the round, the odd sums, the stakes and the lead")
        env.step(np.where(random.random(count) < bank_chances, BANK, PASS))


def _shifted(marks: Bools, columns: int) -> Bools:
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
                games = stand_ins_at(grid.rules, round_number, situations.copy(), seat, sets, 2 * stake, leads)
                choices[stake, situations, seat, sets, columns] = agent.act(games) == BANK
            stays = choices[stake, :, seat][:, level] == STAYS
            rolls[stake, 0, level] = stays[FIRST] | stays[SECOND]
            rolls[stake, 1, level] = stays[ALONE] | stays[AFTER_BANK] | _shifted(stays[FIRST], other_banks)
            if stake == 0:
                rolls[0, 0, 0] = opening
    return choices
