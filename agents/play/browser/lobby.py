"""The games that a page may ask for. It chooses among the agents that are offered, and can name no file or code."""

import dataclasses
from typing import Any

from twod_env import JOKERS, InputError, Replay, Rules
from twod_env.checks import brief, flag, one_of, whole_number
from twod_env.core import MAX_PLAYERS, MAX_ROUNDS, MIN_PLAYERS
from twod_env.game import Stream, root_key
from twod_env.records import VARIANT_WORDS

from ...loading.built_in import BASELINES, BUILT_IN
from ...solver.solvable import is_solvable
from ..game import TableGame
from ..page.document import Data
from ..review_page import without_sealed_answers
from ..seating import DEFAULT_NAME, Loader, house_agent, judge_for, seated

_LONGEST_NAME = 40


class Lobby:
    """Sets up each game after the first, which the command line described."""

    def __init__(self, first: TableGame, seed: int, loader: Loader) -> None:
        self._first, self._seed, self._loader, self._games = first, seed, loader, 0
        policies = [name for name in BUILT_IN if name.startswith("ppo-")]
        ours = ["champion", *policies, *BASELINES[::-1], "rollout", "perfect"]
        self._offered = [*dict.fromkeys([*ours, *(agent.name for agent in first.seating.agents.values())])]
        self._agents = [{"name": name, "players": self._size(name)} for name in self._offered]

    def _size(self, spelling: str) -> int | None:
        """The one number of players that an agent can play with, if there is one."""
        agent = self._loader.spec(spelling).trained
        return agent.rules.num_players if agent and agent.rules and not agent.plays_any_size else None

    def form(self, table: TableGame) -> Data:
        """What may be chosen, filled in with this game's choices."""
        record = table.seating.record
        return {
            "agents": self._agents,
            "limits": {"seats": [MIN_PLAYERS, MAX_PLAYERS], "rounds": MAX_ROUNDS, "name": _LONGEST_NAME},
            "seats": [{"person" if seat in record.people else "agent": name} for seat, name in enumerate(record.names)],
            "rounds": record.rules.rounds,
            "jokers": [{"name": name, "on": name in record.rules.jokers} for name in JOKERS],
            "variants": [
                {"name": name, "words": words, "on": getattr(record.rules, name)}
                for name, words in VARIANT_WORDS.items()
            ],
            "realDice": table.real_dice,
        }

    def new_game(self, seats: Any, rules: Any, real_dice: Any) -> TableGame:
        if not (isinstance(seats, list) and all(isinstance(seat, dict) for seat in seats) and isinstance(rules, dict)):
            raise InputError("a new game needs a list of seats, and rules")
        record = Replay(Rules.from_dict({**rules, "num_players": len(seats)}), ())
        people = {seat: _name(each["person"]) for seat, each in enumerate(seats) if "person" in each}
        agents = {seat: each.get("agent") for seat, each in enumerate(seats)}
        return self._table(record, people, agents, flag("real dice", real_dice))

    def play_on(self, table: TableGame, moves: Any) -> TableGame:
        """From after so many moves, with new dice. Where only agents played, a person takes the seat to move."""
        whole = table.record()
        record = whole.up_to(whole_number("the move", moves, 0, len(whole.moves) - 1))
        people = {seat: record.names[seat] for seat in record.people}
        position = record.game().snapshot()
        if not people:
            people[position["roller"] if position["to_act"] is None else position["to_act"]] = DEFAULT_NAME
        if position["to_act"] in record.people:
            record = dataclasses.replace(record, taken_back=(*record.taken_back, (moves, whole.moves[moves])))
        agents = dict.fromkeys(range(record.rules.num_players), house_agent(record.rules))
        agents |= {seat: agent.name for seat, agent in table.seating.agents.items()}
        return self._table(without_sealed_answers(record), people, agents, table.real_dice)

    def _table(self, record: Replay, people: dict[int, str], agents: dict[int, Any], real_dice: bool) -> TableGame:
        spellings = {seat: one_of("agent", name, self._offered) for seat, name in agents.items() if seat not in people}
        for name in spellings.values():  # Loading refuses these too, but with advice for a command line.
            if self._size(name) not in (None, record.rules.num_players):
                raise InputError(f"{name} needs {self._size(name)} players")
            if name == "perfect" and not is_solvable(record.rules):
                raise InputError("perfect needs 2 players and no jokers")
        self._games += 1
        seed = root_key(self._seed, Stream.DICE, self._games)
        judge, flags = self._first.judge, self._first.flags
        if record.rules != self._first.rules:
            judge = judge_for(record.rules, None, self._loader)
            flags = [each for each in flags if not each.startswith("--judge")]
        return TableGame(seated(record, people, spellings, seed, self._loader), seed, judge, real_dice, flags)


def _name(given: Any) -> str:
    if not isinstance(given, str) or len(given) > _LONGEST_NAME:
        raise InputError(f"a name must be text of up to {_LONGEST_NAME} characters, not {brief(given)}")
    return given.strip() or DEFAULT_NAME
