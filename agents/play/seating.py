"""Who sits where at a table, and who judges there."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from twod_env import InputError, Replay, Rules
from twod_env.checks import explaining, whole_number
from twod_env.game import Agent

from ..analysis.judges import load_judge
from ..loading.built_in import shipped_for
from ..loading.specs import FromCode, Spec, load, parse, rules_for

DEFAULT_NAME = "Player"


class Loader:
    """The command line's terms for loading a table's agents. It parses each spelling once."""

    def __init__(self, trust_code: bool = False, sample: bool | None = None) -> None:
        self.spec: Callable[[str], Spec] = functools.cache(functools.partial(parse, trust_code=trust_code))
        self.sample = sample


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
    if len(against) != 1 or len(people) > 1 or not any(part.trained for part in loader.spec(against[0]).parts):
        fields.setdefault("num_players", max(2, len(people) + len(against)))
    rules = rules_for(map(loader.spec, against), **fields)
    return _seat(Replay(rules, ()), _in_a_row(people, seat, rules), against, seat, seed, loader)


def resumed_game(
    record: Replay, people: Sequence[str] | None, against: Sequence[str], seat: int, seed: int, loader: Loader
) -> Seating:
    """All keep their seats, unless others are named. An environment's own seats are free, and a person takes one."""
    names = dict(enumerate(record.names or [""] * record.rules.num_players))
    free = [each for each, name in names.items() if name in ("", "learner", f"player_{each}")]
    persons = {each: names[each] for each in record.people} or dict.fromkeys(free[:1], DEFAULT_NAME)
    if people is not None:
        persons = _in_a_row(people, seat, record.rules)
    if against:
        return _seat(record, persons, against, 0, seed, loader)
    names |= dict.fromkeys([*free, *record.people], house_agent(record.rules))
    recorded = [name for each, name in names.items() if each not in persons]
    try:
        if any(loader.spec(each).has(FromCode) for each in recorded):
            raise InputError(f"the game was against Python code. To run it, add: --against {' '.join(recorded)}")
        with explaining("name the game's agents with --against, since one cannot be seated"):
            return _seat(record, persons, recorded, 0, seed, loader)
    except InputError:
        if not record.game().is_over:
            raise
    return _seat(record, persons, [], 0, seed, loader)  # A review needs none of them.


def house_agent(rules: Rules) -> str:
    return shipped_for(rules) or "tactician"


def _in_a_row(people: Sequence[str], seat: int, rules: Rules) -> dict[int, str]:
    players = rules.num_players
    if len(people) > players:
        raise InputError(f"{len(people)} people do not fit a game of {players} players")
    first = whole_number("the seat", seat, 0, players - 1)
    return {(first + place) % players: name for place, name in enumerate(people)}


def _seat(
    record: Replay, people: dict[int, str], against: Sequence[str], first: int, seed: int, loader: Loader
) -> Seating:
    """The agents fill the other seats, in order from `first`."""
    seats = range(record.rules.num_players)
    others = [seat for seat in (*seats[first:], *seats[:first]) if seat not in people]
    if len(against) > len(others) or len(against) not in (0, 1, len(others)):
        raise InputError(f"{len(others)} seats are free, so --against cannot take {len(against)} agents")
    spellings = list(against or [house_agent(record.rules)]) * len(others)
    return seated(record, people, dict(zip(others, spellings, strict=False)), seed, loader)


def seated(
    record: Replay, people: Mapping[int, str], spellings: Mapping[int, str], seed: int, loader: Loader
) -> Seating:
    """The record notes who gives up a seat, and that of a finished game stays as it is."""
    rules, count = record.rules, len(record.moves)
    agents = {
        seat: load(loader.spec(name), rules, seed + seat, sample=loader.sample) for seat, name in spellings.items()
    }
    if record.game().is_over:
        return Seating(record, agents)
    names = tuple(people[seat] if seat in people else agents[seat].name for seat in range(rules.num_players))
    before = record.names or [""] * len(names)
    replaced = (*record.replaced, *((count, seat, name) for seat, name in enumerate(before) if name != names[seat]))
    return Seating(dataclasses.replace(record, names=names, people=tuple(sorted(people)), replaced=replaced), agents)


def judge_for(rules: Rules, named: str | None, loader: Loader) -> Agent:
    return load_judge(None if named is None else loader.spec(named), rules, needs_values=True, must_be_quick=True)
