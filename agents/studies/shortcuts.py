"""Functions that each run one kind of `Study`, and give just its result."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypedDict, TypeVar, Unpack

from twod_env import Rules
from twod_env.checks import did_you_mean

from ..analysis.results import Exploited, Grade
from ..loading.entries import Entry, checked_agent_list
from ..matches.results import MatchResult, Result
from .findings import Findings
from .payoffs import Payoffs
from .results import Comparison, Tournament
from .study import Study

AnyResult = TypeVar("AnyResult", bound=Result)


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


def _run(kind: str, agents: Iterable[object], rules: Rules | None, options: GameOptions, **more: Any) -> Findings:
    """Run a study of this kind. An = in an agent's name does not make it a label here."""
    known = GameOptions if kind in ("grades", "exploited") else MatchOptions
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}.{did_you_mean(name, known.__annotations__)}")
    entries = [Entry(None, (agent,)) for agent in checked_agent_list(agents)]
    return Study(entries, rules=rules, kind=kind, **options, **more).run()


def _with_notes(result: AnyResult | None, findings: Findings) -> AnyResult:
    """A result that is returned by itself carries the notes of its whole study."""
    assert result is not None
    return dataclasses.replace(result, notes=findings.notes)


def play_lineup(
    agents: Iterable[object], rules: Rules | None = None, *, shuffle: bool = False, **options: Unpack[MatchOptions]
) -> list[MatchResult]:
    """Seat different agents at one table, and give a `MatchResult` for each. The rest is as for `evaluate`.

    Args:
        agents: 2 to 8 of anything that `load` takes, in seat order. The table rotates from game to game.
        shuffle: Seat them in a random order in each game, and not always beside the same neighbours.
    """
    findings = _run("lineup", agents, rules, options, shuffle=shuffle)
    return [_with_notes(result, findings) for result in findings.results]


def compare(
    first: object, second: object, against: object = "odds", rules: Rules | None = None, **options: Unpack[MatchOptions]
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats. The rest is as for `evaluate`.

    Args:
        first: Anything that `load` takes. The difference is its win share less the second's.
        second: The other candidate.
    """
    findings = _run("compare", [first, second], rules, options, against=[Entry(None, (against,))])
    return _with_notes(findings.comparisons[0], findings)


def tournament(
    agents: Iterable[object], rules: Rules | None = None, **options: Unpack[MatchOptions]
) -> Tournament | Any:
    """Play a round robin with `games` for each pairing, and rate the agents. The rest is as for `evaluate`.

    Args:
        agents: Two or more of anything that `load` takes.

    Returns:
        A `Tournament`. With more than two players there is no ladder, and it gives `Payoffs`.
    """
    findings = _run("tournament", agents, rules, options)
    return _with_notes(findings.tournament or findings.payoffs, findings)


def payoffs(
    agents: Iterable[object],
    rules: Rules | None = None,
    *,
    reuse: Payoffs | None = None,
    **options: Unpack[MatchOptions],
) -> Payoffs:
    """Play every line-up of these agents, once up to rotation, with `games` for each. The rest is as for `evaluate`.

    Args:
        agents: One or more of anything that `load` takes. More than 10,000 line-ups are refused at once.
        reuse: Earlier payoffs, whose line-ups are kept. Only the others are played, with dice that no kept line-up
            had. The agents may come in any order. An agent whose file or weights have changed plays again, and so
            does a new object under an old name. An object of yours that you have changed inside is not noticed.

    Raises:
        InputError: `reuse` has other rules, another number of games, another seed or another judge of luck.
    """
    findings = _run("payoffs", agents, rules, options, reuse=reuse)
    return _with_notes(findings.payoffs, findings)


def grade(agent: object, judge: object = None, rules: Rules | None = None, **options: Unpack[GameOptions]) -> Grade:
    """Measure an agent's gap: the win share that its decisions give away in a game, in a judge's opinion.

    The judge plays all other seats. The rest is as for `evaluate`, but for `luck_adjusted`.

    Args:
        agent: Anything that `load` takes.
        judge: An agent with `values` or `action_values`. By default `perfect` where that exists, else the champion.
    """
    findings = _run("grades", [agent], rules, options, judge=judge)
    return _with_notes(findings.grades[0], findings)


def exploit(
    agent: object, judge: object = None, rules: Rules | None = None, **options: Unpack[GameOptions]
) -> Exploited:
    """What `local_best_response` takes from the agent. The arguments are those of `grade`."""
    findings = _run("exploited", [agent], rules, options, judge=judge)
    return _with_notes(findings.exploited[0], findings)
