"""The exact best response to an agent, and the exact share of one agent against another."""

import functools
from collections.abc import Sequence

import numpy as np

from twod_env import Games, Rules
from twod_env.core import Doubles, Ints
from twod_env.game import Agent

from ..players.capabilities import certainly
from .asking import Banking, ask, banking_of
from .induction import Fixed
from .solution import check_same_game
from .strategy import Strategy, follow
from .tabulation import Grid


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
    strategies, shares = _from_each_seat([None, banking_of(judged, rules)], rules, lead, judged.name, progress)
    return Responder(f"best response to {judged.name}", strategies), shares


def exact_share(agent: Agent, opponent: Agent, rules: Rules, progress: bool) -> float:
    """The agent's share against the opponent, over both seats."""
    pair = [banking_of(each, rules) for each in (agent, opponent)]
    return sum(_from_each_seat(pair, rules, 0, agent.name, progress)[1]) / 2


def _from_each_seat(
    pair: Sequence[Banking | None], rules: Rules, lead: int, name: str, progress: bool
) -> tuple[list[Strategy], tuple[float, float]]:
    """The game with the first of the pair in seat 0 and then in seat 1, and its shares. None is the solver itself."""
    grid = Grid.covering(rules, lead % 2)

    def fixed(seated: Sequence[Banking | None], start: int, round_number: int) -> Fixed:
        return [ask(each, seat, grid, start, round_number) if each else None for seat, each in enumerate(seated)]

    strategies = [
        Strategy(grid, functools.partial(fixed, seated, start), f"judging {name}, part {part} of 2", progress)
        for part, seated, start in ((1, pair, lead), (2, pair[::-1], -lead))
    ]
    return strategies, (strategies[0].start_value(0, lead), 1 - strategies[1].start_value(0, -lead))
