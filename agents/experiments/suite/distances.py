"""The ways in which a task measures an agent's distance from perfect play, or from a strong reference.

A distance is in win share, and less is better. Released suites depend on every digit here, so nothing may change.
"""

import abc
import dataclasses
import functools

from twod_env import InputError, Rules
from twod_env.game import Agent

from ...loading.load import load
from ...matches.blocks import Block, play_block
from ...matches.evaluate import evaluate
from ...matches.intervals import Interval, Sample
from ...matches.match import block_size_for
from ...matches.results import best_estimate
from ...solver.best_response import exact_share, respond
from ...studies.seeds import Measurement
from ...studies.shortcuts import exploit

_EXACT_DIGITS = 7  # Beyond these, an exact answer has only the solver's truncation and rounding.


class Distance(abc.ABC):
    """One way to measure a distance. Each task has one."""

    @abc.abstractmethod
    def measure(self, agent: Agent, rules: Rules, games: int, seed: int) -> Measurement:
        """The agent's distance. An exact distance has no interval, and uses neither `games` nor `seed`."""

    @abc.abstractmethod
    def possible(self, rules: Rules) -> Interval:
        """The range that a true distance must lie in. Intervals across seeds end there."""


@dataclasses.dataclass(frozen=True)
class ExactExploitability(Distance):
    """What the exact best response takes from the agent beyond 0.5."""

    def measure(self, agent: Agent, rules: Rules, games: int, seed: int) -> Measurement:
        return _exactly(_best_response_share(agent, rules) - 0.5)

    def possible(self, rules: Rules) -> Interval:
        return 0.0, 0.5


@dataclasses.dataclass(frozen=True)
class ShortOfBestResponse(Distance):
    """The share of the best response to the `opponent`, less the agent's share against it. Both are exact."""

    opponent: str

    def measure(self, agent: Agent, rules: Rules, games: int, seed: int) -> Measurement:
        best_share = _best_share_against(self.opponent, rules)
        share = exact_share(agent, load(self.opponent), rules)
        return _exactly(best_share - share)

    def possible(self, rules: Rules) -> Interval:
        return 0.0, 1.0


@dataclasses.dataclass(frozen=True)
class ShortOfPar(Distance):
    """Par, which is 1 / players, less the agent's win share against copies of the `reference`.

    If the reference offers values, they are used to take the dice's luck out of that share.
    """

    reference: str

    def measure(self, agent: Agent, rules: Rules, games: int, seed: int) -> Measurement:
        reference = load(self.reference)
        judge = reference if reference.offers_values else None
        match = evaluate(
            agent,
            reference,
            rules,
            games=games,
            seed=seed,
            progress=False,
            luck_adjusted=judge is not None,
            judge=judge,
        )
        share, interval = best_estimate(match)
        return _shortfall(match.par, share, interval)

    def possible(self, rules: Rules) -> Interval:
        par = 1 / rules.num_players
        return par - 1, par


@dataclasses.dataclass(frozen=True)
class LocalExploitability(Distance):
    """The win share beyond par that a local best response takes from copies of the agent.

    The response is guided by the values of the agent that `judge` names.
    """

    judge: str

    def measure(self, agent: Agent, rules: Rules, games: int, seed: int) -> Measurement:
        if agent.members != (agent,):  # The released task takes no mixture, although `exploit` does.
            raise InputError(
                f"cannot exploit {agent.name}: it is a mixture, and the best response to one needs a memory of which "
                "member has shown itself"
            )
        exploited = exploit(agent, self.judge, rules, games=games, seed=seed, progress=False)
        return Measurement(exploited.gain, exploited.ci95)

    def possible(self, rules: Rules) -> Interval:
        par = 1 / rules.num_players
        return -par, 1 - par


@dataclasses.dataclass(frozen=True)
class ShortOfKnowingTheRival(Distance):
    """What a player who knew its rival could take, less the agent's share against rivals that are not named to it.

    Attributes:
        mixture: The spelling of a mixture of the rivals. The agent plays `games` games against each of them.
        best_share: The mean share of the exact best responses to the rivals.
    """

    mixture: str
    best_share: float

    def measure(self, agent: Agent, rules: Rules, games: int, seed: int) -> Measurement:
        rivals = load(self.mixture, rules)
        rival_count = len(rivals.members)
        block_size = block_size_for([agent])
        per_rival = max(block_size // rival_count, 1)  # games in one block
        shares = Sample()
        for games_done in range(0, games, per_rival):
            block = Block(
                lineup=(agent, rivals),
                rules=rules,
                seed=seed,
                first_game=rival_count * games_done,
                games=rival_count * min(per_rival, games - games_done),
                evenly=True,
            )
            shares.add(play_block(block).shares[:, 0])
        return _shortfall(self.best_share, shares.mean, shares.interval())

    def possible(self, rules: Rules) -> Interval:
        return self.best_share - 1, self.best_share


def _best_response_share(agent: Agent, rules: Rules) -> float:
    _, shares_by_seat = respond(agent, rules, lead=0, progress=False)
    return sum(shares_by_seat) / 2


@functools.cache
def _best_share_against(opponent: str, rules: Rules) -> float:
    return _best_response_share(load(opponent), rules)


def _exactly(distance: float) -> Measurement:
    rounded = round(distance, _EXACT_DIGITS)
    return Measurement(0.0 if rounded <= 0 else rounded)


def _shortfall(target: float, share: float, interval: Interval) -> Measurement:
    """By how much a share falls short of the target, with the interval of that."""
    low, high = interval
    return Measurement(target - share, (target - high, target - low))
