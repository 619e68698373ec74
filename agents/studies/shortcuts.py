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
    """Seat different agents at one table, and give a `MatchResult` for each.

    Args:
        agents: 2 to 8 agents in seat order, each as anything that `load` takes. The table rotates from game to game.
        rules: By default the rules that the agents were trained on, else `Rules()`.
        shuffle: Seat the agents in a random order in each game, and not always beside the same neighbours.
        **options: Keywords of `evaluate`: `games`, `seed`, `workers`, `progress`, `sample`, `illegal`, `trust_code`,
            `luck_adjusted` and `judge`.
    """
    findings = _run("lineup", agents, rules, options, shuffle=shuffle)
    return [_with_notes(result, findings) for result in findings.results]


def compare(
    first: object, second: object, against: object = "odds", rules: Rules | None = None, **options: Unpack[MatchOptions]
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats.

    Args:
        first: A candidate, as anything that `load` takes. The difference is its win share less the second candidate's.
        second: The other candidate.
        against: The opponent that plays all other seats.
        rules: By default the rules that the agents were trained on, else `Rules()`.
        **options: Keywords of `evaluate`: `games`, `seed`, `workers`, `progress`, `sample`, `illegal`, `trust_code`,
            `luck_adjusted` and `judge`.
    """
    findings = _run("compare", [first, second], rules, options, against=[Entry(None, (against,))])
    return _with_notes(findings.comparisons[0], findings)


def tournament(
    agents: Iterable[object], rules: Rules | None = None, **options: Unpack[MatchOptions]
) -> Tournament | Any:
    """Play a round robin, and rate the agents on the Elo scale. `games` is the number for each pairing.

    Args:
        agents: Two or more agents, each as anything that `load` takes.
        rules: By default the rules that the agents were trained on, else `Rules()`.
        **options: Keywords of `evaluate`: `games`, `seed`, `workers`, `progress`, `sample`, `illegal`, `trust_code`,
            `luck_adjusted` and `judge`.

    Returns:
        A `Tournament`. With more than two players there are no ratings, and the result is a `Payoffs`.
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
    """Play every way of seating these agents at a table, and give each seat's win share in each line-up.

    Line-ups that are rotations of each other are played only once. `games` is the number for each line-up.

    Args:
        agents: One or more agents, each as anything that `load` takes. More than 10,000 line-ups are refused at once.
        rules: By default the rules that the agents were trained on, else `Rules()`.
        reuse: Earlier payoffs, whose line-ups are kept. Only the others are played, with dice that no kept line-up
            had. The agents may come in any order. An agent whose file or weights have changed plays again, and so
            does a new object under an old name. A change inside an object of yours is not noticed.
        **options: Keywords of `evaluate`: `games`, `seed`, `workers`, `progress`, `sample`, `illegal`, `trust_code`,
            `luck_adjusted` and `judge`.

    Raises:
        InputError: `reuse` has other rules, another number of games, another seed or another judge of luck.
    """
    findings = _run("payoffs", agents, rules, options, reuse=reuse)
    return _with_notes(findings.payoffs, findings)


def grade(agent: object, judge: object = None, rules: Rules | None = None, **options: Unpack[GameOptions]) -> Grade:
    """Measure an agent's gap: the win share that its decisions give away in a game, in a judge's opinion.

    The judge plays all other seats. A lower gap is better.

    Args:
        agent: The agent to grade, as anything that `load` takes.
        judge: An agent with `values` or `action_values`. By default `perfect` where that exists, else the champion.
        rules: By default the rules that the agent was trained on, else `Rules()`.
        **options: Keywords of `evaluate`: `games`, `seed`, `workers`, `progress`, `sample`, `illegal` and `trust_code`.
    """
    findings = _run("grades", [agent], rules, options, judge=judge)
    return _with_notes(findings.grades[0], findings)


def exploit(
    agent: object, judge: object = None, rules: Rules | None = None, **options: Unpack[GameOptions]
) -> Exploited:
    """What `local_best_response` takes from the agent. The arguments are those of `grade`."""
    findings = _run("exploited", [agent], rules, options, judge=judge)
    return _with_notes(findings.exploited[0], findings)
