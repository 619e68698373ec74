"""Short calls of `Study`."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

from twod_env import Rules
from twod_env.checks import nearest

from ..loading.entries import Entry, listed
from .payoffs import Payoffs
from .results import Comparison, Exploited, Grade, MatchResult, Tournament
from .study import Study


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


def _study(kind: str, agents: Iterable[object], rules: Rules | None, options: GameOptions, **more: Any) -> Any:
    """A list of that kind's results, each with the notes. No = in an agent's name makes it a label here."""
    known = (GameOptions if kind in ("grades", "exploited") else MatchOptions).__annotations__
    for name in options.keys() - known.keys():
        raise TypeError(f"unexpected keyword argument {name!r}.{nearest(name, known)}")
    entries = [Entry(None, (agent,)) for agent in listed(agents)]
    found = Study(entries, rules=rules, kind=kind, **options, **more).run()
    whole = [found.tournament or found.payoffs]
    parts: dict[str, Any] = {**vars(found), "compare": found.comparisons, "tournament": whole, "payoffs": whole}
    return [dataclasses.replace(result, notes=found.notes) for result in parts.get(kind, found.results)]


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
    results = _study("matches", [agent], rules, options, against=[Entry(None, (against,))], both_ways=both_ways)
    return results if both_ways else results[0]


def play_lineup(
    agents: Iterable[object], rules: Rules | None = None, *, shuffle: bool = False, **options: Unpack[MatchOptions]
) -> list[MatchResult]:
    """Seat different agents at one table, and give a `MatchResult` for each. The rest is as for `evaluate`.

    Args:
        agents: 2 to 8 of anything that `load` takes, in seat order. The table rotates from game to game.
        shuffle: Seat them in a random order in each game, and not always beside the same neighbours.
    """
    return _study("lineup", agents, rules, options, shuffle=shuffle)


def compare(
    first: object, second: object, against: object = "odds", rules: Rules | None = None, **options: Unpack[MatchOptions]
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats. The rest is as for `evaluate`.

    Args:
        first: Anything that `load` takes. The difference is its win share less the second's.
        second: The other candidate.
    """
    return _study("compare", [first, second], rules, options, against=[Entry(None, (against,))])[0]


def tournament(
    agents: Iterable[object], rules: Rules | None = None, **options: Unpack[MatchOptions]
) -> Tournament | Any:
    """Play a round robin with `games` for each pairing, and rate the agents. The rest is as for `evaluate`.

    Args:
        agents: Two or more of anything that `load` takes.

    Returns:
        A `Tournament`. With more than two players there is no ladder, and it gives `Payoffs`.
    """
    return _study("tournament", agents, rules, options)[0]


def payoffs(agents: Iterable[object], rules: Rules | None = None, **options: Unpack[MatchOptions]) -> Payoffs:
    """Play every line-up of these agents, once up to rotation, with `games` for each. The rest is as for `evaluate`.

    Args:
        agents: One or more of anything that `load` takes. More than 10,000 line-ups are refused at once.
    """
    return _study("payoffs", agents, rules, options)[0]


def grade(agent: object, judge: object = None, rules: Rules | None = None, **options: Unpack[GameOptions]) -> Grade:
    """Measure an agent's gap: the win share that its decisions give away in a game, in a judge's opinion.

    The judge plays all other seats. The rest is as for `evaluate`, but for `luck_adjusted`.

    Args:
        agent: Anything that `load` takes.
        judge: An agent with `values` or `action_values`. By default `perfect` where that exists, else the champion.
    """
    return _study("grades", [agent], rules, options, judge=judge)[0]


def exploit(
    agent: object, judge: object = None, rules: Rules | None = None, **options: Unpack[GameOptions]
) -> Exploited:
    """What `local_best_response` takes from the agent. The arguments are those of `grade`."""
    return _study("exploited", [agent], rules, options, judge=judge)[0]
