"""`evaluate`: one agent against copies of another."""

import dataclasses
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import flag
from twod_env.game import Agent
from twod_env.notes import collecting_notes

from ..loading.doubts import note_doubtful_seeds
from ..loading.load import load
from ..loading.parsing import parse
from ..loading.spec import Spec
from .listening import Measure
from .match import DEFAULT_GAMES, Match, MatchSettings, play_match
from .results import MatchResult, note_illegal_answers_in
from .seating import against_copies, choose_rules, with_distinct_names


def evaluate(
    agent: object,
    against: object = "odds",
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
    sample: bool | None = None,
    illegal: str = "raise",
    trust_code: bool = False,
    both_ways: bool = False,
    luck_adjusted: bool = False,
    judge: object = None,
) -> MatchResult | Any:
    """Play a match, with `agent` in one seat and `against` in all the others. The seat rotates from game to game.

    Args:
        agent: Anything that `load` takes: a name, a run's folder, a file, or an object of yours.
        against: The opponent, given in the same way.
        rules: By default the rules that the agents were trained on, else `Rules()`.
        games: How many games to play. All are played to the end.
        seed: The seed of the dice and of the agents' own randomness.
        workers: How many processes to play in. The result does not depend on it.
        progress: Show a progress bar on a terminal.
        sample: Whether trained policies sample their moves. By default they do so only under sealed exits.
        illegal: With "pass", a bad answer of your own agent is played as PASS and counted. With "raise" it is an error.
        trust_code: Let a run whose network is a user's own class import the file that defines the class.
        both_ways: Also play a second match, with the opponent in one seat and the agent in all the others.
        luck_adjusted: Also estimate the win share with the luck of the dice taken out, which needs far fewer games.
        judge: The agent whose values measure that luck. By default `perfect` where that exists, else the champion.

    Returns:
        A `MatchResult`. With `both_ways`, a list of two: the agent's result and the opponent's.

    Raises:
        InputError: An agent cannot be loaded, does not fit the rules or fails, or an argument is bad.
    """
    both_ways = flag("both_ways", both_ways)
    luck_adjusted = flag("luck_adjusted", luck_adjusted)
    if judge is not None and not luck_adjusted:
        raise InputError("a judge has nothing to do without luck_adjusted=True")
    specs = [parse(agent, trust_code), parse(against, trust_code)]
    judge_spec = None if judge is None else parse(judge, trust_code)

    notes: list[str] = []
    with collecting_notes(notes):
        rules = choose_rules(specs, rules, fallback=judge_spec)
        settings = MatchSettings.checked(rules, games=games, seed=seed, workers=workers, progress=progress)
        agents = [load(spec, rules, sample=sample, illegal=illegal) for spec in specs]
        luck_judge = _load_luck_judge(judge_spec, rules) if luck_adjusted else None
        for spec in filter(None, [*specs, judge_spec]):
            note_doubtful_seeds([spec])

        player, opponent = with_distinct_names(agents, specs) if both_ways else agents
        results = [_play(player, opponent, settings, luck_judge)]
        if both_ways:
            results.append(_play(opponent, player, settings, luck_judge))

    results = [dataclasses.replace(result, notes=tuple(notes)) for result in results]
    return results if both_ways else results[0]


def _play(agent: Agent, opponent: Agent, settings: MatchSettings, luck_judge: Agent | None) -> MatchResult:
    """Play `agent` against copies of `opponent`. With a judge, the result also has the luck-adjusted share."""
    measures = [] if luck_judge is None else [_luck_measure(luck_judge, settings.rules)]
    match = Match(against_copies(agent, opponent, settings.rules), settings, measures)
    play_match(match)
    result = match.result()
    note_illegal_answers_in(result)
    return result


# Only these two functions of this folder use `analysis`. They import it late, so that a plain match loads no judge.


def _load_luck_judge(judge_spec: Spec | None, rules: Rules) -> Agent:
    from ..analysis.judges import load_judge

    return load_judge(judge_spec, rules, needs_values=True)


def _luck_measure(judge: Agent, rules: Rules) -> Measure:
    from ..analysis.luck import Luck

    return Luck(judge, rules)
