"""Who sits where at a table, and who judges there. An agent is named by its spelling, such as "odds" or "runs/a"."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from twod_env import InputError, Replay, Rules
from twod_env.checks import explaining, whole_number
from twod_env.game import Agent

from ..analysis.judges import load_judge
from ..loading.built_in import shipped_policy_for
from ..loading.load import load
from ..loading.parsing import parse
from ..loading.rules import rules_for
from ..loading.spec import Spec

DEFAULT_NAME = "Player"


class Loader:
    """Loads a table's agents as --trust-code and --sample say. Each spelling is parsed only once."""

    def __init__(self, trust_code: bool = False, sample: bool | None = None) -> None:
        self._trust_code = trust_code
        self._sample = sample
        self._specs: dict[str, Spec] = {}

    def spec(self, spelling: str) -> Spec:
        if spelling not in self._specs:
            self._specs[spelling] = parse(spelling, trust_code=self._trust_code)
        return self._specs[spelling]

    def load(self, spelling: str, rules: Rules, seed: int) -> Agent:
        return load(self.spec(spelling), rules, seed, sample=self._sample)


@dataclasses.dataclass(frozen=True)
class Seating:
    """A game that is ready to be played on.

    Attributes:
        record: The rules, the moves so far, the name in each seat, and the seats that people hold.
        agents: By seat, the agent in each seat that no person holds.
    """

    record: Replay
    agents: dict[int, Agent]


def new_game(
    people: Sequence[str],
    against: Sequence[str],
    first_seat: int,
    rule_fields: Mapping[str, Any],
    seed: int,
    loader: Loader,
) -> Seating:
    """Seat a new game: the people in a row from `first_seat`, and the agents of `against` after them.

    Rules that `rule_fields` leaves open are those that the agents were trained on.
    """
    specs = [loader.spec(spelling) for spelling in against]
    # A single trained opponent fills a table of the size that it was trained for. Else everyone named gets one seat.
    opponent_sets_size = (
        len(specs) == 1 and len(people) <= 1 and any(part.ready_made for part in specs[0].members_or_self)
    )
    rule_fields = dict(rule_fields)
    if not opponent_sets_size:
        rule_fields.setdefault("num_players", max(2, len(people) + len(against)))
    rules = rules_for(specs, **rule_fields)
    people_by_seat = _seat_in_a_row(people, first_seat, rules)
    return _fill_free_seats(Replay(rules, ()), people_by_seat, against, seed, loader, first_seat)


def resumed_game(
    record: Replay, people: Sequence[str] | None, against: Sequence[str], first_seat: int, seed: int, loader: Loader
) -> Seating:
    """Seat a saved game. Its people keep their seats if `people` is None, and its agents do if `against` is empty."""
    people_by_seat = _recorded_people(record) if people is None else _seat_in_a_row(people, first_seat, record.rules)
    if against:
        return _fill_free_seats(record, people_by_seat, against, seed, loader)
    try:
        return _seat_recorded_agents(record, people_by_seat, seed, loader)
    except InputError:
        if not record.game().is_over:
            raise
    # A finished game is only reviewed, so the default opponent may stand in for agents that cannot be loaded.
    return _fill_free_seats(record, people_by_seat, [], seed, loader)


def seat_players(
    record: Replay, people: Mapping[int, str], spellings: Mapping[int, str], seed: int, loader: Loader
) -> Seating:
    """Load the agents and write everyone into the record. Both `people` and `spellings` are keyed by seat.

    The record notes each player who gives up a seat. The record of a finished game stays as it is.
    """
    agents = {seat: loader.load(spelling, record.rules, seed + seat) for seat, spelling in spellings.items()}
    if record.game().is_over:
        return Seating(record, agents)

    names = []
    replaced = list(record.replaced)
    for seat, former_name in enumerate(_recorded_names(record)):
        name = people[seat] if seat in people else agents[seat].name
        names.append(name)
        if name != former_name:
            replaced.append((len(record.moves), seat, former_name))
    former_names = _recorded_names(record)
    drawn = tuple((seat, member) for seat, member in record.drawn if names[seat] == former_names[seat])
    record = dataclasses.replace(record, names=tuple(names), people=tuple(sorted(people)), replaced=tuple(replaced))
    return Seating(dataclasses.replace(record, drawn=drawn), agents)


def default_opponent(rules: Rules) -> str:
    """The spelling of the agent that takes a seat for which nobody was named."""
    return shipped_policy_for(rules) or "tactician"


def judge_for(rules: Rules, spelling: str | None, loader: Loader) -> Agent:
    """Load the judge that the user named, or else the best judge that is quick enough for a person to wait for."""
    spec = None if spelling is None else loader.spec(spelling)
    return load_judge(spec, rules, needs_values=True, must_be_quick=True)


def _seat_in_a_row(people: Sequence[str], first_seat: int, rules: Rules) -> dict[int, str]:
    """The people's names by seat, going round the table from `first_seat`."""
    players = rules.num_players
    if len(people) > players:
        raise InputError(f"{len(people)} people do not fit a game of {players} players")
    first_seat = whole_number("the seat", first_seat, 0, players - 1)
    return {(first_seat + offset) % players: name for offset, name in enumerate(people)}


def _fill_free_seats(
    record: Replay, people: dict[int, str], against: Sequence[str], seed: int, loader: Loader, first_seat: int = 0
) -> Seating:
    """Put agents into the seats that no person holds, going round the table from `first_seat`.

    `against` names one agent for each free seat, one agent for all of them, or none for the default opponent.
    """
    players = record.rules.num_players
    seats_in_order = [(first_seat + offset) % players for offset in range(players)]
    free_seats = [seat for seat in seats_in_order if seat not in people]
    if len(against) == len(free_seats):
        spellings = dict(zip(free_seats, against, strict=True))
    elif not against:
        spellings = dict.fromkeys(free_seats, default_opponent(record.rules))
    elif len(against) == 1 and free_seats:
        spellings = dict.fromkeys(free_seats, against[0])
    else:
        raise InputError(f"{len(free_seats)} seats are free, so --against cannot take {len(against)} agents")
    return seat_players(record, people, spellings, seed, loader)


def _recorded_names(record: Replay) -> list[str]:
    """The name in each seat of a saved game, with "" where it has none."""
    if not record.names:
        return [""] * record.rules.num_players
    return list(record.names)


def _unnamed_seats(record: Replay) -> list[int]:
    """The seats with no name or only a placeholder, which is how an environment records the seats of its caller."""
    names = _recorded_names(record)
    return [seat for seat, name in enumerate(names) if name in ("", "learner", f"player_{seat}")]


def _recorded_people(record: Replay) -> dict[int, str]:
    """The names of a saved game's people by seat. If it has no people, a person takes its first unnamed seat."""
    if record.people:
        names = _recorded_names(record)
        return {seat: names[seat] for seat in record.people}
    unnamed_seats = _unnamed_seats(record)
    if unnamed_seats:
        return {unnamed_seats[0]: DEFAULT_NAME}
    return {}


def _seat_recorded_agents(record: Replay, people: dict[int, str], seed: int, loader: Loader) -> Seating:
    """Load the agents that a saved game names. The default opponent takes unnamed seats and those that people left."""
    names = _recorded_names(record)
    for seat in [*_unnamed_seats(record), *record.people]:
        names[seat] = default_opponent(record.rules)
    spellings = [name for seat, name in enumerate(names) if seat not in people]
    if any(loader.spec(spelling).includes_code for spelling in spellings):
        raise InputError(f"the game was against Python code. To run it, add: --against {' '.join(spellings)}")
    with explaining("name the game's agents with --against, since one cannot be seated"):
        return _fill_free_seats(record, people, spellings, seed, loader)
