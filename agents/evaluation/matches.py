"""Short calls of `Study`."""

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
    """Play a match, with `agent` in one seat and `against` in all the others. The seat rotates from game to game.

    Args:
        agent: Anything that `load` takes.
        against: The same.
        rules: By default those that the agents were trained on, else `Rules()`.
        games: How many. All are played to the end.
        seed: Of the dice and of the agents' own randomness.
        workers: Processes to play in. The result does not depend on it.
        progress: Show a bar on a terminal.
        luck_adjusted: Also give the share less the luck of the dice, which needs far fewer games.
        judge: Who measures that luck. By default `perfect` where that exists, else the champion.
        sample: As for `load`.
        illegal: As for `load`.
        trust_code: As for `load`.
        both_ways: Also play one of the opponent against copies of the agent.

    Returns:
        A `MatchResult`. With `both_ways`, a list of the agent's and the opponent's.

    Raises:
        InputError: An agent cannot be loaded, does not fit the rules or fails, or an argument is bad.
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
    """Seat different agents at one table, and give a `MatchResult` for each. Other keywords are those of `evaluate`.

    Args:
        agents: 2 to 8 of anything that `load` takes, in seat order. The table rotates from game to game.
        rules: By default those that the agents were trained on, else `Rules()`.
        shuffle: Seat them in a random order in each game, and not always beside the same neighbours.

    Raises:
        InputError: An agent cannot be loaded, does not fit the rules or fails, or an argument is bad.
    """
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
    """Play two candidates against one opponent on the same dice and seats. Other keywords are those of `evaluate`.

    Args:
        first: Anything that `load` takes. The difference is its win share less the second's.
        second: The other candidate.
        against: The agent in all other seats.
        rules: By default those that the agents were trained on, else `Rules()`.

    Raises:
        InputError: An agent cannot be loaded, does not fit the rules or fails, or an argument is bad.
    """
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
    """Play a two-player round robin, and rate the agents. Other keywords are those of `evaluate`.

    Args:
        agents: Two or more of anything that `load` takes.
        rules: By default those that the agents were trained on, else `Rules()`.
        games: For each pairing.

    Raises:
        InputError: An agent cannot be loaded, does not fit the rules or fails, or an argument is bad.
    """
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
    """Measure an agent's gap: the win share that its decisions give away in a game, in a judge's opinion.

    The judge plays all other seats. Other keywords are those of `evaluate`.

    Args:
        agent: Anything that `load` takes.
        judge: An agent with `values` or `action_values`. By default `perfect` where that exists, else the champion.
        rules: By default those that the agents were trained on, else `Rules()`.

    Raises:
        InputError: The judge has no values, an agent does not fit the rules or fails, or an argument is bad.
    """
    return _run("grades", [agent], locals()).grades[0]
