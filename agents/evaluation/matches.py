"""Short calls of `Study`. Each takes its other keywords too, such as `sample`, `illegal` and `trust_code`."""

from collections.abc import Iterable
from typing import Any, cast

from twod_env import Rules

from .entries import Entry, listed
from .results import Comparison, Grade, MatchResult, Tournament
from .study import DEFAULT_GAMES, Study


def _each(*agents: object) -> list[Entry]:
    """As they are, so that no = in a name makes it a label."""
    return [Entry(None, (agent,)) for agent in agents]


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
    **options: Any,
) -> Any:
    """Play `agent` in one seat, rotating, against `against` in all the others, and give its MatchResult.

    The agents are anything that `load` takes, and the keywords are those of `Study`. With `both_ways=True` it gives
    a list of two results: that one, and the opponent's against copies of the agent.
    """
    options |= {"games": games, "seed": seed, "workers": workers, "progress": progress, "judge": judge}
    study = Study(_each(agent), _each(against), rules, luck_adjusted=luck_adjusted, **options)
    results = study.run().results
    return list(results) if options.get("both_ways") else results[0]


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
    **options: Any,
) -> list[MatchResult]:
    """Seat one agent in each seat, rotate the table from game to game, and give each one's result.

    The keywords are those of `Study`. With `shuffle=True` the neighbours change too.
    """
    options |= {"games": games, "seed": seed, "workers": workers, "progress": progress, "judge": judge}
    study = Study(_each(*listed(agents)), None, rules, kind="lineup", luck_adjusted=luck_adjusted, **options)
    return list(study.run().results)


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
    **options: Any,
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats, and give their difference.

    The keywords are those of `Study`.
    """
    options |= {"games": games, "seed": seed, "workers": workers, "progress": progress, "judge": judge}
    study = Study(_each(first, second), _each(against), rules, kind="compare", luck_adjusted=luck_adjusted, **options)
    return study.run().comparisons[0]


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
    **options: Any,
) -> Tournament:
    """Play a two-player round robin of `games` games a pairing, and rate the agents.

    The keywords are those of `Study`.
    """
    options |= {"games": games, "seed": seed, "workers": workers, "progress": progress, "judge": judge}
    study = Study(_each(*listed(agents)), None, rules, kind="tournament", luck_adjusted=luck_adjusted, **options)
    return cast(Tournament, study.run().tournament)


def grade(
    agent: object,
    judge: object = None,
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    **options: Any,
) -> Grade:
    """Play `agent` against the judge in all other seats, and give the mean cost of its decisions in a game.

    The judge is an agent with `values` or `action_values`; by default `perfect` where that exists, else the champion.
    The keywords are those of `Study`.
    """
    options |= {"games": games, "seed": seed, "workers": workers, "progress": progress, "judge": judge}
    study = Study(_each(agent), None, rules, kind="grades", **options)
    return study.run().grades[0]
