"""Short calls of `Study`."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypedDict, TypeVar, Unpack, cast

from twod_env import Rules
from twod_env.checks import nearest

from ..loading.entries import Entry, listed
from .findings import Findings
from .results import Comparison, Grade, MatchResult, Result, Tournament
from .study import Study

R = TypeVar("R", bound=Result)


class GameOptions(TypedDict, total=False):
    games: int
    seed: int
    workers: int
    progress: bool
    sample: bool | None
    illegal: str
    trust_code: bool


class MatchOptions(GameOptions, total=False):
    luck_adjusted: bool
    judge: object


def _study(kind: str, agents: Iterable[object], rules: Rules | None, options: GameOptions, **more: Any) -> Findings:
    """The agents are taken as they are, so no = in a name makes it a label."""
    known = (GameOptions if kind == "grades" else MatchOptions).__annotations__
    for name in options.keys() - known.keys():
        raise TypeError(f"unexpected keyword argument {name!r}.{nearest(name, known)}")
    entries = [Entry(None, (agent,)) for agent in listed(agents)]
    return Study(entries, rules=rules, kind=kind, **options, **more).run()


def _noted(result: R, findings: Findings) -> R:
    return dataclasses.replace(result, notes=findings.notes)


def evaluate(
    agent: object,
    against: object = "odds",
    rules: Rules | None = None,
    *,
    both_ways: bool = False,
    **options: Unpack[MatchOptions],
) -> MatchResult | Any:
    """Play a match, with `agent` in one seat and `against` in all the others. The seat rotates from game to game.

    Args:
        agent: Anything that `load` takes.
        against: The same.
        rules: By default those that the agents were trained on, else `Rules()`.
        both_ways: Also play one of the opponent against copies of the agent.
        **options: `games`, `seed`, `workers`, `progress`, `sample`, `illegal`, `trust_code`, `luck_adjusted` and
            `judge`, as for `Study`.

    Returns:
        A `MatchResult`. With `both_ways`, a list of the agent's and the opponent's.

    Raises:
        InputError: An agent cannot be loaded, does not fit the rules or fails, or an argument is bad.
    """
    found = _study("matches", [agent], rules, options, against=[Entry(None, (against,))], both_ways=both_ways)
    results = [_noted(result, found) for result in found.results]
    return results if both_ways else results[0]


def play_lineup(
    agents: Iterable[object], rules: Rules | None = None, *, shuffle: bool = False, **options: Unpack[MatchOptions]
) -> list[MatchResult]:
    """Seat different agents at one table, and give a `MatchResult` for each. The rest is as for `evaluate`.

    Args:
        agents: 2 to 8 of anything that `load` takes, in seat order. The table rotates from game to game.
        shuffle: Seat them in a random order in each game, and not always beside the same neighbours.
    """
    found = _study("lineup", agents, rules, options, shuffle=shuffle)
    return [_noted(result, found) for result in found.results]


def compare(
    first: object, second: object, against: object = "odds", rules: Rules | None = None, **options: Unpack[MatchOptions]
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats. The rest is as for `evaluate`.

    Args:
        first: Anything that `load` takes. The difference is its win share less the second's.
        second: The other candidate.
    """
    found = _study("compare", [first, second], rules, options, against=[Entry(None, (against,))])
    return _noted(found.comparisons[0], found)


def tournament(agents: Iterable[object], rules: Rules | None = None, **options: Unpack[MatchOptions]) -> Tournament:
    """Play a two-player round robin with `games` for each pairing, and rate the agents. The rest is as for `evaluate`.

    Args:
        agents: Two or more of anything that `load` takes.
    """
    found = _study("tournament", agents, rules, options)
    return _noted(cast(Tournament, found.tournament), found)


def grade(agent: object, judge: object = None, rules: Rules | None = None, **options: Unpack[GameOptions]) -> Grade:
    """Measure an agent's gap: the win share that its decisions give away in a game, in a judge's opinion.

    The judge plays all other seats. The rest is as for `evaluate`, but for `luck_adjusted`.

    Args:
        agent: Anything that `load` takes.
        judge: An agent with `values` or `action_values`. By default `perfect` where that exists, else the champion.
    """
    found = _study("grades", [agent], rules, options, judge=judge)
    return _noted(found.grades[0], found)
