"""The exact best response to an agent, and the exact share of one agent against another.

The game is solved with the agent's own choices fixed in the table. The answer is then checked against real games.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from twod_env import Games, InputError, Rules
from twod_env.core import BANK, Doubles, Ints
from twod_env.envs import Slots
from twod_env.game import Agent, Stream, root_key

from ..players.probabilities import one_hot
from ..players.probe import DEVIATIONS
from .agent_choices import BankingModel, ask_for_choices, banking_model, stand_ins
from .grid import Grid
from .induction import FixedChoices
from .solvable import check_same_game
from .strategy import Strategy

_CHECKED_GAMES = 20_000


class Responder(Agent):
    """Plays a best response, in either seat, in games that start from the lead that it was made for."""

    rules: Rules

    def __init__(self, name: str, strategies_by_seat: Sequence[Strategy]) -> None:
        self.name = name
        self.rules = strategies_by_seat[0].grid.rules
        self._strategies_by_seat = strategies_by_seat

    def check_rules(self, rules: Rules) -> None:
        check_same_game(self.name, self.rules, rules)

    def probabilities(self, games: Games) -> Doubles:
        """Games x actions: 1 for the move that it makes."""
        return one_hot(self.act(games), self.rules)

    def decide(self, games: Games) -> Ints:
        actions_by_seat = [
            strategy.actions(games, top_stake=2 * strategy.grid.max_stake) for strategy in self._strategies_by_seat
        ]
        return np.choose(games.to_act, actions_by_seat)


class Response(NamedTuple):
    """A best response, and the share that it takes from seat 0 and from seat 1."""

    agent: Responder
    shares: tuple[float, float]


class _BothSeatings(NamedTuple):
    """A game solved with one player in seat 0 and then in seat 1, and that player's share each time."""

    strategies: tuple[Strategy, Strategy]
    shares: tuple[float, float]


def respond(judged: Agent, rules: Rules, lead: int, progress: bool) -> Response:
    """The best response to the `judged` agent, in games that the response starts `lead` points ahead.

    Raises:
        InputError: The rules cannot be solved, or the agent's play depends on more than the table holds.
    """
    model = banking_model(judged, rules)
    solved = _solve_both_seatings(None, model, rules, lead, judged.name, progress)
    responder = Responder(f"best response to {judged.name}", solved.strategies)
    judged_share = 1 - sum(solved.shares) / 2
    _check_by_play(judged, model, responder, rules, -lead, judged_share)
    return Response(responder, solved.shares)


def exact_share(agent: Agent, opponent: Agent, rules: Rules) -> float:
    """The agent's share against the opponent, as the mean over both seats. It refuses what `respond` refuses."""
    model = banking_model(agent, rules)
    opponent_model = banking_model(opponent, rules)
    solved = _solve_both_seatings(model, opponent_model, rules, 0, agent.name, progress=False)
    share = sum(solved.shares) / 2
    _check_by_play(agent, model, opponent, rules, 0, share)
    return share


def _solve_both_seatings(
    player: BankingModel | None, opponent: BankingModel, rules: Rules, lead: int, judged_name: str, progress: bool
) -> _BothSeatings:
    """Solve the game in which `player` starts `lead` points ahead. With None, the solver makes the player's choices."""
    grid = Grid.covering(rules, parity=lead % 2)
    choices_in_seat_0 = functools.partial(_fixed_choices, [player, opponent], grid, lead)
    choices_in_seat_1 = functools.partial(_fixed_choices, [opponent, player], grid, -lead)
    in_seat_0 = Strategy(grid, choices_in_seat_0, f"judging {judged_name}, part 1 of 2", progress)
    in_seat_1 = Strategy(grid, choices_in_seat_1, f"judging {judged_name}, part 2 of 2", progress)
    # A strategy's values and leads are always those of seat 0.
    shares = (in_seat_0.start_value(0, lead), 1 - in_seat_1.start_value(0, -lead))
    return _BothSeatings((in_seat_0, in_seat_1), shares)


def _fixed_choices(
    models_by_seat: Sequence[BankingModel | None], grid: Grid, first_lead: int, round_number: int
) -> FixedChoices:
    return [
        None if model is None else ask_for_choices(model, seat, grid, first_lead, round_number)
        for seat, model in enumerate(models_by_seat)
    ]


def _check_by_play(agent: Agent, model: BankingModel, opponent: Agent, rules: Rules, lead: int, share: float) -> None:
    """Raise `InputError` unless real games bear out the agent's exact `share`, and the `model` that it rests on.

    The agent starts `lead` points ahead. A move's residual is 1 if the agent banked and 0 if it stayed, less the
    model's chance of banking. If moves are drawn afresh, their residuals are independent and have the mean 0. If the
    agent picks a way of playing for a whole game, the residuals within a game are correlated, and that shows long
    before the share is visibly wrong.
    """
    slots = Slots(rules, _CHECKED_GAMES, root_key(0, Stream.DICE))
    agent_seats = 2 * slots.all // _CHECKED_GAMES  # seat 0 in the first half of the games, and seat 1 in the second
    leading_seats = agent_seats if lead >= 0 else 1 - agent_seats
    slots.states["scores"][slots.all, leading_seats] = abs(lead)

    residual_sums = np.zeros(_CHECKED_GAMES)
    residual_products = np.zeros(_CHECKED_GAMES)  # summed over all pairs of moves in a game
    all_moves_possible = True
    while True:
        unfinished = np.flatnonzero(slots.states["legal"])
        if not len(unfinished):
            break
        is_agent_to_act = slots.states["polled"][unfinished] == agent_seats[unfinished]
        opponent_rows = unfinished[~is_agent_to_act]
        agent_rows = unfinished[is_agent_to_act]
        if len(opponent_rows):
            slots.play(opponent_rows, opponent.act(slots.games(opponent_rows)))
        if len(agent_rows):
            games = slots.games(agent_rows)
            actions = agent.act(games)
            residuals = (actions == BANK) - model(stand_ins(games))
            residual_products[agent_rows] += residuals * residual_sums[agent_rows]
            residual_sums[agent_rows] += residuals
            all_moves_possible &= abs(residuals).max() < 1
            slots.play(agent_rows, actions)

    real_shares = slots.positions().win_shares()[slots.all, agent_seats]
    errors = (residual_sums, residual_products, real_shares - share)
    if not (all_moves_possible and all(_mean_could_be_zero(samples) for samples in errors)):
        raise InputError(
            f"cannot judge {agent.name} exactly: its moves in {_CHECKED_GAMES:,} real games do not follow from their "
            f"positions alone. It took {real_shares.mean():.3f} in them, where the positions give {share:.3f}"
        )


def _mean_could_be_zero(samples: Doubles) -> bool:
    """Whether the sum of these independent samples is as near to 0 as chance explains."""
    deviation = np.sqrt(samples @ samples + 1)
    return bool(abs(samples.sum()) < DEVIATIONS * deviation)
