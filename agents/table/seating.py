"""Who sits where at a table, and who judges there."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from twod_env import InputError, Replay, Rules
from twod_env.checks import whole_number
from twod_env.game import Agent

from ..evaluation.judging.judges import load_judge
from ..loading.built_in import shipped_for
from ..loading.specs import FromCode, Spec, load, parse, rules_for
from ..players.capabilities import Judge

DEFAULT_NAME = "Player"


class Loader:
    """Loads a table's agents on the terms of the command line, and parses each spelling once."""

    def __init__(self, trust_code: bool = False, sample: bool | None = None) -> None:
        self.spec: Callable[[str], Spec] = functools.cache(functools.partial(parse, trust_code=trust_code))
        self._sample = sample

    def load(self, spelling: str, rules: Rules, seed: int = 0) -> Agent:
        return load(self.spec(spelling), rules, seed, sample=self._sample)


@dataclasses.dataclass(frozen=True)
class Seating:
    """The game so far, and the agent in each seat that no person holds."""

    record: Replay
    agents: dict[int, Agent]


def new_game(
    people: Sequence[str], against: Sequence[str], seat: int, fields: Mapping[str, Any], seed: int, loader: Loader
) -> Seating:
    """The people sit in a row from `seat`, and the agents after them."""
    fields = dict(fields)
    if len(against) != 1 or len(people) > 1 or loader.spec(against[0]).trained is None:
        fields.setdefault("num_players", max(2, len(people) + len(against)))
    rules = rules_for(map(loader.spec, against), **fields)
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
        if any(isinstance(loader.spec(each), FromCode) for each in against):
            raise InputError(f"the game was against Python code. To run it, add: --against {' '.join(against)}")
    return _seat(record, people or {0: DEFAULT_NAME}, others, against, seed, loader)


def _seat(
    record: Replay, people: dict[int, str], others: list[int], against: Sequence[str], seed: int, loader: Loader
) -> Seating:
    rules = record.rules
    if len(against) > len(others) or len(against) not in (0, 1, len(others)):
        raise InputError(f"{len(others)} seats are free, so --against cannot take {len(against)} agents")
    spellings = list(against or [shipped_for(rules) or "tactician"]) * len(others)
    return seated(record, people, dict(zip(others, spellings, strict=False)), seed, loader)


def seated(
    record: Replay, people: Mapping[int, str], spellings: Mapping[int, str], seed: int, loader: Loader
) -> Seating:
    rules = record.rules
    agents = {seat: loader.load(name, rules, seed + seat) for seat, name in spellings.items()}
    names = tuple(people[seat] if seat in people else agents[seat].name for seat in range(rules.num_players))
    return Seating(dataclasses.replace(record, names=names, people=tuple(sorted(people))), agents)


def judge_for(rules: Rules, named: str | None, loader: Loader) -> Judge:
    return load_judge(None if named is None else loader.spec(named), rules, "values", at_once=True)
