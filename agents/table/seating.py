"""Who sits where at a table, and who judges there."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, cast

from twod_env import InputError, Replay, Rules
from twod_env.checks import whole_number
from twod_env.game import Agent

from ..evaluation.judging.judges import has_quick_judge, load_judge
from ..loading.specs import Loader, is_code, shipped_for
from ..players.capabilities import Judge

DEFAULT_NAME = "Player"


@dataclasses.dataclass(frozen=True)
class Seating:
    """The game so far, the agent in each seat that no person holds, and who gives hints where there is no judge."""

    record: Replay
    agents: dict[int, Agent]
    adviser: Agent


def new_game(
    people: Sequence[str], against: Sequence[str], seat: int, fields: Mapping[str, Any], seed: int, loader: Loader
) -> Seating:
    """The people sit in a row from `seat`, and the agents after them."""
    fields = dict(fields)
    if len(against) != 1 or len(people) > 1 or loader.trained_rules(against[0]) is None:
        fields.setdefault("num_players", max(2, len(people) + len(against)))
    rules = loader.rules_for(None, against, **fields)
    players = rules.num_players
    if len(people) > players:
        raise InputError(f"{len(people)} people do not fit a game of {players} players")
    first = whole_number("the seat", seat, 0, players - 1)
    order = [(first + place) % players for place in range(players)]
    return _seat(Replay(rules, ()), dict(zip(order, people, strict=False)), order[len(people) :], against, seed, loader)


def resumed_game(record: Replay, against: Sequence[str], watch: bool, seed: int, loader: Loader) -> Seating:
    """People keep their seats. In a game that had none, the person takes seat 0, unless they only watch."""
    if watch:
        return _seat(record, {}, [*range(record.rules.num_players)], against, seed, loader)
    people = {seat: record.names[seat] if record.names else DEFAULT_NAME for seat in record.people}
    others = [seat for seat in range(record.rules.num_players) if seat not in (people or [0])]
    if people and record.names and not against:
        against = [record.names[seat] for seat in others]
        if any(map(is_code, against)):
            raise InputError(f"the game was against Python code. To run it, add: --against {' '.join(against)}")
    return _seat(record, people or {0: DEFAULT_NAME}, others, against, seed, loader)


def _house_agent(rules: Rules) -> str:
    return shipped_for(rules) or "tactician"


def _seat(
    record: Replay, people: dict[int, str], others: list[int], against: Sequence[str], seed: int, loader: Loader
) -> Seating:
    rules = record.rules
    if len(against) > len(others) or len(against) not in (0, 1, len(others)):
        raise InputError(f"{len(others)} seats are free, so --against cannot take {len(against)} agents")
    spellings = list(against or [_house_agent(rules)]) * len(others)
    return seated(record, people, dict(zip(others, spellings, strict=False)), seed, loader)


def seated(
    record: Replay, people: Mapping[int, str], spellings: Mapping[int, str], seed: int, loader: Loader
) -> Seating:
    rules = record.rules
    agents = {
        seat: loader.load(name, rules, seed + seat, sample=rules.sealed_exits)  # A greedy policy would be easy to read.
        for seat, name in spellings.items()
    }
    names = tuple(people[seat] if seat in people else agents[seat].name for seat in range(rules.num_players))
    candidates = [loader.load(_house_agent(rules), rules), *agents.values()]
    adviser = next((agent for agent in candidates if hasattr(agent, "win_estimate")), candidates[0])
    return Seating(dataclasses.replace(record, names=names, people=tuple(sorted(people))), agents, adviser)


def judge_for(rules: Rules, named: str | None, loader: Loader) -> Judge | None:
    """The one that was named, or else our own if it is quick."""
    if named is None and not has_quick_judge(rules):
        return None
    return cast(Judge, load_judge(loader, named, rules, "values"))
