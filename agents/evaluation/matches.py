"""Matches, line-ups, comparisons, tournaments and grades, from agents in any spelling."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from twod_env import InputError, Rules
from twod_env.checks import flag
from twod_env.game import Agent

from ..loading import Loader
from ..players.capabilities import Judge
from .entries import listed, told_apart
from .judging.judges import load_judge, rules_with_judge
from .play.runner import MatchRunner
from .results import Comparison, Grade, MatchResult, Tournament

DEFAULT_GAMES = 20_000


def _prepare(
    agents: Sequence[object],
    rules: Rules | None,
    terms: tuple[int, int, int, bool],
    luck_adjusted: bool,
    judge: object,
    trust_code: bool,
    **changes: Any,
) -> tuple[MatchRunner, list[Agent]]:
    if judge is not None and not luck_adjusted:
        raise InputError("a judge measures luck, so it needs luck_adjusted=True")
    loader = Loader(trust_code)
    runner = MatchRunner(rules_with_judge(loader, rules, agents, judge, **changes), *terms)
    if flag("luck_adjusted", luck_adjusted):
        runner.luck_judge = cast(Judge, load_judge(loader, judge, runner.rules, "values"))
    return runner, [loader.load(agent, runner.rules) for agent in agents]


def evaluate(
    agent: object,
    against: object = "odds",
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    luck_adjusted: bool = False,
    judge: object = None,
    trust_code: bool = False,
) -> MatchResult:
    """Play `agent` in one seat, rotating, against `against` in all the others.

    Args:
        agent, against: Anything that `load` takes.
        rules: By default those that the agents were trained on, else `Rules()`.
        games: All are played to the end.
        seed: Of the dice and of the agents' own randomness.
        workers: Processes to play in. The result does not depend on it.
        progress: Show a bar on a terminal.
        luck_adjusted: Also give the share less the luck of the dice, which needs far fewer games.
        judge: Who measures that luck: an agent with `values`. By default `perfect` or else the champion.
        trust_code: As for `load`.
    """
    runner, agents = _prepare(
        [agent, against], rules, (games, seed, workers, progress), luck_adjusted, judge, trust_code
    )
    return runner.match(agents[0], agents[1])


def play_lineup(
    agents: Iterable[object],
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    luck_adjusted: bool = False,
    judge: object = None,
    trust_code: bool = False,
) -> list[MatchResult]:
    """Seat one agent in each seat, rotate the table from game to game, and give each one's result."""
    agents = listed(agents)
    runner, loaded = _prepare(
        agents, rules, (games, seed, workers, progress), luck_adjusted, judge, trust_code, num_players=len(agents)
    )
    return runner.lineup(loaded)


def compare(
    first: object,
    second: object,
    against: object = "odds",
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    luck_adjusted: bool = False,
    judge: object = None,
    trust_code: bool = False,
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats, and give their difference."""
    runner, agents = _prepare(
        [first, second, against], rules, (games, seed, workers, progress), luck_adjusted, judge, trust_code
    )
    return runner.compare(*agents)


def tournament(
    agents: Iterable[object],
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    luck_adjusted: bool = False,
    judge: object = None,
    trust_code: bool = False,
) -> Tournament:
    """Play a two-player round robin of `games` games a pairing, and rate the agents."""
    agents = listed(agents)
    runner, loaded = _prepare(agents, rules, (games, seed, workers, progress), luck_adjusted, judge, trust_code)
    return runner.tournament(told_apart(loaded, agents))


def grade(
    agent: object,
    judge: object = None,
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    trust_code: bool = False,
) -> Grade:
    """Play `agent` against the judge in all other seats, and give the mean cost of its decisions in a game.

    The judge is an agent with `values` or `action_values`; by default `perfect` where that exists, else the champion.
    """
    loader = Loader(trust_code)
    runner = MatchRunner(rules_with_judge(loader, rules, [agent], judge), games, seed, workers, progress)
    return runner.grade(loader.load(agent, runner.rules), load_judge(loader, judge, runner.rules, "action_values"))
