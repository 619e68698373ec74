"""Short calls of `Study`, which describes their keywords. Their agents are anything that `load` takes."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from twod_env import Rules

from .entries import Entry, listed
from .findings import Findings
from .results import Comparison, Grade, MatchResult, Tournament
from .study import DEFAULT_GAMES, Study


def _run(kind: str, agents: Iterable[object], arguments: Mapping[str, Any]) -> Findings:
    """`arguments` are all of the caller's. Its agents are taken as they are, so no = in a name makes it a label."""
    keywords = {name: arguments[name] for name in arguments.keys() - {"agent", "agents", "first", "second"}}
    if "against" in keywords:
        keywords["against"] = [Entry(None, (keywords["against"],))]
    return Study([Entry(None, (agent,)) for agent in listed(agents)], kind=kind, **keywords).run()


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
    sample: bool = False,
    illegal: str = "raise",
    trust_code: bool = False,
    both_ways: bool = False,
) -> MatchResult | Any:
    """Play `agent` in one seat, rotating, against `against` in all the others. The keywords are those of `Study`.

    With `both_ways` it gives a list of two results: that one, and the opponent's against copies of the agent.
    """
    results = _run("matches", [agent], locals()).results
    return list(results) if both_ways else results[0]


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
    sample: bool = False,
    illegal: str = "raise",
    trust_code: bool = False,
    shuffle: bool = False,
) -> list[MatchResult]:
    """Seat one agent in each seat, rotate the table from game to game, and give each one's result."""
    return list(_run("lineup", agents, locals()).results)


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
    sample: bool = False,
    illegal: str = "raise",
    trust_code: bool = False,
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats, and give their difference."""
    return _run("compare", [first, second], locals()).comparisons[0]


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
    sample: bool = False,
    illegal: str = "raise",
    trust_code: bool = False,
) -> Tournament:
    """Play a two-player round robin of `games` games a pairing, and rate the agents."""
    return cast(Tournament, _run("tournament", agents, locals()).tournament)


def grade(
    agent: object,
    judge: object = None,
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    sample: bool = False,
    illegal: str = "raise",
    trust_code: bool = False,
) -> Grade:
    """Play `agent` against the judge in all other seats, and give the mean cost of its decisions in a game.

    The judge is an agent with `values` or `action_values`; by default `perfect` where that exists, else the champion.
    """
    return _run("grades", [agent], locals()).grades[0]
