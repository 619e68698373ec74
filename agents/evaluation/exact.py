"""The responses to an agent: the exact best one, and the local best one for any rules."""

import dataclasses
from typing import Any

from twod_env import Rules
from twod_env.checks import collecting_notes, whole_number
from twod_env.game import Agent

from ..loading.entries import note_doubtful_seeds
from ..loading.specs import load, parse, rules_for
from ..players.probe import probed_chances
from ..search.response import LocalResponse
from ..solver.best_response import probe_games, respond
from ..solver.solution import MAX_LEAD
from ..solver.tabulation import TRUNCATION_ERROR, check_solvable
from .judging import load_judge
from .results import ExactResult


@dataclasses.dataclass(frozen=True)
class BestResponse:
    """What `best_response` returns.

    Attributes:
        result: What the best response takes.
        agent: An agent that plays it.
    """

    result: ExactResult
    agent: Agent


def best_response(
    agent: object,
    rules: Rules | None = None,
    *,
    lead: int = 0,
    progress: bool = True,
    sample: bool | None = None,
    trust_code: bool = False,
) -> BestResponse:
    """The most that anyone can take from an agent, exactly. It needs two players and no jokers.

    The agent's play must depend on the round, the odd sums, the stakes, the lead and the turn order alone, as a
    policy's does. If it is random, it must offer `probabilities`. Your own agent is probed on 16,384 positions from
    every round, but a probe can miss a rare dependence. The agent is then asked about 5 to 20 million positions, so
    give it `act` and not only `choose`.

    Args:
        agent: Anything that `load` takes.
        rules: By default the agent's own, without jokers.
        lead: The points by which the responder leads as the game starts.
        progress: Show a bar on a terminal.
        sample: As for `load`.
        trust_code: As for `load`.

    Raises:
        InputError: The rules cannot be solved. Or the agent minds something else, has a memory (`game_over`), or makes
            moves that do not fit its probabilities.
    """
    spec, lead = parse(agent, trust_code), whole_number("the lead", lead, -MAX_LEAD, MAX_LEAD)
    with collecting_notes(notes := list[str]()):
        rules = rules_for([spec], rules, jokers=())
        check_solvable(rules)
        judged = load(spec, rules, sample=sample)
        note_doubtful_seeds([spec])
        before = getattr(judged, "illegal_answers", None)
        responder, shares = respond(judged, rules, lead, progress)
    result = ExactResult(
        agent=judged.name,
        best_response_share=sum(shares) / 2,
        by_seat=shares,
        lead=lead,
        truncation_error=TRUNCATION_ERROR,
        sampled=getattr(judged, "sample", False),
        illegal_answers=None if before is None else vars(judged)["illegal_answers"] - before,
        rules=rules,
        notes=tuple(notes),
    )
    return BestResponse(result, responder)


def local_best_response(
    agent: object,
    rules: Rules | None = None,
    judge: object = None,
    *,
    sample: bool | None = None,
    trust_code: bool = False,
) -> Agent:
    """An agent that exploits a table of copies of this one, at any number of seats and under any rules.

    It tries each move, plays on to the next throw as the agent would in the other seats, and asks the judge there.
    What it takes beyond par is a lower bound on the agent's exploitability, and `Study(exploit=True)` measures that.

    Args:
        agent: Anything that `load` takes. Its play must depend on the position alone, and your own random agent must
            offer `probabilities`.
        rules: By default the agent's own.
        judge: An agent with `values`. By default `perfect` where that exists and the game has up to five rounds, else
            the champion.
        sample: As for `load`.
        trust_code: As for `load`.

    Raises:
        InputError: The agent has a memory or is random in secret, or the judge cannot judge.
    """
    spec, named = parse(agent, trust_code), None if judge is None else parse(judge, trust_code)
    rules = rules_for([spec] if spec.trained or named is None else [spec, named], rules)
    return exploiter_of(load(spec, rules, sample=sample), load_judge(named, rules, "values", at_once=True), rules)


def exploiter_of(agent: Agent, judge: Any, rules: Rules) -> Agent:
    chances = probed_chances(agent, probe_games(rules)[::17], f"cannot exploit {agent.name}")
    return LocalResponse(agent, chances, judge, rules)


def ways_of_playing(agent: Agent, rules: Rules) -> list[Agent]:
    """The agent as it is. Under sealed exits a policy is judged both greedy and sampling."""
    if not (rules.sealed_exits and hasattr(agent, "sample")):
        return [agent]
    greedy, sampling = (load(agent, rules, sample=sample) for sample in (False, True))
    return [greedy, sampling] if sampling.is_random else [greedy]
